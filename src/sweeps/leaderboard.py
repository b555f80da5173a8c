"""A sweep's trials, ranked by the objective. Where they compete, only the winner's test results are shown."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..contracts import Findings, Table
from ..ledger import digest
from ..runs.objective import Objective, tested_ids
from ..runs.saved import Run
from .trials import Trial

# More options than this do not fit across a terminal.
MOST_ON_SCREEN = 2


@dataclass(frozen=True)
class Leaderboard:
    findings: Findings
    # One for each set of validation rows.
    winners: list[Trial]


def objective_values(trials: Sequence[Trial], objective: Objective, choosing: bool) -> dict[int, pd.Series]:
    """For each trial, a value a seed. A choice may use no row that any of the runs tests on."""
    runs = {trial.number: list(map(Run, trial.runs)) for trial in trials}
    tested = set().union(*(tested_ids(_rows(run)) for trial in trials for run in trial.runs if choosing))
    return {
        number: pd.Series([objective.value(run.predictions, run.record["model"], tested) for run in own], dtype=float)
        for number, own in runs.items()
    }


def _rows(run: str) -> pd.DataFrame:
    return pd.read_parquet(Path(run) / "predictions.parquet", columns=["id", "split", "target"])


def _comparable(trials: Sequence[Trial]) -> list[list[Trial]]:
    """Trials compete only on the same rows. Otherwise the easiest data set, or the luckiest split, would win."""
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        judged = [_rows(run).query("split == 'val'").astype("str").drop_duplicates() for run in trial.runs]
        groups.setdefault(digest([sorted(rows.to_numpy().tolist()) for rows in judged]), []).append(trial)
    return list(groups.values())


def rank(trials: Sequence[Trial], objective: Objective, competing: bool) -> Leaderboard:
    failed = [trial for trial in trials if trial.error]
    groups = _comparable([trial for trial in trials if not trial.error])
    rows: list[dict[str, Any]] = []
    winners, shown, answer = [], [], []
    for label, group in enumerate(groups, 1):
        values = objective_values(group, objective, choosing=len(group) > 1)
        means = pd.Series([values[trial.number].mean(skipna=False) for trial in group])
        ranked = [group[place] for place in means.sort_values(ascending=not objective.maximised, kind="stable").index]
        rows += [_row(trial, values[trial.number], objective, label if len(groups) > 1 else None) for trial in ranked]
        if means.notna().any():
            winners.append(ranked[0])
            answer += _answer(ranked[0], objective, values[ranked[0].number], len(group))
        shown += ranked[: int(means.notna().any())] if competing else ranked
    if len(groups) > 1:
        answer.insert(0, f"The trials were validated on {len(groups)} sets of rows, so each set has its own winner.")
    if not winners:
        cause = "no validation row is left that none of the runs tests on" if groups else "every one failed"
        answer = [f"The trials cannot be ranked: {cause}."]
        if groups and not competing:
            answer = ["The runs are finished. They have no validation rows to be ranked by."]

    board = pd.DataFrame([*rows, *(_row(trial, pd.Series(dtype=float), objective, None) for trial in failed)])
    board = board.astype(dict.fromkeys(board.columns.intersection(["rows", "seeds"]), "Int64"))
    varied = list(trials[0].setting)
    whose = "the best" if competing else "each"
    findings = Findings(
        "Which setting does best on validation?",
        answer=answer,
        warnings=[f"Trial {trial.number} failed. {trial.error}" for trial in failed],
        summary=board.drop(columns=["runs", "error", *(varied if len(varied) > MOST_ON_SCREEN else [])]),
        evidence=[
            Table("leaderboard", f"Every trial, best first by {objective.name}. sd is over seeds.", board),
            Table("metrics", f"Every metric of {whose} trial, over its seeds.", _metrics(shown)),
        ],
    )
    return Leaderboard(findings, winners)


def _row(trial: Trial, values: pd.Series, objective: Objective, rows: int | None) -> dict[str, Any]:
    return (
        {"trial": trial.number, "state": "failed" if trial.error else "done"}
        | ({"rows": rows} if rows else {})
        | {objective.name: values.mean(skipna=False)}
        | ({"sd": values.std(), "seeds": len(values)} if len(values) > 1 else {})
        | trial.setting
        | {"runs": " ".join(Path(run).name for run in trial.runs), "error": trial.error}
    )


def _metrics(trials: Sequence[Trial]) -> pd.DataFrame:
    rows = pd.DataFrame(
        [
            (trial.number, name, value)
            for trial in trials
            for run in trial.runs
            for name, value in Run(run).metrics.items()
        ],
        columns=["trial", "metric", "value"],
    )
    values = rows.groupby(["trial", "metric"], sort=False)["value"]
    return values.agg(mean="mean", sd="std", lowest="min", highest="max", seeds="size").reset_index()


def _answer(best: Trial, objective: Objective, values: pd.Series, count: int) -> list[str]:
    setting = ", ".join(f"{key}={value}" for key, value in best.setting.items()) or "the only setting"
    verdict = f"Trial {best.number}{f' is the best of {count}' if count > 1 else ''}: {setting}."
    over = f" (mean ± sd over {len(values)} seeds)" if len(values) > 1 else ""
    answer = [verdict, f"Its {objective.name} is {_spread(values.mean(), values.std())}{over}."]
    metrics = _metrics([best])
    rows = metrics[metrics["metric"].astype("str").str.fullmatch(f"test/.+/{objective.metric}")]
    if tested := [f"{row.metric.split('/')[1]} {_spread(row.mean, row.sd)}" for row in rows.itertuples()]:
        answer.append(f"On test rows, which had no part in any choice, {objective.metric} is: {', '.join(tested)}.")
    return answer


def _spread(mean: float, sd: float) -> str:
    return f"{mean:.4f}" + ("" if math.isnan(sd) else f" ± {sd:.4f}")
