"""How well each model forecasts volatility after a call, and whether words or voice add to the price history."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..contracts import Chart, Findings, RunView, Skipped, Table
from ..ledger import Ledger
from ..stats.forecasts import FEWEST_BLOCKS, block_test
from ..stats.multiplicity import holm
from .charts import literal, panels
from .measuring import split_metrics
from .volatility_calls import calls_evidence
from .volatility_wording import ADDS, NOTHING, PRICE_ONLY_MODELS, UNTOLD, answer, warnings_about

ALPHA = 0.05


class Comparison(NamedTuple):
    base: str
    model: str
    nested: bool


@dataclass(frozen=True)
class Volatility:
    """The options are described in conf/task/volatility.yaml."""

    gains: dict[str, tuple[str, str] | None]
    nested: bool
    caveats: list[str]
    # Whether the primary model contains the price model, where `gains` does not name the primary model.
    primary_nested: bool = False

    @property
    def higher_is_better(self) -> Mapping[str, bool]:
        return {"mse": False, "mae": False}

    def measure(self, rows: pd.DataFrame) -> Mapping[str, float]:
        """Each horizon counts the same, however many labels it has."""
        errors = rows["prediction"] - rows["target"]
        squared, absolute = (own.groupby(rows["horizon"]).mean() for own in (errors**2, errors.abs()))
        means = {"mse": float(squared.mean()), "mae": float(absolute.mean())}
        return means | {f"mse_{horizon}": float(value) for horizon, value in squared.items()}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        rows = view.predictions
        if "horizon" not in rows or (test := rows[rows["split"] == "test"]).empty:
            raise Skipped("there are no calls to test on, after all that the model has learnt from")
        findings = Findings("Do a call's words or voice forecast volatility better than prices alone?")
        findings.metrics = split_metrics(self, rows)
        errors = pd.DataFrame(
            {"model": model, **self.measure(own), "coverage": own["target"].between(own["low"], own["high"]).mean()}
            for model, own in test.groupby("model", sort=False)
        )
        comparisons = self._select_comparisons(rows, view.served)
        gains = self._gains(test, view, comparisons)
        mse, calls = errors.set_index("model")["mse"], view.inputs["calls"]
        for name, own in gains.groupby("source", sort=False):
            findings.metrics[f"test/{name}/gain"] = 1 - mse[own["model"].iloc[0]] / mse[own["base"].iloc[0]]
        findings.answer = answer(gains, mse, view.served, calls[calls["id"].isin(test["id"])])
        findings.warnings = [*warnings_about(calls), *self.caveats]
        findings.summary = errors.drop(columns=["mae", "coverage"])
        findings.evidence = [*self._evidence(errors, gains, comparisons), *calls_evidence(view, test)]
        return findings

    def _select_comparisons(self, rows: pd.DataFrame, primary: str) -> dict[str, Comparison]:
        """Return the pairs of `gains` that the run has, and one more for `primary` if none of them tests it."""
        models = list(rows["model"].unique())
        comparisons = {
            name: Comparison(*pair, self.nested) for name, pair in self.gains.items() if pair and set(pair) <= {*models}
        }
        baselines = [model for model in models if model != primary]
        if not baselines or any(comparison.model == primary for comparison in comparisons.values()):
            return comparisons
        if "price" in baselines:
            return comparisons | {primary: Comparison("price", primary, self.primary_nested)}
        # The baseline with the lowest test error, which is the conservative choice for the primary model.
        test = rows[rows["split"] == "test"]
        candidates = [model for model in baselines if model in PRICE_ONLY_MODELS] or baselines
        base = min(candidates, key=lambda model: self.measure(test[test["model"] == model])["mse"])
        return comparisons | {primary: Comparison(base, primary, nested=False)}

    def _gains(self, test: pd.DataFrame, view: RunView, comparisons: Mapping[str, Comparison]) -> pd.DataFrame:
        forecasts = test.pivot(index=["id", "horizon"], columns="model", values="prediction")
        calls = view.inputs["calls"].set_index(["id", "horizon"]).loc[forecasts.index]
        rows = []
        for name, (*pair, nested) in comparisons.items():
            for horizon, own in calls.groupby("horizon"):
                # A block is as long as a window, so calls that are two blocks apart share no day.
                blocks = ((own["day"] - own["day"].min()) // horizon).to_numpy()
                base, rival = (forecasts.loc[own.index, model].to_numpy() for model in pair)
                found = block_test(own["target"].to_numpy(), base, rival, blocks, nested, view.seed)
                rows.append({"source": name, "base": pair[0], "model": pair[1], "horizon": horizon} | asdict(found))
        gains = pd.DataFrame(
            rows, columns=["source", "base", "model", "horizon", "gain", "low", "high", "blocks", "p_value"]
        )
        # Over the whole table, since any one row would make the answer a yes.
        p_holm = holm(gains["p_value"])
        # Clark and West's test can reject for a model whose error is the greater, which no user could profit from.
        verdict = np.select([p_holm.isna(), (p_holm < ALPHA) & (gains["gain"] > 0)], [UNTOLD, ADDS], NOTHING)
        return gains.assign(p_holm=p_holm, verdict=verdict)

    def _evidence(
        self, errors: pd.DataFrame, gains: pd.DataFrame, comparisons: Mapping[str, Comparison]
    ) -> list[Table | Chart]:
        names = {True: "Clark and West's for nested models", False: "Diebold and Mariano's"}
        used = {comparison.nested for comparison in comparisons.values()} or {self.nested}
        test = ", and otherwise ".join(name for nested, name in names.items() if nested in used)
        return [
            *([_gain_chart(gains)] if len(gains) else []),
            Table(
                "volatility",
                "Test errors in log volatility, over all horizons and at each. Coverage is that of the 95% intervals.",
                errors,
            ),
            Table(
                "gains",
                f"The share of the base's squared error that each model saves, with 95% intervals. The test is {test}, "
                f"by resampling blocks of dates as long as the horizon, and corrected over all rows (Holm). Under "
                f"{FEWEST_BLOCKS} blocks, counted as if of equal size, it is inconclusive.",
                gains,
            ),
        ]


def _gain_chart(gains: pd.DataFrame) -> Chart:
    figure, (axes,) = panels(1, 1, height=3.4)
    horizons, sources = gains["horizon"].unique(), gains.groupby("source", sort=False)
    for place, (name, own) in enumerate(sources):
        where = np.arange(len(own)) + 0.6 * (place - (len(sources) - 1) / 2) / len(sources)
        reach = 100 * (own["high"] - own["gain"])
        axes.errorbar(where, 100 * own["gain"], reach, fmt="o", capsize=3, label=literal(name))
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set_xticks(range(len(horizons)), [f"{horizon} days" for horizon in horizons])
    axes.set(ylabel="Squared error saved, %")
    figure.legend(frameon=False, loc="outside right upper")
    return Chart("gains", "The gains, with 95% intervals where there are blocks enough for one.", figure)
