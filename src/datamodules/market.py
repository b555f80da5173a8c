"""Lining news up with prices and the exchange's calendar."""

from datetime import tzinfo

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from ..readers.calendars import on_calendar, sessions
from ..readers.links import link_entities, name_securities, pair_single_series
from ..readers.texts import drop_repeated_stories


def align(news: pd.DataFrame, prices: pd.DataFrame | None, exchange: str, ledger: Ledger) -> dict[str, pd.DataFrame]:
    """`news` with each `entity` named as in the prices, `prices` on the calendar, and `sessions`."""
    times = news["time"].dt.tz_localize(None)
    dates = times if prices is None else prices["date"]
    days = sessions(exchange, dates.min(), dates.max())
    if prices is None:
        return {"news": news, "sessions": days}
    news, prices = pair_single_series(news, prices, "news", ledger)
    prices = on_calendar(name_securities(news, prices), days, exchange, ledger)
    news = _link_news(news, prices, days["close"].dt.tz, ledger)
    times = news["time"].dt.tz_localize(None)

    span = prices.groupby("entity")["date"].agg(["min", "max"]).reindex(news["entity"]).set_axis(news.index)
    if span["min"].isna().all():
        raise InputError(
            f"No ticker has both news and prices. The news has {listed(news['entity'].unique())}; the prices have "
            f"{listed(prices['entity'].unique())}. Name the ticker column with data.columns.entity=NAME; a file "
            "with none gives its own name as the ticker, and files that name different tickers are not paired."
        )
    if not times.dt.normalize().between(span["min"], span["max"]).any():
        raise InputError(
            f"No story falls within its ticker's prices: the news runs from {times.min():%Y-%m-%d} to "
            f"{times.max():%Y-%m-%d}, the prices from {dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}."
        )
    if silent := sorted(set(prices["entity"]) - set(news["entity"])):
        ledger.note(f"Tickers with prices and no news were left out: {listed(silent)}.")
    return {"news": news, "prices": prices, "sessions": days}


def _link_news(news: pd.DataFrame, prices: pd.DataFrame, zone: tzinfo, ledger: Ledger) -> pd.DataFrame:
    """Return `news` with one row per story and matching security. A story with no match keeps its `entity`."""
    dates = news["time"].dt.tz_convert(zone).dt.tz_localize(None).dt.normalize()
    links = link_entities(news.assign(date=dates), prices, ("news", "prices"), ledger)
    news = news.join(links["entity"].rename("security"))
    is_conflict = news["security"].isna() & news["entity"].isin(prices["entity"].unique())
    news = ledger.drop(news, is_conflict, "news", "its ticker has another permanent identifier in the prices")
    if (is_tied := news.index.duplicated(keep=False)).any():
        ledger.note(
            f"Stories count for each security that shares their ticker: {listed(news['security'][is_tied].unique())}."
        )
        news = news.assign(id=news["id"].mask(is_tied, news["id"] + "#" + news["security"]))
    # A security is named after its last ticker, so `ticker` retains the story's.
    news = news.assign(ticker=news.get("ticker", news["entity"]).fillna(news["entity"]))
    news = news.assign(entity=news["security"].fillna(news["entity"])).drop(columns="security").reset_index(drop=True)
    return drop_repeated_stories(news, "news", ledger).reset_index(drop=True)


def market_closes(prices: pd.DataFrame, days: pd.DataFrame, exchange: str, ledger: Ledger) -> pd.DataFrame:
    """An index that closes on another calendar could tell of what came after the shares' own close."""
    if len(names := prices["entity"].unique()) > 1:
        raise InputError(f"data.market takes the prices of one index, not of {listed(names)}.")
    if (prices := prices[prices["date"].between(days["date"].min(), days["date"].max())]).empty:
        raise InputError("data.market has no close within the dates of data.prices.")
    return on_calendar(prices, days, exchange, ledger)[["date", "close"]]
