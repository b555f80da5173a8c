"""What the trees rely on: permutation importance and partial dependence, on test rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd
from pydantic import PositiveInt

from ..contracts import Chart, Findings, Permutable, RunView, Skipped, Table
from ..ledger import Ledger
from .earnings_charts import dependence_chart, importance_chart, pair_chart

FEWEST_ROWS, SHOWN, DRAWN, ROWS_DRAWN = 50, 15, 4, 400
CLUSTERED = "_clustered"


@dataclass(frozen=True)
class Importance:
    """The options are described in conf/task/importance.yaml."""

    also: list[str]
    repeats: PositiveInt

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        filings = view.inputs["filings"].set_index("id")
        test = view.predictions.query("split == 'test' and model == @view.served")
        # A small fold, such as a first one of the few years that end early, would give only noise.
        fewest = max(FEWEST_ROWS, test["fold"].value_counts().max() / 4)
        folds = {
            name: filings.loc[own["id"]]
            for name, own in test.groupby("fold")
            if len(own) >= fewest and own["target"].nunique() > 1
        }
        found = {
            model: own
            for model in dict.fromkeys([view.served, *self.also])
            if len(own := self._by_fold(view, model, folds))
        }
        if view.served not in found:
            raise Skipped(f"it takes trees, and folds of {FEWEST_ROWS} test rows")
        sizes = pd.Series({name: len(rows) for name, rows in folds.items()})
        columns = filings["predictors"].iloc[0].columns
        tables = []
        for model, by_fold in found.items():
            table = pd.DataFrame(
                {"model": model, "statement": columns["statement"], "importance": by_fold @ sizes / sizes.sum()}
            ).dropna()
            clustered = self._by_fold(view, model + CLUSTERED, folds)
            table["after_clustering"] = clustered @ sizes / sizes.sum() if len(clustered) else float("nan")
            tables.append(table.sort_values("importance", ascending=False).reset_index(names="predictor"))
        every, top = pd.concat(tables, ignore_index=True), tables[0].head(SHOWN)
        statements = (
            every.groupby(["model", "statement"], sort=False)["importance"]
            .agg(predictors="size", total="sum", mean="mean")
            .reset_index()
        )

        findings = Findings("What does the model rely on?")
        findings.evidence = [
            importance_chart(top),
            Table(
                "top_predictors",
                "The fall in test AUC when a predictor is shuffled, as a mean over folds. after_clustering is that of "
                "its cluster, in a refit on one predictor from each.",
                every.groupby("model").head(SHOWN),
            ),
            Table("importance", "Every predictor's importance.", every, in_report=False),
            Table("importance_by_statement", "Importance summed by the statement that an item is from.", statements),
            Table(
                "importance_stability",
                "Correlations between two sets of importances, over all predictors.",
                _stability(found, every),
            ),
            *_dependence(view, folds, top["predictor"].head(DRAWN).tolist()),
        ]
        return findings

    def _by_fold(self, view: RunView, model: str, folds: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
        """Predictors by folds. One that a fold did not choose has no importance there."""
        found: dict[str, pd.Series] = {}
        for name, rows in folds.items():
            if isinstance(predictor := view.predictors.get((model, name)), Permutable):
                found[name] = predictor.importance(rows, self.repeats, view.seed)
        return pd.DataFrame(found).fillna(0.0)


def _stability(found: Mapping[str, pd.DataFrame], every: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for model, by_fold in found.items():
        names, own = by_fold.columns, every[every["model"] == model]
        rows += [(model, f"{one} and {other}", by_fold[one].corr(by_fold[other])) for one, other in pairwise(names)]
        if own["after_clustering"].notna().any():
            rows.append((model, "before and after clustering", own["importance"].corr(own["after_clustering"])))
    return pd.DataFrame(rows, columns=["model", "between", "correlation"])


def _dependence(view: RunView, folds: Mapping[str, pd.DataFrame], names: list[str]) -> list[Table | Chart]:
    """Of the last fold's model, on some of its test rows."""
    fold = max(folds)
    predictor, rows = view.predictors[view.served, fold], folds[fold]
    assert isinstance(predictor, Permutable)
    rows = rows.sample(min(len(rows), ROWS_DRAWN), random_state=view.seed)
    single = pd.concat(
        predictor.dependence(rows, [name], 19).rename(columns={name: "value"}).assign(predictor=name) for name in names
    )
    evidence: list[Table | Chart] = [
        dependence_chart(single),
        Table("dependence", "The chart's points.", single[["predictor", "value", "p_up"]], in_report=False),
    ]
    if len(names) > 1 and len(paired := predictor.dependence(rows, names[:2], 8)):
        evidence += [pair_chart(paired), Table("dependence_paired", "The chart's points.", paired, in_report=False)]
    return evidence
