"""Charts of an index: over time, and by group."""

import numpy as np
import pandas as pd

from ..contracts import Chart
from .charts import COLOURS, literal, panels

MOST_GROUPS = 30


def history_chart(index: pd.DataFrame, group: str) -> Chart:
    own = index[index["group"] == group]
    dates, marker = pd.PeriodIndex(own["period"].map(pd.Period)).start_time, "o" if len(own) < 60 else None
    figure, (axes,) = panels(1, 1, height=3.2)
    axes.plot(dates, own["score"], marker=marker, linewidth=1.3, label="index")
    if "low" not in own:
        axes.axhline(100, color="black", linewidth=0.6)
        return Chart("index", "The index. It averages 100 over the base period.", figure)
    axes.fill_between(dates, own["low"], own["high"], color=COLOURS[0], alpha=0.15, linewidth=0)
    axes.plot(dates, own["probability"], linestyle="--", linewidth=1.1, label="mean probability")
    axes.set(ylabel="Share of optimistic paragraphs", ylim=(0, None))
    axes.legend(frameon=False)
    return Chart("index", "The market's index with its 95% interval, and its twin with no threshold.", figure)


def group_chart(latest: pd.DataFrame) -> Chart:
    shown = latest.nlargest(MOST_GROUPS, "letters").sort_values("score")
    figure, (axes,) = panels(1, 1, height=0.9 + 0.3 * len(shown))
    places = np.arange(len(shown))
    axes.hlines(places, shown["low"], shown["high"], color=COLOURS[0], alpha=0.4, linewidth=3)
    axes.plot(shown["score"], places, "o")
    axes.set_yticks(places, [f"{literal(row.group)} ({row.letters})" for row in shown.itertuples()])
    axes.set(xlabel="Share of optimistic paragraphs", xlim=(0, 1), ylim=(-0.6, len(shown) - 0.4))
    caption = f"The latest period ({latest['period'].iloc[0]}), with 95% intervals and the number of letters."
    return Chart("index_groups", caption, figure)
