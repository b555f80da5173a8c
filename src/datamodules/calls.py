"""The DataModule of MDRM: earnings calls, and the prices before and after them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from ..contracts import Fold, Reader
from ..errors import InputError, listed
from ..features.volatility import Window
from ..ledger import Ledger
from ..readers import calendars, catalogue
from ..readers.calls import find_calls
from ..readers.columns import ColumnNames
from ..readers.conventions import Conventions, DecimalMark, Language
from ..readers.dates import DateOrder
from ..readers.maec_labels import read_published
from ..readers.paths import Given
from ..readers.prices import read_prices
from ..readers.publication_times import TIME_IF_UTC
from ..readers.tables import read_tables
from ..samples import calls as sample
from .call_contents import ALIGNMENT
from .call_labels import DateSplit, from_prices, from_published
from .call_rows import CallReader, Market, find_day_zero
from .feeding import Feeding

Share = Annotated[float, Field(gt=0, lt=0.5)]


@dataclass(eq=False)
class CallsDataModule(Feeding):
    """The options are described in conf/data/calls.yaml."""

    calls: Given
    prices: Given
    labels: Given
    columns: ColumnNames
    language: Language
    aligner: str | None
    accelerator: str
    exchange: str
    timezone: str | None
    date_order: DateOrder | None
    decimal: DecimalMark | None
    horizons: Annotated[list[Annotated[int, Field(ge=2, le=252)]], Field(min_length=1)]
    window: Window
    val_share: Share
    test_share: Share
    val_from: date | None
    test_from: date | None
    gaps: bool
    shuffle: bool
    root: str | None
    seed: int
    adjusted: bool = False
    epoch_timezone: str | None = None

    def __post_init__(self) -> None:
        self.inputs: dict[str, pd.DataFrame] = {}
        own = {each.name: getattr(self, each.name) for each in fields(CallReader) if each.name != "earlier"}
        self._reader = replace(CallReader(**own), horizons=sorted(set(self.horizons)))

    @property
    def simulated(self) -> bool:
        return self.calls is None and self.prices is None and self.labels is None

    @property
    def reader(self) -> Reader:
        return self._reader

    def load(self, ledger: Ledger) -> None:
        reader, conventions = self._reader, self._reader.conventions(self.columns, "data.columns")
        calls, prices, published = self._sample() if self.simulated else self._files(conventions, ledger)
        conventions.columns.check_used(self.columns)
        calls, market = reader.in_market(calls.sort_values(["time", "id"], ignore_index=True), prices, ledger)
        _check_timezone_is_irrelevant(calls, market, conventions.timezone)
        if published is None:
            usable = reader.drop_split_moves(calls, market, "calls", ledger)
            usable = ledger.drop(usable, ~reader.has_history(usable, market), "calls", "no prices for the month before")
        else:
            usable = ledger.drop(calls, ~calls["id"].isin(published.index), "calls", "not in data.labels")
        if usable.empty:
            raise InputError("No call has prices for the month up to its day 0. Check the dates of calls and prices.")
        alignment = pd.DataFrame(columns=ALIGNMENT)
        if not self.simulated:
            usable, alignment = reader.with_contents(usable, self.accelerator, ledger)
        rows = reader.rows(usable, calls, market)
        if published is None:
            rows = from_prices(rows, market, self.window, ledger)
        else:
            rows = from_published(rows, published, market, ledger)
        rows = DateSplit(self.val_share, self.test_share, self.val_from, self.test_from, self.gaps)(rows, ledger)
        rows = _shuffled(rows, self.seed) if self.shuffle else rows
        self.inputs = {"calls": rows.assign(group=rows["id"], shuffled=self.shuffle), "alignment": alignment}
        days = market.sessions["date"].dt.strftime("%Y-%m-%d").iloc[calls["day"]].set_axis(calls.index)
        self._reader = replace(reader, earlier=days.groupby(calls["entity"]).agg(list).to_dict())

    def folds(self) -> Sequence[Fold]:
        rows = self.inputs["calls"]
        train, val, test = (rows[rows["split"] == split] for split in ("train", "val", "test"))
        return [Fold("0", train, val, test, predict=rows.iloc[:0])]

    def _sample(self) -> tuple[pd.DataFrame, pd.DataFrame, None]:
        return *sample.simulate(calendars.sessions(self.exchange, sample.FIRST_DAY, sample.LAST_DAY)), None

    def _files(
        self, conventions: Conventions, ledger: Ledger
    ) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame | None]:
        if self.calls is None or self.prices is None:
            raise InputError("Give both data.calls and data.prices, or neither for the built-in sample.")
        catalogue.fetch_all([self.calls, self.prices, self.labels], self.root)
        calls = find_calls(self.calls, "data.calls", conventions, ledger)
        sources = read_tables(self.prices, "data.prices", conventions.columns, ledger)
        prices = read_prices(sources, conventions, ledger, self.adjusted)
        if self.labels is None:
            return calls, prices, None
        published = read_published(read_tables(self.labels, "data.labels", conventions.columns, ledger), self.horizons)
        if len(absent := published.index.difference(calls["id"])):
            raise InputError(f"data.labels has calls that data.calls lacks: {listed(absent)}.")
        return calls, prices, published


def _check_timezone_is_irrelevant(calls: pd.DataFrame, market: Market, timezone: str) -> None:
    """Raise InputError if a call with no stated zone has a later day 0 in UTC, as its label would then precede it."""
    unzoned = calls[calls[TIME_IF_UTC].notna()] if TIME_IF_UTC in calls else calls.iloc[:0]
    if len(unzoned) and len(moved := unzoned[find_day_zero(unzoned[TIME_IF_UTC], market.sessions) > unzoned["day"]]):
        raise InputError(
            f"The times of data.calls state no time zone, and {listed(moved['id'], 3)} would fall on a later trading "
            f"day in UTC than in {timezone}. Set data.timezone={timezone} or data.timezone=UTC."
        )


def _shuffled(rows: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each call's words and voice go to another call of its split. Whatever gain is left did not come from them."""
    calls = rows.drop_duplicates("id").set_index("id")
    order = calls.sample(frac=1, random_state=seed).reset_index()
    other = order.groupby("split")["id"].transform(lambda ids: np.roll(ids.to_numpy(), 1)).set_axis(order["id"])
    return rows.assign(**{name: calls.loc[other[rows["id"]], name].array for name in ("call", "text")})
