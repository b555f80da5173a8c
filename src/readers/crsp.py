"""The conventions of CRSP's stock files, in the legacy (SIZ) and the current (CIZ) format."""

import pandas as pd

from .columns import plain

# A negative price is the mean of bid and ask, and a price of 0 is a missing one.
PRICE_COLUMNS = ("prc", "dlyprc", "dlyclose", "mthprc")
# These include the delisting return, which the legacy format has in DLRET.
CIZ_RETURN_COLUMNS = ("dlyret", "mthret", "dlyretx", "mthretx")
CAP_COLUMNS_IN_THOUSANDS = ("dlycap", "mthcap")
MISSING_RETURN_CODES = (-66, -77, -88, -99)
# A total loss leaves this fraction of the price, because levels and closes must be positive.
MIN_GROSS_RETURN = 1e-9


def get_market_cap_unit(column_name: str | None) -> int:
    """Return the number of currency units that a value of 1 in the column `column_name` stands for."""
    return 1000 if plain(column_name) in CAP_COLUMNS_IN_THOUSANDS else 1


def convert_to_gross_returns(returns: pd.Series) -> pd.Series:
    """Return 1 + `returns`. Values below -1 are codes for a missing return."""
    return (1 + returns.where(returns >= -1)).clip(lower=MIN_GROSS_RETURN)


def select_delisting_returns(delisting_returns: pd.Series, return_column: str | None) -> pd.Series:
    """Return the valid `delisting_returns`, or none if `return_column` already includes them."""
    return delisting_returns.where((delisting_returns >= -1) & (plain(return_column) not in CIZ_RETURN_COLUMNS))


def fill_closes_from_returns(prices: pd.DataFrame) -> pd.Series:
    """Return `close`, compounded from the last known one on rows that have only a `gross_return`.

    `prices` is sorted by `entity` and date. A security with no close at all starts from 1.
    """
    is_derived = prices["close"].isna() & prices["gross_return"].notna()
    if not is_derived.any():
        return prices["close"]
    closes = prices.groupby("entity")["close"]
    base = closes.ffill().mask(closes.transform("count") == 0, 1.0)
    segments = [prices["entity"], prices["close"].notna().cumsum()]
    growth = prices["gross_return"].where(is_derived).groupby(segments).cumprod()
    return prices["close"].fillna(base * growth)
