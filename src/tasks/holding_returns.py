"""The returns that a trade on each walk-forward forecast could earn."""

import numpy as np
import pandas as pd

# On the day of a true split, the open and the close are both post-split prices, so their log ratio is below this.
MAX_SPLIT_DAY_LOG_RANGE = 0.25


def restore_split_moves(prices: pd.DataFrame) -> pd.DataFrame:
    """Return `prices` as their files have them, with the moves in `split_ratio` taken as real."""
    factors = prices["split_ratio"].groupby(prices["entity"]).cumprod()
    return prices.assign(close=prices["close"] / factors, open=prices["open"] / factors, split_ratio=1.0)


def compute_holding_returns(forecasts: pd.DataFrame, prices: pd.DataFrame, signals: list[str]) -> pd.DataFrame:
    """Return periods by (column, entity), with the columns `signals`, `actual`, `held` and `benchmark`.

    A forecast needs the close of `as_of`, so its trade opens at the next price and closes at the first after `date`:
    `held` is that return. `benchmark` is the same for every period, including those that have no forecast.
    """
    entry_prices = _get_entry_prices(prices)
    entry, exit_ = (
        entry_prices.reindex(pd.MultiIndex.from_frame(forecasts[["entity", name]])).to_numpy()
        for name in ("as_of", "date")
    )
    rows = forecasts.assign(held=exit_ / entry - 1)[np.isfinite(exit_ / entry)]
    # A share that missed the last day of a week is ranked with the others all the same.
    days = (forecasts["date"] - forecasts["as_of"]).dt.days.median()
    frequency = "D" if days < 5 else "W" if days < 20 else "M"
    dates = pd.concat([rows["as_of"], rows["date"]], ignore_index=True)
    period_ends = dates.groupby(dates.dt.to_period(frequency)).max()
    rows = rows.assign(as_of=rows["as_of"].dt.to_period(frequency).map(period_ends))
    wide = rows.pivot(index="as_of", columns="entity", values=[*signals, "actual", "held"])
    wide = wide.reindex(pd.DatetimeIndex(period_ends, name="as_of"))
    levels = entry_prices.unstack("entity").ffill().reindex(wide.index, columns=wide["held"].columns)
    # Each share is held from its first forecast to its last.
    benchmark = (levels.shift(-1) / levels - 1).where(wide["held"].ffill(limit_area="inside").notna())
    return wide.join(pd.concat({"benchmark": benchmark}, axis=1)).iloc[:-1]


def _get_entry_prices(prices: pd.DataFrame) -> pd.Series:
    """Return the first price after each close, by `entity` and `date`."""
    opens = prices["open"]
    if "split_ratio" in prices:
        # If the move came during the day, the open still has it.
        is_intraday = np.log(opens / prices["close"]).abs() > MAX_SPLIT_DAY_LOG_RANGE
        opens = opens.mask(is_intraday & (prices["split_ratio"] != 1))
    following = opens.fillna(prices["close"]).groupby(prices["entity"]).shift(-1)
    return following.set_axis(pd.MultiIndex.from_frame(prices[["entity", "date"]]))
