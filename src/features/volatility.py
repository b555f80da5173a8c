"""Log volatility after a call, and what prices had shown by the time of the forecast."""

import warnings
from typing import Literal

import numpy as np
import pandas as pd

Window = Literal["after", "paper"]

YEAR, QUARTER = 252, 63
# The columns that a price-history model may use begin with this.
HISTORY = "history_"
# 1 where the market had closed before the call, 0 where it had not, and missing for a call with no time.
MARKET_SHUT = f"{HISTORY}market_shut"
# A window's deviation below this is a flat price, whose log would be minus infinity or rounding noise.
FLAT = 1e-8
# Added before a log, so that a few quiet days cannot make an outlier.
FLOOR = 1e-3
# A firm's earlier call counts once this many days have followed it.
SETTLED = 30


class Returns:
    """Simple daily returns by firm and trading day. One that spans a missing close or a split move is missing."""

    def __init__(self, prices: pd.DataFrame, days: pd.Series) -> None:
        closes = prices.pivot(index="entity", columns="date", values="close").reindex(columns=days)
        self._firms = closes.index
        # The last row and column stand for a firm or a day that is not in the prices.
        self._returns = np.pad(closes.pct_change(axis=1).to_numpy(), (0, 1), constant_values=np.nan)
        self._is_split_move = np.zeros(self._returns.shape, bool)
        if "split_ratio" in prices:
            splits = prices[(prices["split_ratio"] != 1) & prices["date"].isin(days)]
            indices = self._firms.get_indexer(splits["entity"]), closes.columns.get_indexer(splits["date"])
            self._is_split_move[indices], self._returns[indices] = True, np.nan

    def around(self, calls: pd.DataFrame, offsets: np.ndarray) -> np.ndarray:
        """A row for each call's `entity` and `day`, and a column for each number of trading days from that."""
        return np.asarray(self._returns[self._get_indices(calls, offsets)])

    def has_split_move(self, calls: pd.DataFrame, offsets: np.ndarray) -> pd.Series:
        """Return whether each of `calls` has a split move at any of `offsets` trading days from its `day`."""
        return pd.Series(self._is_split_move[self._get_indices(calls, offsets)].any(axis=1), calls.index)

    def _get_indices(self, calls: pd.DataFrame, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        days = calls["day"].to_numpy()[:, None] + offsets
        days[(days < 0) | (days >= self._returns.shape[1])] = -1
        return self._firms.get_indexer(calls["entity"])[:, None], days


def realised_volatility(returns: np.ndarray) -> np.ndarray:
    """The log of each row's sample deviation: NaN for a window with a gap, and minus infinity for a flat one."""
    deviation = returns.std(axis=1, ddof=1)
    return np.where(deviation < FLAT, -np.inf, np.log(np.maximum(deviation, FLAT)))


def label_days(horizon: int, window: Window) -> np.ndarray:
    """Qin and Yang take T + 1 returns, from day 0, and divide by T."""
    return np.arange(0 if window == "paper" else 1, horizon + 1)


def last_known_day(window: Window) -> int:
    return -1 if window == "paper" else 0


def price_history(returns: Returns, calls: pd.DataFrame, earlier: pd.DataFrame, window: Window) -> pd.DataFrame:
    """HAR-style predictors (Corsi, 2009). `earlier` has other calls, of which only those long past are used."""
    calls = calls.assign(day=calls["day"] + last_known_day(window))
    past = returns.around(calls, -np.arange(YEAR + 9))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)
        usual = _usual_move(past)
        moves = np.abs(past) / usual[:, None]
        # The last day is kept apart: after a call that was held early, it is the reaction and will not recur.
        columns = {f"rms_{days}": np.log(np.sqrt(_mean(past[:, 1:] ** 2, days)) + FLOOR) for days in (5, 22, 66, YEAR)}
        columns |= {f"abs_{days}": np.log(_mean(np.abs(past[:, 1:]), days) + FLOOR) for days in (22, 66, YEAR)}
        quarters = [np.nanmax(moves[:, lag - 7 : lag + 8], axis=1) for lag in range(QUARTER, YEAR + 1, QUARTER)]
        columns |= {
            "last_move": np.log1p(moves[:, 0]),
            "last_jump": np.tanh(moves[:, 0] / 3) ** 2,
            "last_return": np.tanh(past[:, 0] / usual / 3),
            "move_before": np.log1p(moves[:, 1]),
            "trend_22": np.tanh(2 * _mean(past[:, 1:], 22) / usual),
            "trend_year": np.tanh(5 * _mean(past[:, 1:], YEAR) / usual),
            # Results come each quarter, so this finds the size of earlier reactions without knowing their dates.
            "quarterly_jump": np.log1p(np.nanmean(quarters, axis=0)),
        }
        table = pd.DataFrame(columns, index=calls.index).join(_after_earlier_calls(returns, calls, earlier))
    return table.add_prefix(HISTORY)


def _mean(values: np.ndarray, days: int) -> np.ndarray:
    """Of the first so many columns, where a quarter of them and at least four are there."""
    enough = np.isfinite(values[:, :days]).sum(1) >= max(days // 4, 4)
    return np.where(enough, np.nanmean(values[:, :days], axis=1), np.nan)


def _usual_move(past: np.ndarray) -> np.ndarray:
    return np.asarray(np.nanmean(np.abs(past[:, 1 : YEAR + 1]), axis=1) + FLOOR / 10)


def _after_earlier_calls(returns: Returns, calls: pd.DataFrame, earlier: pd.DataFrame) -> pd.DataFrame:
    """Whether this firm's price reacts on the day or the day after, and how stormy its weeks after a call are."""
    usual = _usual_move(returns.around(earlier, -np.arange(YEAR + 1)))
    after = returns.around(earlier, np.arange(SETTLED + 1)) / usual[:, None]
    seen = {f"earlier_day_{day}": np.log1p(np.abs(after[:, day])) for day in (0, 1)}
    seen |= {f"earlier_{days}": np.log(after[:, 1 : days + 1].std(1) + 0.1) for days in (3, 7, SETTLED)}
    known = pd.DataFrame(seen | {"entity": earlier["entity"].array, "known": earlier["day"].to_numpy() + SETTLED})
    pairs = calls[["entity", "day"]].reset_index(names="call").merge(known.dropna(), on="entity")
    return pairs[pairs["known"] <= pairs["day"]].groupby("call")[list(seen)].mean()
