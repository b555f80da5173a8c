"""Trading days and closing times."""

from functools import cache
from typing import Any

import exchange_calendars
import pandas as pd

from ..errors import InputError, did_you_mean, listed
from ..ledger import Ledger

COMMON_EXCHANGES = ("XNYS", "XSHG", "XHKG", "XLON", "XTKS", "XETR", "XPAR", "XMAD", "XTSE", "XBOM", "XSGO", "XMEX")
# Two exchanges' holidays differ on 1% of days or more; a calendar's own slips are rarer than this.
MOST_OFF_CALENDAR = 0.005


@cache
def _recent_calendar(exchange: str) -> Any:
    """The last twenty years, which cost little more than a month: most of the time goes to the holidays' rules."""
    names = exchange_calendars.get_calendar_names()
    if exchange.upper() not in names:
        raise InputError(
            f"data.exchange={exchange} is not a known exchange. Give its market identifier code, such as "
            f"{listed(COMMON_EXCHANGES, 5)}.{did_you_mean(exchange.upper(), COMMON_EXCHANGES)}"
        )
    return exchange_calendars.get_calendar(exchange.upper())


def exchange_timezone(exchange: str) -> str:
    return str(_recent_calendar(exchange).tz)


def sessions(exchange: str, first: pd.Timestamp, last: pd.Timestamp, later: int = 75) -> pd.DataFrame:
    """`date`, `open` and `close` (in the exchange's zone) of each trading day, with a margin around the dates."""
    calendar = _recent_calendar(exchange)
    start, end = first.normalize() - pd.Timedelta(days=45), last.normalize() + pd.Timedelta(days=later)
    start = max(start, calendar.bound_min() or start)
    end = min(end, calendar.bound_max() or end)
    if first < start or last.normalize() > end:
        raise InputError(
            f"The dates run from {first:%Y-%m-%d} to {last:%Y-%m-%d}, beyond the known calendar of {exchange}. "
            "Check the dates, or upgrade the exchange_calendars package for recent years' holidays."
        )
    if start < calendar.first_session or end > calendar.last_session:
        calendar = type(calendar)(start=start, end=end)
    days = calendar.schedule.loc[start:end]
    local = {name: days[name].dt.tz_convert(calendar.tz).dt.as_unit("us").array for name in ("open", "close")}
    return pd.DataFrame({"date": days.index.as_unit("us")} | local)


def on_calendar(prices: pd.DataFrame, days: pd.DataFrame, exchange: str, ledger: Ledger) -> pd.DataFrame:
    """Refuse prices from another exchange, or that are not daily. Drop the odd row on a closed day."""
    closed = ~prices["date"].isin(days["date"])
    share = closed.groupby(prices["entity"]).mean()
    if len(misfits := share.index[share > MOST_OFF_CALENDAR]):
        dates = prices.loc[prices["entity"] == misfits[0], "date"]
        stray = dates[closed].dt.strftime("%Y-%m-%d")
        fitting = _fitting_exchanges(dates)
        raise InputError(
            f"The prices of {listed(misfits)} do not fit the calendar of {exchange}: {misfits[0]} has {len(stray)} "
            f"on days when it was closed ({listed(stray, 3)}). A wrong exchange moves news across the close. "
            + (f"The dates fit data.exchange={' or '.join(fitting)}." if fitting else "Set data.exchange.")
        )
    prices = ledger.drop(prices, closed, "prices", f"{exchange} was closed that day")
    step = pd.Series(days["date"].searchsorted(prices["date"]), index=prices.index).groupby(prices["entity"]).diff()
    usual = step.groupby(prices["entity"]).median()
    if len(sparse := usual.index[usual > 2]):
        raise InputError(
            f"The prices of {listed(sparse)} are weekly or monthly bars, whose dates do not say when they closed. "
            "Give daily closes; tasks.sentiment.frequency=week or month then analyses longer periods."
        )
    if gaps := step[step > 1].groupby(prices["entity"]).size().to_dict():
        counts = listed(f"{entity} ({count})" for entity, count in gaps.items())
        ledger.note(
            f"Gaps in prices, each spanned by one return, with its news counted when trading resumed: {counts}."
        )
    return prices


def _fitting_exchanges(dates: pd.Series) -> list[str]:
    fitting = []
    for exchange in COMMON_EXCHANGES:
        try:
            days = sessions(exchange, dates.min(), dates.max())["date"]
        except InputError:
            continue
        if (~dates.isin(days)).mean() <= MOST_OFF_CALENDAR:
            fitting.append(exchange)
    return fitting
