"""The targets of calls, and their splits by date."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from ..errors import InputError
from ..features.volatility import Window, label_days, realised_volatility
from ..ledger import Ledger
from .call_rows import Market

# The published labels are deviations from the mean of days +2 to +31, so none is known before then.
PUBLISHED_LAST_DAY = 31
FEWEST = {"train": 30, "val": 10, "test": 1}


def from_prices(rows: pd.DataFrame, market: Market, window: Window, ledger: Ledger) -> pd.DataFrame:
    target, has_split_move = pd.Series(np.nan, index=rows.index), pd.Series(False, index=rows.index)
    for horizon, horizon_rows in rows.groupby("horizon"):
        offsets = label_days(horizon, window)
        target[horizon_rows.index] = realised_volatility(market.returns.around(horizon_rows, offsets))
        has_split_move[horizon_rows.index] = market.returns.has_split_move(horizon_rows, offsets)
    rows = ledger.drop(
        rows.assign(target=target), has_split_move, "labels", "a move in the window matches a split ratio"
    )
    rows = ledger.drop(rows, rows["target"].isna(), "labels", "the prices lack a day of the window")
    rows = ledger.drop(rows, np.isinf(rows["target"]), "labels", "the price is flat throughout the window")
    return _known(rows, rows["horizon"], market)


def from_published(rows: pd.DataFrame, published: pd.DataFrame, market: Market, ledger: Ledger) -> pd.DataFrame:
    own = published.loc[rows["id"]].set_axis(rows.index)
    target = own.to_numpy()[np.arange(len(rows)), own.columns.get_indexer(rows["horizon"])].astype(float)
    rows = rows.assign(target=target, split=own["split"], past=rows["past"].fillna(own["past"]))
    rows = ledger.drop(
        rows.assign(history_published=own["past"]), ~np.isfinite(rows["target"]), "labels", "not a number"
    )
    return _known(rows, PUBLISHED_LAST_DAY, market)


def _known(rows: pd.DataFrame, days: pd.Series | int, market: Market) -> pd.DataFrame:
    """Add when each label became known, and the `firm_mean` of the firm's labels that were known by each call."""
    if rows.empty:
        raise InputError("No call has prices for a whole window after it, so there is nothing to learn from.")
    ends = market.sessions.iloc[rows["day"] + days].set_axis(rows.index)
    rows = rows.assign(label_date=ends["date"], label_time=ends["close"].dt.tz_convert("UTC"))
    labels = rows[["entity", "horizon", "label_time", "target"]]
    pairs = rows[["entity", "horizon", "time"]].reset_index(names="row").merge(labels, on=["entity", "horizon"])
    earlier = pairs[pairs["label_time"] <= pairs["time"]]
    return rows.assign(firm_mean=earlier.groupby("row")["target"].mean())


@dataclass(frozen=True)
class DateSplit:
    val_share: float
    test_share: float
    val_from: date | None
    test_from: date | None
    gaps: bool

    def __call__(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        """Splits that the user made stand, and we draw whichever they left out."""
        calls = rows.groupby("id").agg(date=("date", "first"), end=("label_date", "max"), split=("split", "first"))
        split, total = calls["split"].fillna("train"), len(calls)
        for name, first in (("val", self.val_from), ("test", self.test_from)):
            if first and (split == name).any():
                raise InputError(f"data.{name}_from would have no effect: the files say which calls are {name}.")
        if not (split == "test").any():
            split[calls["date"] >= _first(calls["date"], self.test_from, self.test_share * total)] = "test"
        if not (split == "val").any():
            # Counted among the calls that the gap spares, or a busy season could leave nothing to validate on.
            spared = (split == "train") & ((calls["end"] < calls["date"][split == "test"].min()) | (not self.gaps))
            first = _first(calls["date"][spared], self.val_from, self.val_share * total)
            split[(split == "train") & (calls["date"] >= first)] = "val"
        rows = rows.assign(split=rows["id"].map(split))
        for earlier, later in (("val", ["test"]), ("train", ["val", "test"])) if self.gaps else ():
            reaches = (rows["split"] == earlier) & (rows["label_date"] >= rows["date"][rows["split"].isin(later)].min())
            rows = ledger.drop(rows, reaches, "labels", f"the window of a {earlier} call reaches a {later[0]} call")
        _check_counts(rows, calls)
        return rows


def _first(dates: pd.Series, given: date | None, count: float) -> pd.Timestamp:
    """The date from which there are about so many calls."""
    return pd.Timestamp(given) if given else dates.nlargest(max(round(count), 1)).min()


def _check_counts(rows: pd.DataFrame, calls: pd.DataFrame) -> None:
    counts = pd.crosstab(rows["horizon"], rows["split"]).reindex(columns=list(FEWEST), fill_value=0)
    for horizon, own in counts.iterrows():
        if (own < pd.Series(FEWEST)).any():
            raise InputError(
                f"Too few calls at {horizon} days: {own['train']} to train on, {own['val']} to validate on and "
                f"{own['test']} to test on, where {FEWEST['train']}, {FEWEST['val']} and {FEWEST['test']} are needed. "
                f"There are {len(calls)} with a label, from {calls['date'].min():%Y-%m-%d} to "
                f"{calls['date'].max():%Y-%m-%d}; splits must follow each other in time, with a window's gap between. "
                "To forecast a few calls with a fitted model, use predict.py."
            )
