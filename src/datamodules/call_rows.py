"""Calls and prices to one row for each call and horizon. Training and `predict` both read them through this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from ..features.volatility import (
    MARKET_SHUT,
    Returns,
    Window,
    label_days,
    last_known_day,
    price_history,
    realised_volatility,
)
from ..ledger import Ledger
from ..readers.calendars import on_calendar, sessions
from ..readers.calls import find_calls
from ..readers.conventions import Conventions, DecimalMark, conventions_for
from ..readers.dates import END_OF_DAY, DateOrder
from ..readers.entities import IDENTIFIER_COLUMNS
from ..readers.links import link_unique_entities, name_securities, pair_single_series
from ..readers.paths import Paths
from ..readers.prices import read_prices
from ..readers.tables import Source, read_tables
from .call_contents import Contents

# A forecast with fewer of the last 22 days' returns than this would be little but the constant.
FEWEST_RETURNS = 15
SERVED = ["id", "entity", "time", "horizon"]


@dataclass(frozen=True)
class Market:
    sessions: pd.DataFrame
    returns: Returns


def find_day_zero(times: pd.Series, days: pd.DataFrame) -> np.ndarray:
    """Return the index in `days` of the last session that had opened at each of `times`."""
    return np.asarray(days["open"].searchsorted(times, side="right") - 1)


def _link_calls(calls: pd.DataFrame, prices: pd.DataFrame, ledger: Ledger) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `calls` with each `entity` named as in `prices`, and the prices of those entities."""
    calls, prices = pair_single_series(calls, prices, "calls", ledger)
    prices = name_securities(calls, prices)
    dates = calls["time"].dt.tz_localize(None).dt.normalize()
    securities = link_unique_entities(calls.assign(date=dates), prices, ("calls", "prices"), ledger)
    if securities.isna().all():
        raise InputError(
            f"No ticker has both calls and prices. The calls have {listed(calls['entity'].unique())}; the prices have "
            f"{listed(prices['entity'].unique())}. Where names are not tickers, give a table of calls."
        )
    if len(unpriced := calls.loc[securities.isna(), "entity"]):
        ledger.note(f"Tickers with calls and no prices: {listed(sorted(unpriced.unique()))}.")
        # An unmatched call must not get the prices of another security with the same ticker.
        unpriced = unpriced.mask(unpriced.isin(securities.unique()), unpriced + " (unmatched)")
    calls = calls.drop(columns=IDENTIFIER_COLUMNS[1:], errors="ignore").assign(entity=securities.fillna(unpriced))
    return calls, prices[prices["entity"].isin(securities.unique())]


@dataclass(frozen=True)
class CallReader:
    """The options are those of conf/data/calls.yaml. A run saves them, so that new calls are read as its own were."""

    columns: dict[str, Any]
    language: str
    exchange: str
    timezone: str | None
    date_order: DateOrder | None
    decimal: DecimalMark | None
    horizons: list[int]
    window: Window
    aligner: str | None
    # Day 0 of each call of the run, by firm.
    earlier: dict[str, list[str]] = field(default_factory=dict)
    adjusted: bool = False
    epoch_timezone: str | None = None

    def conventions(self, named: Mapping[str, Any], option: str) -> Conventions:
        return conventions_for(
            named, self.exchange, self.timezone, self.date_order, self.decimal, option, self.epoch_timezone
        )

    def in_market(self, calls: pd.DataFrame, prices: pd.DataFrame, ledger: Ledger) -> tuple[pd.DataFrame, Market]:
        """The calls with their `date` and `day` 0, and with `time` moved to when the forecast can be made."""
        calls, prices = _link_calls(calls, prices, ledger)
        moments = pd.concat([calls["time"].dt.tz_localize(None), prices["date"]])
        # Far enough for the longest window of the last call to have an end.
        days = sessions(self.exchange, moments.min(), moments.max(), later=2 * max(self.horizons) + 75)
        prices = on_calendar(prices, days, self.exchange, ledger)
        day = find_day_zero(calls["time"], days)
        closed = days["close"].iloc[day].dt.tz_convert("UTC").set_axis(calls.index)
        local = calls["time"].dt.tz_convert(days["close"].dt.tz).dt.tz_localize(None)
        date, after = local.dt.normalize(), calls["time"] >= closed
        calls = calls.assign(date=date, day=day, time=calls["time"].where(after, closed))
        # Whether the reaction is still to come. Where the files say so, the words should get no credit for it.
        calls[MARKET_SHUT] = after.astype(float).mask(local - date == END_OF_DAY)
        return calls, Market(days, Returns(prices, days["date"]))

    def drop_split_moves(self, calls: pd.DataFrame, market: Market, source: str, ledger: Ledger) -> pd.DataFrame:
        """Return `calls` without those whose last known return is a split move, which are counted under `source`."""
        has_split_move = market.returns.has_split_move(calls, np.array([last_known_day(self.window)]))
        return ledger.drop(calls, has_split_move, source, "the last move before the forecast matches a split ratio")

    def has_history(self, calls: pd.DataFrame, market: Market) -> pd.Series:
        recent = np.isfinite(market.returns.around(calls, last_known_day(self.window) - np.arange(22)))
        return pd.Series(recent[:, 0] & (recent.sum(1) >= FEWEST_RETURNS), index=calls.index)

    def with_contents(self, calls: pd.DataFrame, accelerator: str, ledger: Ledger) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The calls with `call` in place of `files`, and their alignment."""
        contents = Contents(self.language, self.aligner, accelerator, ledger)
        read, alignment = contents.read(dict(zip(calls["id"], calls["files"], strict=True)))
        if empty := [name for name, call in read.items() if not call.sentences]:
            ledger.note(f"Calls with an empty transcript: {listed(empty, 50)}.")
        if len(empty) == len(read):
            raise InputError(f"No call is left with anything in its transcript: {listed(empty)}.")
        calls = calls.drop(columns="files").assign(call=list(read.values()))
        return ledger.drop(calls, calls["id"].isin(empty), "calls", "empty transcript"), alignment

    def rows(self, calls: pd.DataFrame, every_call: pd.DataFrame, market: Market) -> pd.DataFrame:
        """With all that is known at `time`: the words, `past` volatility over the horizon, and the price history."""
        dates = market.sessions["date"]
        saved = pd.DataFrame(
            [(entity, day) for entity, own in self.earlier.items() for day in dates.searchsorted(pd.to_datetime(own))],
            columns=["entity", "day"],
        )
        earlier = pd.concat([every_call[["entity", "day"]], saved.astype({"entity": "str", "day": int})])
        calls = calls.join(price_history(market.returns, calls, earlier.drop_duplicates(), self.window))
        calls = calls.assign(text=[" ".join(call.sentences) for call in calls["call"]])
        parts = []
        for horizon in self.horizons:
            back = last_known_day(self.window) - np.arange(len(label_days(horizon, self.window)))
            past = realised_volatility(market.returns.around(calls, back))
            parts.append(calls.assign(horizon=horizon, past=np.where(np.isfinite(past), past, np.nan)))
        return pd.concat(parts).sort_index(kind="stable").reset_index(drop=True)

    def read(
        self,
        given: Paths | pd.DataFrame,
        prices: Paths | pd.DataFrame | None,
        named: Mapping[str, str],
        accelerator: str,
        ledger: Ledger,
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """For `predict`: the table to add forecasts to, and those of its rows that can be forecast."""
        if prices is None:
            raise InputError("This model forecasts from a call and the prices up to it. Give those with prices=PATH.")
        conventions = self.conventions(self.columns | dict(named), "columns")
        calls = find_calls(given, "input", conventions, ledger)
        if isinstance(prices, pd.DataFrame):
            sources = [Source.of("prices", prices)]
        else:
            sources = read_tables(prices, "prices", conventions.columns, ledger)
        calls, market = self.in_market(calls, read_prices(sources, conventions, ledger, self.adjusted), ledger)
        conventions.columns.check_used(named)
        if (usable := self.drop_split_moves(calls, market, "input", ledger)).empty:
            raise InputError(
                f"The last move before the forecast matches a split ratio for {listed(calls['id'])}. Give adjusted "
                "closes in a column named adj_close."
            )
        if not (ready := self.has_history(usable, market)).all():
            lacking = (
                f"Prices must cover the month up to the close of day 0, and do not for {listed(usable['id'][~ready])}."
            )
            if not ready.any():
                raise InputError(lacking)
            ledger.note(lacking)
        usable = ledger.drop(usable, ~ready, "input", "too few prices, so left with no forecast")
        rows = self.rows(self.with_contents(usable, accelerator, ledger)[0], calls, market)
        table = calls.merge(pd.Series(self.horizons, name="horizon"), how="cross")[SERVED]
        places = pd.MultiIndex.from_frame(table[["id", "horizon"]]).get_indexer(rows.set_index(["id", "horizon"]).index)
        return table, rows.set_axis(places)
