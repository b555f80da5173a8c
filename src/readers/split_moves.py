"""Detection and removal of price moves that match a stock split's ratio."""

import numpy as np
import pandas as pd

from ..errors import listed
from ..ledger import Ledger

# Smaller splits (5-for-4, 4-for-3) cannot be distinguished from a reaction to earnings.
SPLIT_RATIOS = np.array(
    [1.5, *range(2, 11), 12, 15, 20, 25, 30, 35, 40, 50, 60, 75, 100, 125, 150, 200, 250, 300, 400, 500, 750, 1000]
)
# Consecutive closes that are further apart are matched with the monthly tolerance.
MAX_DAILY_GAP_DAYS = 14
# The log return that may accompany a split, as a fraction of the log ratio.
DAILY_TOLERANCE, MONTHLY_TOLERANCE = 0.2, 0.3
MAX_DAILY_LOG_RETURN = 0.17
# A volatile stock often moves by a third, so a 3-for-2 move must be this multiple of its mean absolute move so far.
MIN_MOVE_MULTIPLE = 4
MIN_REPORTED_LOG_MOVE = np.log(1.45)


def detect_split_ratios(prices: pd.DataFrame, is_unverified: pd.Series) -> pd.Series:
    """Return the new shares per old share on each row whose move matches a split, and 1.0 on all other rows.

    `prices` has `entity`, `date` and `close`, sorted by entity and date. Only rows in `is_unverified` can match.
    A row's result depends on no later row.
    """
    is_first = prices["entity"] != prices["entity"].shift()
    log_move = np.log(prices["close"]).diff().mask(is_first)
    magnitude, log_ratios = log_move.abs(), np.log(SPLIT_RATIOS)
    ratio = SPLIT_RATIOS[np.searchsorted((log_ratios[:-1] + log_ratios[1:]) / 2, magnitude)]
    is_monthly = prices["date"].diff().dt.days > MAX_DAILY_GAP_DAYS
    # The monthly tolerance of 2-for-1 extends past the midpoint between it and 3-for-2.
    ratio = np.where(is_monthly & (magnitude >= (1 - MONTHLY_TOLERANCE) * np.log(2)), np.maximum(ratio, 2), ratio)
    log_ratio, is_small_ratio = np.log(ratio), ratio < 2
    daily_tolerance = np.minimum(DAILY_TOLERANCE * log_ratio, MAX_DAILY_LOG_RETURN)
    tolerance = np.where(is_monthly & ~is_small_ratio, MONTHLY_TOLERANCE * log_ratio, daily_tolerance)
    is_match = is_unverified & ((magnitude - log_ratio).abs() <= tolerance)

    ordinary_moves = pd.DataFrame({"sum": magnitude.fillna(0), "count": ~is_first}).mul(~is_match, axis=0).astype(float)
    totals = ordinary_moves.groupby(is_first.cumsum()).cumsum()
    # A gain of 50% in a month is far more common than a 2-for-3 reverse split.
    is_ordinary = (magnitude < MIN_MOVE_MULTIPLE * totals["sum"] / totals["count"]) | (is_monthly & (log_move > 0))
    is_match &= ~(is_small_ratio & is_ordinary)
    return pd.Series(np.where(log_move < 0, ratio, 1 / ratio), prices.index).where(is_match, 1.0)


def report_large_moves(prices: pd.DataFrame, ledger: Ledger) -> None:
    """Name in `ledger` the daily moves of `prices` that are as large as a split and remain in the returns."""
    changes = prices[["date"]].assign(log_close=np.log(prices["close"])).groupby(prices["entity"]).diff()
    is_large = (changes["log_close"].abs() > MIN_REPORTED_LOG_MOVE) & (changes["date"].dt.days <= MAX_DAILY_GAP_DAYS)
    if len(moves := prices[is_large]):
        ledger.note(
            f"Moves as large as an unadjusted split were kept as returns; check them: {listed(_format_rows(moves))}."
        )


def _format_rows(prices: pd.DataFrame) -> pd.Series:
    return prices["entity"] + prices["date"].dt.strftime(" on %Y-%m-%d")


def multiply_later_rows(factors: pd.Series, entities: pd.Series) -> pd.Series:
    """Return, for each row, the product of `factors` over the later rows of the same entity in `entities`."""
    return factors.groupby(entities).shift(-1).fillna(1.0)[::-1].groupby(entities).cumprod()[::-1]


def remove_split_moves(prices: pd.DataFrame, is_unverified: pd.Series, ledger: Ledger) -> pd.DataFrame:
    """Return `prices` with `split_ratio`, and with earlier closes, opens and volumes restated for each split.

    The parameters are those of `detect_split_ratios`. Each move is named and counted in `ledger`.
    """
    if not is_unverified.any():
        return prices.assign(split_ratio=1.0)
    prices = prices.assign(split_ratio=detect_split_ratios(prices, is_unverified))
    if (splits := prices[prices["split_ratio"] != 1]).empty:
        return prices
    moves = prices["close"].pct_change()[splits.index].map(" ({:+.0%})".format)
    names = _format_rows(splits) + moves
    ledger.count("prices", "the move matches a split ratio, so it is excluded from returns", len(splits))
    ledger.note(
        f"Moves that match a split ratio, in closes of unknown adjustment, were excluded from returns: "
        f"{listed(names, 30)}. If the closes are adjusted and these moves are real, set data.adjusted=true."
    )
    factor = multiply_later_rows(prices["split_ratio"], prices["entity"])
    return prices.assign(close=prices["close"] / factor, open=prices["open"] / factor, volume=prices["volume"] * factor)
