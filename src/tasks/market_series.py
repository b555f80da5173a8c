"""What one ticker's shares did in each period."""

import numpy as np
import pandas as pd

# Periods whose mean is the usual volume, and the fewest that will do.
USUAL_OVER, USUAL_FROM = 60, 5
# A delisting with a total loss has no log return.
MIN_LOG_RETURN = np.log(1e-6)


def market_series(days: pd.DataFrame, ends: pd.DatetimeIndex, market: pd.DataFrame | None) -> pd.DataFrame:
    """From daily closes and volumes by date, to a row for each period's last day. No row uses a later one."""
    period, close = ends.searchsorted(days.index), days["close"][ends]

    def summed(daily: pd.Series) -> pd.Series:
        return daily.groupby(period).sum(min_count=1).iloc[: len(ends)].set_axis(ends)

    def get_log_changes(closes: pd.Series) -> pd.Series:
        return (changes := np.log(closes).diff()).where(changes > MIN_LOG_RETURN)

    volume = np.log(summed(days["volume"].where(days["volume"] > 0)))
    index = pd.Series(np.nan, ends) if market is None else market.set_index("date")["close"].reindex(ends)
    columns = {
        "close": close,
        "return": get_log_changes(close),
        # Realised: for a single day, the size of its return.
        "volatility": np.sqrt(summed(get_log_changes(days["close"]) ** 2)),
        # Volume trends over the years, which a VAR cannot bear.
        "volume": volume - volume.rolling(USUAL_OVER, USUAL_FROM).mean().shift(),
        "market_return": np.log(index).diff(),
    }
    return pd.DataFrame(columns)
