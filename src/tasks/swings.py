"""Why a ticker's sentiment moved: the stories behind its largest swings."""

import numpy as np
import pandas as pd

from ..contracts import Table

STORIES_A_SWING = 3
LONGEST_QUOTE = 240
PERIOD = ["entity", "date"]


def swings_table(stories: pd.DataFrame, count: int) -> Table:
    """`stories` has each one's `entity`, `score` and `text`, and the `date` that it counts for."""
    periods = stories.groupby(PERIOD, as_index=False)["score"].agg(swing="sum", stories="size")
    largest = periods.sort_values("swing", key=np.abs, ascending=False, kind="stable").groupby("entity").head(count)
    behind = stories.merge(largest).drop_duplicates([*PERIOD, "text"])
    behind = behind.assign(size=-behind["swing"].abs(), push=-behind["score"] * np.sign(behind["swing"]))
    shown = (
        behind[behind["push"] < 0].sort_values(["entity", "size", "date", "push"]).groupby(PERIOD).head(STORIES_A_SWING)
    )
    text = shown["text"].mask(shown["text"].str.len() > LONGEST_QUOTE, shown["text"].str[:LONGEST_QUOTE] + "…")
    caption = f"Each ticker's {count} periods with the largest sum of scores, and the stories that pushed it most."
    return Table("swings", caption, shown[[*PERIOD, "swing", "stories", "score"]].assign(text=text), quotes=True)
