"""The labels and splits that papers on MAEC report."""

from collections.abc import Sequence

import pandas as pd

from ..errors import InputError, listed
from .tables import Source
from .texts import SPLIT_NAMES
from .values import as_number, as_text


def read_published(sources: Sequence[Source], horizons: Sequence[int]) -> pd.DataFrame:
    """By call: `split`, `past` (the log volatility of the 30 days to day 0) and a column for each horizon."""
    rows, where = pd.concat([source.rows for source in sources], ignore_index=True), sources[0].name
    numbers = {"past": "past_0"} | {horizon: f"future_{horizon}" for horizon in horizons}
    if missing := [name for name in ("text_file_name", "cate", *numbers.values()) if name not in rows]:
        raise InputError(
            f"data.labels: {where} is not in the form of MAEC's published labels. It lacks {listed(missing)}."
        )
    table = pd.DataFrame({key: as_number(rows[name], where, ".") for key, name in numbers.items()})
    table["split"] = as_text(rows["cate"]).str.lower().map(SPLIT_NAMES).astype("str")
    table = table.set_axis(as_text(rows["text_file_name"]))
    if table["split"].isna().any() or table.index.has_duplicates:
        raise InputError(f"data.labels: in {where} each call must stand once, with train, dev or test under `cate`.")
    return table
