"""How one user's files are written."""

import zoneinfo
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field

from ..errors import InputError, did_you_mean
from ..ledger import Ledger
from .calendars import exchange_timezone
from .columns import Columns
from .dates import DateOrder, Stamps, read_stamps
from .placeholder_times import WRITTEN_TIME
from .publication_times import read_publication_times
from .tables import Source
from .values import check_readable, distinct_cells

DecimalMark = Literal["point", "comma"]
Language = Annotated[str, Field(pattern="^[a-z]{2,3}$")]


@dataclass(frozen=True)
class Conventions:
    columns: Columns
    timezone: str
    date_order: DateOrder | None = None
    decimal: str | None = None
    exchange_zone: str = "UTC"
    # True if the user gave no `timezone`, so that it is the exchange's.
    timezone_is_default: bool = False
    epoch_timezone: str | None = None
    # True if the clock times are known to be real, even where all rows have the same one.
    exact_clock_times: bool = False

    def for_usual_names(self) -> Conventions:
        """For a table of our own making, to which the user's column names do not apply."""
        return replace(self, columns=Columns())

    def days(self, source: Source, ledger: Ledger) -> pd.Series:
        """The calendar day as written, whatever time or zone comes with it."""
        find, require = self.columns.find, self.columns.require
        rows = source.rows
        name = find(rows, "date", source.name) or find(rows, "time", source.name) or require(rows, "date", source.name)
        return self.stamps(rows[name], source.name, name, ledger).wall.dt.normalize()

    def read_times(self, source: Source, ledger: Ledger, required: bool) -> dict[str, pd.Series]:
        """Return the `time` at which each row of `source` was known, and `time_if_utc` if its zone is a guess."""
        times = read_publication_times(source, self, ledger, required)
        return {name: values for name, values in times.items() if name != WRITTEN_TIME}

    def known_at(self, source: Source, ledger: Ledger, required: bool) -> pd.Series:
        """Return the `time` of `read_times`."""
        return self.read_times(source, ledger, required)["time"]

    def stamps(self, cells: pd.Series, source: str, name: str, ledger: Ledger, rows: pd.Series | None = None) -> Stamps:
        where = f"{source}, column {name!r}"
        distinct, which = distinct_cells(cells)
        once = read_stamps(distinct, where, self.date_order)
        stamps = Stamps(
            *(values.iloc[which].set_axis(cells.index) for values in (once.wall, once.offset, once.is_epoch))
        )
        check_readable(cells, stamps.wall, where, "date", ledger, rows)
        return stamps


def conventions_for(
    columns: Mapping[str, Any],
    exchange: str | None,
    timezone: str | None,
    date_order: DateOrder | None,
    decimal: DecimalMark | None,
    option: str = "data.columns",
    epoch_timezone: str | None = None,
) -> Conventions:
    """From a datamodule's options."""
    for name, zone in (("timezone", timezone), ("epoch_timezone", epoch_timezone)):
        if zone is not None and zone not in (zones := zoneinfo.available_timezones()):
            raise InputError(
                f"data.{name}={zone} is not a time zone, as UTC and Asia/Shanghai are.{did_you_mean(zone, zones)}"
            )
    home = exchange_timezone(exchange) if exchange else "UTC"
    mark = {"point": ".", "comma": ",", None: None}[decimal]
    return Conventions(
        Columns(columns, option), timezone or home, date_order, mark, home, timezone is None, epoch_timezone
    )
