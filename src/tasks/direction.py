"""How well each model calls the direction of earnings, and whether the served one beats the benchmarks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from ..contracts import Findings, RunView, Skipped, Table
from ..ledger import Ledger
from ..stats.bootstrap import interval, p_of_no_gain, resampled
from ..stats.ranking import auc, weighted_auc
from . import direction_wording as wording
from .earnings_charts import roc_chart
from .measuring import split_metrics

DETAILS = ["year", "unadjusted", "next_change", "assets_a_share"]
PANEL = ["id", "entity", "year", "period_end", "filed", "date", "split", "eps", "drift", "next_change", "target",
         "label_date"]  # fmt: skip
CHANCE = "chance"


@dataclass(frozen=True)
class Direction:
    """The options are described in conf/task/direction.yaml."""

    benchmarks: list[str]
    confident: Annotated[float, Field(gt=0.5, lt=1)]
    draws: Annotated[int, Field(ge=100)]
    caveats: list[str]

    @property
    def higher_is_better(self) -> Mapping[str, bool]:
        return {"auc": True, "accuracy": True, "log_loss": False}

    def measure(self, rows: pd.DataFrame) -> Mapping[str, float]:
        chances, up = rows["p_up"].to_numpy(), (rows["target"] == "up").to_numpy()
        return {
            "auc": float(auc(chances, up)),
            "accuracy": float(np.mean((chances > 0.5) == up)),
            "log_loss": float(-np.log(np.maximum(np.where(up, chances, 1 - chances), 1e-15)).mean()),
        }

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        filings = view.inputs["filings"]
        rows = view.predictions.join(filings.set_index("id")[DETAILS], on="id").dropna(subset="prediction")
        test = rows[rows["split"] == "test"]
        if not (called := test.dropna(subset="p_up"))["model"].eq(view.served).any():
            raise Skipped(f"{view.served} gave no test row a probability")
        table, tests = self._by_year(called), self._tests(called, view.served, view.seed)
        overall = table[table["year"] == "mean"].set_index(["model", "label"])["auc"]
        findings = Findings(
            "Do filings predict the direction of earnings?", wording.answer(view.served, tests, overall, test)
        )
        findings.warnings = [*self.caveats, *wording.cautions(filings, test[test["model"] == view.served])]
        findings.summary = table[table["year"] == "mean"][
            ["model", "label", "rows", "auc", "confident_rows", "confident_auc"]
        ]
        findings.metrics = self._metrics(rows, table, view.served)
        findings.evidence = [
            roc_chart(called[called["model"].isin([view.served, *tests["against"][:5]])]),
            Table("comparison", wording.COMPARISON.format(draws=self.draws), tests),
            Table("auc", wording.BY_YEAR.format(low=1 - self.confident, high=self.confident), table),
            Table("regressions", wording.REGRESSIONS, _regressions(test, findings.metrics)),
            Table(
                "next_year",
                wording.NEXT,
                rows.loc[rows["split"] == "predict", ["entity", "year", "time", "prediction", "p_up"]],
                in_report=False,
            ),
            Table("predictors", wording.SUPPLY, _supply(filings)),
            Table("filings", wording.FILINGS, filings[PANEL], in_report=False),
        ]
        return findings

    def _metrics(self, rows: pd.DataFrame, table: pd.DataFrame, served: str) -> dict[str, float]:
        # Under rolling folds, a validation year is another fold's test year, and a logit has learnt it.
        val = (
            (rows["split"] == "val")
            & (rows["model"] == served)
            & ~rows["id"].isin(rows.loc[rows["split"] == "test", "id"])
        )
        metrics = split_metrics(self, rows[val | (rows["split"] == "test")].dropna(subset="p_up"))
        means = table[table["year"] == "mean"]
        names = np.where(means["model"].duplicated(), "mean_auc_unadjusted", "mean_auc")
        return metrics | {
            f"test/{model}/{name}": value
            for model, name, value in zip(means["model"], names, means["auc"], strict=True)
        }

    def _by_year(self, test: pd.DataFrame) -> pd.DataFrame:
        parts = []
        for model, own in test.groupby("model", sort=False):
            labels = {"unadjusted" if own["target"].equals(own["unadjusted"]) else "less drift": "target"}
            for label, column in (
                labels | {"unadjusted": "unadjusted"} if model == test["model"].iloc[0] else labels
            ).items():
                years = pd.DataFrame({str(year): self._aucs(part, column) for year, part in own.groupby("year")}).T
                pooled = pd.Series(self._aucs(own, column))
                table = pd.concat(
                    [
                        years,
                        pd.DataFrame(
                            {"mean": pooled.to_dict() | years.filter(like="auc").mean().to_dict(), "pooled": pooled}
                        ).T,
                    ]
                )
                parts.append(table.reset_index(names="year").assign(model=model, label=label))
        table = pd.concat(parts, ignore_index=True).astype({"rows": int, "confident_rows": int})
        return table[["model", "label", "year", "rows", "auc", "confident_rows", "confident_auc"]]

    def _aucs(self, rows: pd.DataFrame, label: str) -> dict[str, float]:
        chances, up = rows["p_up"].to_numpy(), (rows[label] == "up").to_numpy()
        sure = np.maximum(chances, 1 - chances) >= self.confident
        return {
            "rows": len(rows),
            "auc": float(auc(chances, up)),
            "confident_rows": sure.sum(),
            "confident_auc": float(auc(chances[sure], up[sure])),
        }

    def _tests(self, test: pd.DataFrame, served: str, seed: int) -> pd.DataFrame:
        """Pooled AUCs, each pair on the rows that both forecast, and in the same resamples of firms."""
        own = test[test["model"] == served].set_index("id")
        chances = test.pivot(index="id", columns="model", values="p_up").loc[own.index].assign(**{CHANCE: 0.5})
        up = (own["target"] == "up").to_numpy()
        others = [name for name in (*self.benchmarks, CHANCE) if name in chances and name != served]

        def aucs(weights: np.ndarray) -> dict[str, np.ndarray]:
            weights, found = np.asfortranarray(weights), {}
            whole = weighted_auc(chances[served].to_numpy(), up, weights)
            for name in others:
                shared = chances[name].notna().to_numpy()
                # A weight of nought leaves a row out.
                kept = weights if shared.all() else weights * shared
                ours = whole if shared.all() else weighted_auc(chances[served].to_numpy(), up, kept)
                found[name] = np.column_stack([ours, weighted_auc(chances[name].fillna(0).to_numpy(), up, kept)])
            return found

        with np.errstate(invalid="ignore"):
            values = aucs(np.ones((1, len(own))))
        draws = resampled(aucs, pd.factorize(own["entity"])[0], seed, self.draws)
        rows = []
        for name in others:
            (ours, theirs), gains = values[name][0], -np.diff(draws[name])[:, 0]
            rows.append(
                (name, chances[name].count(), ours, theirs, ours - theirs, *interval(gains), p_of_no_gain(gains))
            )
        table = pd.DataFrame(rows, columns=["against", "rows", "auc", "their_auc", "gain", "low", "high", "p_value"])
        return table.sort_values("gain", ignore_index=True)


def _regressions(test: pd.DataFrame, metrics: dict[str, float]) -> pd.DataFrame:
    """A random walk forecasts no change, so one R² serves for the level and for the change."""
    found = []
    for model, own in (
        test.reindex(columns=["model", "change", *DETAILS]).dropna(subset="change").groupby("model", sort=False)
    ):
        errors = (
            pd.DataFrame({"model": own["next_change"] - own["change"], "walk": own["next_change"]}).div(
                own["assets_a_share"], axis=0
            )
            ** 2
        )
        usual = errors[errors.max(axis=1) <= errors.max(axis=1).quantile(0.99)]
        found.append((model, len(own), *(1 - each["model"].sum() / each["walk"].sum() for each in (errors, usual))))
        metrics |= {f"test/{model}/r2": found[-1][2], f"test/{model}/r2_trimmed": found[-1][3]}
    return pd.DataFrame(found, columns=["model", "rows", "r2", "r2_trimmed"])


def _supply(filings: pd.DataFrame) -> pd.DataFrame:
    predictors = filings["predictors"].iloc[0]
    matrix = predictors.matrix
    filled = np.bincount(matrix.indices[~np.isnan(matrix.data)], minlength=matrix.shape[1]) / matrix.shape[0]
    families = predictors.columns.assign(common=filled >= 0.1).groupby("family", sort=False)["common"]
    return families.agg(predictors="size", in_a_tenth_of_filings="sum").reset_index()
