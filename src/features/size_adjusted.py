"""A stock's return over the twelve months after a forecast, less that of its size decile."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

MONTHS_HELD = 12
DECILES, FEWEST_IN_GROUP = 10, 20
# No median firm is worth less in dollars, nor more in millions.
IN_MILLIONS_BELOW = 1e6


@dataclass(frozen=True)
class Market:
    """Months by firms. A level is missing before a stock's first month and after its last."""

    levels: pd.DataFrame
    caps: pd.DataFrame
    # Months by deciles, from Fama and French's file: gross returns, and mean sizes in millions.
    published: tuple[pd.DataFrame, pd.DataFrame] | None


def formation_months(dates: pd.Series, filed: pd.Series) -> pd.Series:
    """The month at whose last close the trade is made: a filing may come after the close of its own day."""
    month = dates.dt.to_period("M")
    last_close = month.dt.start_time + pd.offsets.BMonthEnd(0)
    return month.mask(filed >= last_close, month + 1)


def size_adjusted_returns(
    entities: pd.Series, months: pd.Series, market: Market, is_excluded: pd.DataFrame | None = None
) -> pd.DataFrame:
    """`stock`, `benchmark`, and whether it `stopped` trading. Missing with no price at the start or no twelve months.

    What is left of a stock that stops goes into its decile. So does a stock in a month where `is_excluded` (months by
    firms) is True, and its return of that month enters no decile.
    """
    growth, parts = market.levels / market.levels.shift(), []
    growth = growth if is_excluded is None else growth.mask(is_excluded)
    for month, own in entities.groupby(months):
        if month not in market.levels.index or month + MONTHS_HELD > market.levels.index[-1]:
            continue
        trading = market.levels.loc[month].dropna().index
        held = growth.loc[month + 1 : month + MONTHS_HELD, trading]
        caps = market.caps.loc[month, trading]
        deciles = _published(held, caps, *market.published, month) if market.published else _from_panel(held, caps)
        is_listed = market.levels.loc[held.index, trading].notna()
        # A month in which every stock of a panel is excluded has no benchmark.
        deciles = deciles.mask(deciles.isna() & held.isna() & is_listed, 1.0)
        found = {"stock": held.fillna(deciles).prod(skipna=False) - 1, "benchmark": deciles.prod(skipna=False) - 1}
        table = pd.DataFrame(found | {"stopped": ~is_listed.iloc[-1] * 1.0, "sized": caps.notna() * 1.0})
        parts.append(table.reindex(own).set_axis(own.index))
    columns = ["stock", "benchmark", "stopped", "sized"]
    return (pd.concat(parts) if parts else pd.DataFrame(columns=columns, dtype=float)).reindex(entities.index)


def _published(
    held: pd.DataFrame, caps: pd.Series, returns: pd.DataFrame, sizes: pd.DataFrame, month: pd.Period
) -> pd.DataFrame:
    """The file has no breakpoints, so each lies at the geometric mean of two deciles' mean sizes."""
    means, own = sizes.reindex([month]).to_numpy()[0], returns.reindex(held.index).to_numpy()
    millions = caps if caps.median() < IN_MILLIONS_BELOW else caps / 1e6
    deciles = own[:, np.sqrt(means[:-1] * means[1:]).searchsorted(millions)]
    return pd.DataFrame(np.where(caps.isna(), own.mean(1, keepdims=True), deciles), held.index, held.columns)


def _from_panel(held: pd.DataFrame, caps: pd.Series) -> pd.DataFrame:
    """Weighted by value and held. Few firms make fewer groups, and one with no size is set against them all."""
    count = int(np.clip(caps.count() // FEWEST_IN_GROUP, 1, DECILES))
    groups = np.ceil(caps.rank(method="first", pct=True) * count)
    values = (held.fillna(1.0).cumprod().shift().fillna(1.0) * caps).where(held.notna())
    weighted = (values * held).T.groupby(groups).sum() / values.T.groupby(groups).sum()
    everyone = held.mean(axis=1)
    return weighted.reindex(groups).set_axis(held.columns).fillna(everyone).T
