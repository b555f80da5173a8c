"""The VAR's charts: a panel for each entity."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from ..contracts import Chart
from .charts import COLOURS, literal, over_time, panels

MOST_PANELS = 12
# Of more than that, a few show what the tables hold.
EXAMPLES = 4


def _chart(name: str, caption: str, rows: pd.DataFrame, draw: Callable[[Any, pd.DataFrame], None]) -> Chart:
    entities = list(rows.groupby("entity"))
    if len(entities) > MOST_PANELS:
        caption += f" The first {EXAMPLES} of {len(entities)} by name are drawn; the tables hold them all."
    shown = entities[:EXAMPLES] if len(entities) > MOST_PANELS else entities
    figure, axes = panels(len(shown), min(len(shown), 2), height=2.4)
    for each, (entity, own) in zip(axes, shown, strict=True):
        draw(each, own)
        each.set_title(literal(entity), loc="left")
    if axes[0].get_legend_handles_labels()[0]:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper right", ncols=2, frameon=False)
    return Chart(name, caption, figure)


def levels_chart(rows: pd.DataFrame, columns: Sequence[str]) -> Chart:
    def draw(axes: Any, own: pd.DataFrame) -> None:
        values = own[list(columns)]
        over_time(axes, own["date"], (values - values.mean()) / values.std())

    return _chart("levels", "Both series, standardised. A shared trend is no evidence of a link.", rows, draw)


def impulse_chart(responses: pd.DataFrame, causes: Sequence[str], effect: str) -> Chart:
    def draw(axes: Any, rows: pd.DataFrame) -> None:
        axes.axhline(0, color="black", linewidth=0.6)
        for shock, own in rows.groupby("shock"):
            colour, label = COLOURS[causes.index(shock) % len(COLOURS)], literal(shock) if len(causes) > 1 else None
            axes.fill_between(own["horizon"], own["low"], own["high"], color=colour, alpha=0.18, linewidth=0)
            axes.plot(own["horizon"], own["value"], marker=".", color=colour, label=label)
        axes.set(xlabel="Periods after the shock", ylabel=literal(effect))

    caption = (
        f"The response of {effect} to a shock of one standard deviation in {' or '.join(causes)}. A move in the same "
        f"period is credited to {effect}. The 95% bands are asymptotic and assume constant volatility."
    )
    rows = responses[responses["shock"].isin(causes) & (responses["response"] == effect)]
    return _chart("impulse_responses", caption, rows, draw)


def gain_chart(forecasts: pd.DataFrame) -> Chart:
    def draw(axes: Any, own: pd.DataFrame) -> None:
        errors = (own[["var", "own_past", "random_walk"]].sub(own["actual"], axis=0) ** 2).groupby(own["date"]).sum()
        others = errors.drop(columns="var")
        axes.axhline(0, color="black", linewidth=0.6)
        over_time(
            axes, errors.index, 100 * (others.sub(errors["var"], axis=0).cumsum() / others.sum()).add_prefix("against ")
        )
        axes.set_ylabel("% of squared error")

    caption = "The squared error that the VAR has saved so far, walking forward. Below zero it has done harm."
    if (count := forecasts["entity"].nunique()) > MOST_PANELS:
        forecasts = forecasts.assign(entity=f"All {count} together")
    return _chart("forecast_gain", caption, forecasts, draw)


def p_value_chart(verdict: pd.DataFrame) -> Chart:
    figure, (axes,) = panels(1, 1, height=2.8)
    axes.hist(verdict["p_value"], bins=20, range=(0, 1), edgecolor="white")
    axes.axhline(len(verdict) / 20, color="black", linewidth=0.8, linestyle=":")
    axes.set(xlabel="p-value, before correction", ylabel="Tests", xlim=(0, 1))
    caption = (
        "The single tests. With no effect the bars would be level with the dotted line; an effect raises the first."
    )
    return Chart("p_values", caption, figure)
