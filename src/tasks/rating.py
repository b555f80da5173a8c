"""How well each model tells good credits from bad, or survivors from failures, and what the text adds."""

import fnmatch
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.metrics import average_precision_score, precision_recall_curve, roc_curve

from ..contracts import Chart, Explained, Findings, RunView, Skipped, Table
from ..ledger import Ledger
from ..readers.grades import FIRST_SPECULATIVE, LETTERS
from ..stats.bootstrap import interval, p_of_no_gain, resampled
from ..stats.ranking import auc, weighted_auc
from .charts import literal, panels
from .measuring import split_metrics

GRADES = list(dict.fromkeys(LETTERS))
BAD = ["speculative", "failed", *dict.fromkeys(LETTERS[FIRST_SPECULATIVE:])]
DRAWS = 5000


def _chance_of_bad(rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(rows[rows.columns.intersection([f"p_{name}" for name in BAD])].sum(axis=1))


@dataclass(frozen=True)
class Rating:
    """The options are described in conf/task/rating.yaml."""

    question: str
    gains: dict[str, tuple[str, str] | None]
    alarm_rate: Annotated[float, Field(gt=0, lt=1)]
    caveats: list[str]

    @property
    def higher_is_better(self) -> Mapping[str, bool]:
        return dict.fromkeys(["auc", "mean_auc", "accuracy", "average_precision", "recall_at_alarm"], True) | {
            "grade_error": False
        }

    def measure(self, rows: pd.DataFrame) -> Mapping[str, float]:
        """Between letter grades too, the AUC is that of speculative against investment grade."""
        chances, bad = _chance_of_bad(rows), rows["target"].isin(BAD).to_numpy()
        found = {"auc": float(auc(chances, bad)), "accuracy": float((rows["prediction"] == rows["target"]).mean())}
        by_fold = [auc(chances[own], bad[own]) for own in rows.groupby("fold").indices.values()]
        found["mean_auc"] = float(pd.Series(by_fold, dtype=float).mean())
        if rows[["target", "prediction"]].isin(GRADES).all().all():
            found["grade_error"] = float(
                (rows["prediction"].map(GRADES.index) - rows["target"].map(GRADES.index)).abs().mean()
            )
        if (rows["target"] == "failed").any():
            # Along the ROC curve, so that tied rows share the last alarms.
            false, true, _ = roc_curve(bad, chances)
            alarms = true * bad.mean() + false * (1 - bad.mean())
            found |= {
                "average_precision": float(average_precision_score(bad, chances)),
                "recall_at_alarm": float(np.interp(self.alarm_rate, alarms, true)),
            }
        return found

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        rows = view.predictions.dropna(subset="prediction")
        if (test := rows[rows["split"] == "test"]).empty:
            raise Skipped("no row is left to test on")
        test = test.assign(firm=test["id"].map(view.inputs["rows"].set_index("id")["group"]))
        findings = Findings(self.question, warnings=list(self.caveats))
        findings.metrics = split_metrics(self, rows)
        table = pd.DataFrame(
            {"model": model, "rows": len(own)} | dict(self.measure(own))
            for model, own in test.groupby("model", sort=False)
        )
        gains = self._gains(test, view)
        findings.metrics |= {
            f"gain/{row['of']}/{name}": row[name] for row in gains.to_dict("records") for name in ("gain", "p_value")
        }
        findings.answer = self._answer(
            gains, table.set_index("model").loc[view.served], test[test["model"] == view.served]
        )
        shown = list(dict.fromkeys([view.served, *gains["model"], *gains["base"]]))
        findings.summary = table[table["model"].isin(shown)]
        findings.evidence = [
            Table(
                "gains",
                f"Gains in AUC on the same rows, with 95% intervals and one-sided p-values from {DRAWS:,} resamples of "
                "firms.",
                gains,
            ),
            _curves(test[test["model"].isin(shown)]),
            Table(
                "rating",
                "Test metrics, pooled over the folds but for mean_auc. grade_error is the mean error in letter grades.",
                table,
            ),
            *_grid(table, view.served),
        ]
        if isinstance(predictor := view.predictors.get((view.served, "final")), Explained):
            findings.evidence += predictor.explain()
        return findings

    def _gains(self, test: pd.DataFrame, view: RunView) -> pd.DataFrame:
        chances = test.assign(chance=_chance_of_bad(test)).pivot(index="id", columns="model", values="chance")
        details, found = test.drop_duplicates("id").set_index("id"), []
        bad = details["target"].isin(BAD)
        for name, pair in self.gains.items():
            pattern, model = (own.replace("MODEL", view.served) for own in pair or ("", ""))
            bases = fnmatch.filter(chances.columns, pattern) if model in chances else []
            # A stack with nothing but ratios is its own base.
            if bases and not any(chances[base].equals(chances[model]) for base in bases):
                both = chances[[*bases, model]].dropna()
                truth, firms = bad[both.index].to_numpy(), details["firm"][both.index]
                base = bases[int(auc(both[bases].to_numpy().T, truth).argmax())]
                found.append((name, base, model, *_gain(both[[base, model]].to_numpy().T, truth, firms, view.seed)))
        return pd.DataFrame(found, columns=["of", "base", "model", "base_auc", "auc", "gain", "low", "high", "p_value"])

    def _answer(self, gains: pd.DataFrame, served: pd.Series, own: pd.DataFrame) -> list[str]:
        lines = []
        for place, row in enumerate(gains.itertuples()):
            verdict = "a clear gain" if row.low > 0 else "a clear loss" if row.high < 0 else "no clear gain"
            lines += [f"{'Yes' if row.low > 0 else 'No'}: there is {verdict} from {row.of}."] if not place else []
            lines.append(
                f"From {row.of}, the AUC goes from {row.base_auc:.3f} ({row.base}) to {row.auc:.3f}: {row.gain:+.3f}, "
                f"with a 95% interval of {row.low:+.3f} to {row.high:+.3f}."
            )
        lines = lines or ["There is nothing to compare: that takes both ratios and documents."]
        lines.append(
            f"{served.name} has an AUC of {served['auc']:.3f} on {len(own):,} rows of {own['firm'].nunique():,} firms."
        )
        if "grade_error" in served:
            lines.append(f"It errs by {served['grade_error']:.2f} letter grades on average.")
        if "recall_at_alarm" in served:
            lines.append(
                f"Its average precision is {served['average_precision']:.2f}, where chance gets "
                f"{(own['target'] == 'failed').mean():.2f}. Alarms on {self.alarm_rate:.0%} of the rows catch "
                f"{served['recall_at_alarm']:.0%} of those before a failure."
            )
        if own["fold"].str.isdigit().all():
            return [
                *lines,
                "Each firm is judged by a model that never saw it. This is a cross-section, not a forecast.",
            ]
        return [*lines, "Each row is judged by a model of earlier rows, which may be of the same firm."]


def _gain(chances: np.ndarray, bad: np.ndarray, firms: pd.Series, seed: int) -> tuple[float, ...]:
    """Pooled folds put a base that knows nothing below chance, and beating that would be no gain."""

    def gain(weights: np.ndarray) -> dict[str, np.ndarray]:
        theirs = np.maximum(weighted_auc(chances[0], bad, weights), 0.5)
        return {"gain": weighted_auc(chances[1], bad, weights) - theirs}

    base, ours = max(auc(chances[0], bad).item(), 0.5), auc(chances[1], bad).item()
    draws = resampled(gain, pd.factorize(firms)[0], seed, DRAWS)["gain"]
    return base, ours, ours - base, *interval(draws), p_of_no_gain(draws)


def _grid(table: pd.DataFrame, served: str) -> list[Table]:
    cells = (
        table["model"]
        .str.extract(rf"^{served}_([a-z]+)_(.+)$")
        .set_axis(["learner", "inputs"], axis=1)
        .join(table["auc"])
        .dropna()
    )
    grid = cells.pivot_table(index="learner", columns="inputs", values="auc", sort=False).reset_index()
    return [Table("learners", "The test AUC of each learner on each of its inputs.", grid)] if len(cells) else []


def _curves(test: pd.DataFrame) -> Chart:
    rare, (figure, (axes,)) = (test["target"] == "failed").any(), panels(1, 1, height=3.8)
    for place, (model, own) in enumerate(test.groupby("model", sort=False)):
        given = own["target"].isin(BAD), _chance_of_bad(own)
        axes.plot(
            *(precision_recall_curve(*given)[1::-1] if rare else roc_curve(*given)[:2]),
            label=literal(model),
            # The served model may be one of the others, and must show under it.
            linewidth=1.1 if place else 3.5,
            drawstyle="steps-post" if rare else "default",
        )
    axes.legend(frameon=False, loc="upper right" if rare else "lower right")
    if rare:
        axes.set(xlabel="Recall", ylabel="Precision", ylim=(0, 1.02))
        return Chart("precision_recall", "Precision against recall, for rows that a failure follows.", figure)
    axes.set(xlabel="Investment grades called speculative", ylabel="Speculative grades found")
    return Chart("roc", "ROC curves on all test rows.", figure)
