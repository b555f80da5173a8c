"""The look that all charts share."""

from typing import Any

import pandas as pd
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

COLOURS = ("#0b6aa8", "#d1620b", "#6b7280", "#2a8a57", "#8e4ba8")


def panels(count: int, columns: int, height: float) -> tuple[Figure, list[Any]]:
    """A page-wide figure with `count` axes."""
    rows = -(-count // columns)
    figure = Figure(figsize=(9, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for each in axes:
        each.spines[["top", "right"]].set_visible(False)
        each.set_prop_cycle(color=COLOURS)
    return figure, axes


def literal(label: object) -> str:
    """Matplotlib would set whatever stands between two dollar signs as a formula."""
    return str(label).replace("$", r"\$")


def over_time(axes: Any, dates: pd.Series, lines: pd.DataFrame) -> None:
    for name, values in lines.items():
        axes.plot(dates, values, linewidth=1.1, label=literal(name).replace("_", " "))
    locator = AutoDateLocator(minticks=3, maxticks=7)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator, show_offset=True))
