"""The charts of the earnings experiment."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter
from sklearn.metrics import roc_curve

from ..contracts import Chart
from .charts import literal, panels


def roc_chart(test: pd.DataFrame) -> Chart:
    figure, (axes,) = panels(1, 1, height=4.2)
    axes.plot([0, 1], [0, 1], color="black", linewidth=0.6, linestyle=":")
    grid = np.linspace(0, 1, 201)
    for place, (model, own) in enumerate(test.groupby("model", sort=False)):
        false, true, _ = roc_curve(own["target"] == "up", own["p_up"])
        axes.plot(
            grid,
            np.interp(grid, false, true),
            label=literal(model),
            linewidth=1 if place else 2,
            linestyle="--" if place > 4 else "-",
        )
    axes.set(xlabel="Falls called rises", ylabel="Rises called rises", xlim=(0, 1), ylim=(0, 1))
    axes.legend(frameon=False, loc="lower right")
    return Chart("roc", "ROC curves on all test rows, for the served model and its closest benchmarks.", figure)


def returns_chart(by_year: pd.DataFrame) -> Chart:
    figure, (axes,) = panels(1, 1, height=3)
    table = by_year.pivot(index="year", columns="threshold", values="hedge").add_prefix("threshold ")
    for place, (name, own) in enumerate(table.items()):
        width = 0.8 / table.shape[1]
        axes.bar(table.index - 0.4 + width * (place + 0.5), own, width, label=name)
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xticks=table.index, xlabel="Fiscal year of the filings")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    return Chart("hedge", "The served model's size-adjusted hedge return, before costs.", figure)


def _short(name: str, width: int) -> str:
    return literal("\n".join(textwrap.wrap(name, width)))


def importance_chart(top: pd.DataFrame) -> Chart:
    figure, (axes,) = panels(1, 1, height=0.8 + 0.3 * len(top))
    axes.barh([_short(name, 60) for name in top["predictor"][::-1]], top["importance"][::-1])
    axes.set_xlabel("Fall in test AUC when shuffled")
    return Chart("importance", "The predictors that the served model relies on most.", figure)


def dependence_chart(single: pd.DataFrame) -> Chart:
    curves = list(single.groupby("predictor", sort=False))
    figure, axes = panels(max(len(curves), 1), 2, height=2.6)
    for each, (name, own) in zip(axes, curves, strict=False):
        each.plot(own["value"], own["p_up"], marker=".")
        # One scale, or a slight effect would look like a large one.
        each.update_datalim([(own["value"].iloc[0], end) for end in single["p_up"].agg(["min", "max"])])
        each.set(xlabel=_short(name, 48), ylabel="Chance of a rise")
    caption = "Partial dependence: the mean forecast with one predictor set to each of its quantiles, from 5% to 95%."
    return Chart("dependence", caption, figure)


def pair_chart(paired: pd.DataFrame) -> Chart:
    first, second = paired.columns[:2]
    grid = paired.pivot(index=second, columns=first, values="p_up")
    figure, (axes,) = panels(1, 1, height=4)
    figure.colorbar(axes.pcolormesh(grid, cmap="Blues"), label="Chance of a rise").solids.set_rasterized(False)  # type: ignore[union-attr]
    axes.set_xticks(np.arange(grid.shape[1]) + 0.5, [f"{value:.2g}" for value in grid.columns])
    axes.set_yticks(np.arange(grid.shape[0]) + 0.5, [f"{value:.2g}" for value in grid.index])
    axes.set(xlabel=_short(first, 80), ylabel=_short(second, 40))
    return Chart("dependence_paired", "Partial dependence on the two leading predictors together.", figure)
