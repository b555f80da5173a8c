"""Daily or monthly prices or returns, to one row for each firm and month."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..ledger import Ledger
from . import crsp
from .columns import Columns, plain
from .conventions import Conventions
from .entities import IDENTIFIER_COLUMNS, read_identifiers, resolve_securities
from .periods import read_spans
from .price_adjustment import is_adjusted_name
from .prices import OPTIONAL_ROLES, read_price_rows
from .split_moves import remove_split_moves
from .tables import Source
from .values import as_number, is_blank

# A last month of daily rows is incomplete if it ends at least this many days early.
MIN_MISSING_DAYS = 5
MAX_FRACTION_BELOW_TOTAL_LOSS = 0.01
# A return this near to the move of its file's close may have been computed from that close.
RETURN_ROUNDING_TOLERANCE = 0.005


def read_monthly(
    sources: Sequence[Source], conventions: Conventions, ledger: Ledger, adjusted: bool = False
) -> pd.DataFrame:
    """Return the identifiers, `month`, total-return `level`, `price` as traded, `cap` and `split_ratio` of `sources`.

    The parameters are those of `read_prices`. `split_ratio` is the product of the month's ratios.
    """
    return_columns = [_find_return_column(source, conventions.columns) for source in sources]
    tables = [
        _read_return_file(source, name, conventions, ledger)
        for source, name in zip(sources, return_columns, strict=True)
        if name
    ]
    if tables:
        tables = [_normalize_returns(pd.concat(tables, ignore_index=True), ledger)]
    if price_sources := [source for source, name in zip(sources, return_columns, strict=True) if not name]:
        rows = read_price_rows(price_sources, conventions, ledger, adjusted, (*OPTIONAL_ROLES, "market_cap"))
        rows = rows.rename(columns={"close": "level"}).assign(is_delisted=False)
        if tables:
            returns = rows.groupby("entity")["level"].pct_change()
            tables.append(rows.assign(**{"return": returns}, is_unverified=False))
    if tables:
        rows = _compound_returns(pd.concat(tables, ignore_index=True), ledger, adjusted)
    rows = _drop_incomplete_month(rows.assign(month=rows["date"].dt.to_period("M")), ledger)
    identifiers = rows.columns.intersection(IDENTIFIER_COLUMNS).drop("entity")
    aggregations = dict.fromkeys([*identifiers, "level", "price", "cap"], "last") | {"split_ratio": "prod"}
    return rows.groupby(["entity", "month"], as_index=False).agg(aggregations)


def _find_return_column(source: Source, columns: Columns) -> str | None:
    """An adjusted close is preferred to returns, unless the user named their column."""
    close = columns.find(source.rows, "close", source.name)
    name = columns.find(source.rows, "return", source.name)
    if close and is_adjusted_name(close) and not columns.given("return"):
        return None
    return name if name and not is_blank(source.rows[name]).all() else None


def _read_return_file(source: Source, return_name: str, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    rows, columns = source.rows, conventions.columns
    ledger.note(f"Returns are from column {return_name!r}.")
    names = {role: columns.find(rows, role, source.name) for role in ("traded", "market_cap", "delisting")}
    if (close := columns.find(rows, "close", source.name)) and not is_adjusted_name(close):
        names["traded"] = names["traded"] or close
    # CRSP has letters in place of missing returns, so unreadable cells are not an error.
    numbers = pd.DataFrame(
        {
            role: as_number(rows[name], f"{source.name}, column {name!r}", conventions.decimal) if name else np.nan
            for role, name in (names | {"return": return_name}).items()
        }
    )
    is_verified = (
        plain(return_name) in ("totalreturn", *crsp.CIZ_RETURN_COLUMNS) or plain(names["traded"]) in crsp.PRICE_COLUMNS
    )
    delisting = crsp.select_delisting_returns(numbers["delisting"], return_name)
    date_name = next(filter(None, (columns.find(rows, role, source.name) for role in ("date", "month", "time"))), None)
    spans = read_spans(rows[date_name or columns.require(rows, "date", source.name)], source.name, conventions, ledger)
    price_and_cap = numbers[["traded", "market_cap"]].abs().replace(0, np.nan)
    return pd.DataFrame(
        {
            **read_identifiers(source, columns),
            "date": spans["start"],
            "return": numbers["return"],
            "delisting": delisting,
            "price": price_and_cap["traded"],
            "cap": price_and_cap["market_cap"] * crsp.get_market_cap_unit(names["market_cap"]),
            "split_ratio": 1.0,
            "is_delisted": delisting.notna() | (numbers["traded"] == 0),
            "is_unverified": not is_verified,
        }
    )


def _normalize_returns(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Return `rows` with each `return` as a fraction that includes the `delisting` return."""
    returns = rows["return"].mask(rows["return"].isin(crsp.MISSING_RETURN_CODES))
    if (returns < -1).mean() > MAX_FRACTION_BELOW_TOTAL_LOSS:
        ledger.note("Returns go below -1, so they were read as per cent.")
        returns /= 100
    return rows.assign(**{"return": ((1 + returns.fillna(0)) * (1 + rows["delisting"]) - 1).fillna(returns)})


def _compound_returns(rows: pd.DataFrame, ledger: Ledger, adjusted: bool) -> pd.DataFrame:
    rows = resolve_securities(rows, ledger)
    rows = ledger.drop(rows, rows[["entity", "date"]].isna().any(axis=1), "prices", "no ticker or date")
    if rows["return"].isna().all():
        raise InputError("data.prices: no row has a date and a return.")
    rows = rows.sort_values(["entity", "date"])
    rows = ledger.drop(rows, rows.duplicated(["entity", "date"]), "prices", "repeated firm and date")
    # A first row with no return still gives the starting level.
    rows = ledger.drop(rows, rows["return"].isna() & rows["entity"].duplicated(), "prices", "no return")
    growth = (1 + rows["return"].fillna(0)).clip(lower=crsp.MIN_GROSS_RETURN)
    # Returns that were computed from an unadjusted close contain its splits.
    follows_close = (rows.groupby("entity")["price"].pct_change() - rows["return"]).abs() < RETURN_ROUNDING_TOLERANCE
    levels = rows.assign(close=growth.groupby(rows["entity"]).cumprod(), open=np.nan, volume=np.nan)
    levels = remove_split_moves(levels, rows["is_unverified"] & follows_close & (not adjusted), ledger)
    return rows.assign(level=levels["close"], split_ratio=rows["split_ratio"] * levels["split_ratio"])


def _drop_incomplete_month(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Drop the last month of daily `rows` if it ends early for a reason other than a delisting."""
    last_date = rows["date"].max()
    if last_date.days_in_month - last_date.day < MIN_MISSING_DAYS or not rows.duplicated(["entity", "month"]).any():
        return rows
    is_last_month = rows["month"] == last_date.to_period("M")
    if rows[is_last_month].groupby("entity")["is_delisted"].last().all():
        return rows
    return ledger.drop(rows, is_last_month, "prices", "in a last month that is not over")
