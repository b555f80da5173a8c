"""Price files to one table of `entity`, `date` and adjusted `close`, with any `open` and `volume`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..errors import InputError
from ..ledger import Ledger
from . import crsp
from .columns import Columns, plain
from .conventions import Conventions
from .entities import IDENTIFIER_COLUMNS, read_identifiers, resolve_securities
from .price_adjustment import adjust_closes, is_adjusted_name
from .price_layouts import as_long
from .split_moves import remove_split_moves, report_large_moves
from .tables import Source
from .values import as_number, check_readable, is_blank, shared_decimal_mark

MAX_NEGATIVE_FRACTION = 0.05
# In order of preference.
ADJUSTMENT_ROLES = ("return", "multiplier", "divisor", "previous_close")
OPTIONAL_ROLES = (*ADJUSTMENT_ROLES, "delisting", "traded", "open", "volume")


def read_prices(
    sources: Sequence[Source], conventions: Conventions, ledger: Ledger, adjusted: bool = False
) -> pd.DataFrame:
    """Return the identifiers, `date`, adjusted `close` and `open`, `volume` and `split_ratio` of `sources`.

    `split_ratio` is 1.0 except where a close of unknown adjustment moved by a split ratio. There it is the number of
    new shares per old share, and earlier rows are restated by it. `adjusted` states that such moves are real.
    `conventions` describes the files' format, and `ledger` receives the notes and the counts of dropped rows.
    """
    prices = read_price_rows(sources, conventions, ledger, adjusted, OPTIONAL_ROLES)
    return prices.filter([*IDENTIFIER_COLUMNS, "date", "close", "open", "volume", "split_ratio"])


def read_price_rows(
    sources: Sequence[Source], conventions: Conventions, ledger: Ledger, adjusted: bool, roles: Sequence[str]
) -> pd.DataFrame:
    """Return the table of `read_prices`, plus the `price` as traded and the `cap`, reading the optional `roles`."""
    tables = [
        _read_file(part, conventions, ledger, roles)
        for source in sources
        for part in as_long(source, conventions.columns)
    ]
    prices = resolve_securities(pd.concat(tables, ignore_index=True), ledger)
    prices = ledger.drop(prices, prices[["entity", "date"]].isna().any(axis=1), "prices", "no ticker or date")
    prices = ledger.drop(prices, prices[["close", "gross_return"]].isna().all(axis=1), "prices", "no positive close")
    prices = ledger.drop(prices, prices.duplicated(["entity", "date", "close"]), "prices", "repeated row")
    prices = prices.sort_values(["entity", "date"], ignore_index=True)
    prices["close"] = crsp.fill_closes_from_returns(prices)
    prices = ledger.drop(prices, prices["close"].isna(), "prices", "no positive close").reset_index(drop=True)
    if prices.empty:
        raise InputError("data.prices: no row has a date and a positive close.")
    if len(duplicates := prices[prices.duplicated(["entity", "date"])]):
        entity, date = duplicates.iloc[0][["entity", "date"]]
        raise InputError(
            f"data.prices: {entity} has different closes for {date:%Y-%m-%d}. Give one close a day; if the file holds "
            "several tickers, name their column with data.columns.entity=NAME."
        )
    prices["close"] = adjust_closes(prices, ledger)
    prices["open"] *= prices["close"]
    prices = remove_split_moves(prices, prices["is_unverified"] & (not adjusted), ledger)
    report_large_moves(prices, ledger)
    return prices


def _find_columns(source: Source, columns: Columns, roles: Sequence[str]) -> dict[str, str]:
    """Return the column name of `close` and of each of `roles` that `source` has."""
    populated = source.rows.dropna(axis=1, how="all")
    names = {role: matches[0] for role in roles if (matches := columns.ranked(populated, role))}
    has_ciz_returns = plain(names.get("return")) in crsp.CIZ_RETURN_COLUMNS
    if not has_ciz_returns or columns.find(source.rows, "close", source.name):
        names["close"] = columns.require(source.rows, "close", source.name)
    # Any other file's returns may be in per cent, rounded, or computed from its unadjusted closes.
    if not has_ciz_returns and plain(names["close"]) not in crsp.PRICE_COLUMNS:
        names.pop("return", None)
    return names


def _read_file(source: Source, conventions: Conventions, ledger: Ledger, roles: Sequence[str]) -> pd.DataFrame:
    names = _find_columns(source, conventions.columns, roles)
    close_name = names.get("close") or names["return"]
    value_names = [names[role] for role in ("close", "return", "delisting") if role in names]
    is_empty = pd.concat([is_blank(source.rows[name]) for name in value_names], axis=1).all(axis=1)
    source = Source(source.name, ledger.drop(source.rows, is_empty, "prices", "no positive close"))
    numbers = _parse_numbers(source, names, conventions, ledger)

    is_crsp = plain(close_name) in (*crsp.PRICE_COLUMNS, *crsp.CIZ_RETURN_COLUMNS)
    is_named_adjusted = is_adjusted_name(close_name)
    # A column that the user prefers to the usual close may already include the file's factors.
    is_custom = bool(conventions.columns.given("close")) and names.get("traded", close_name) != close_name
    skip_adjustment = is_named_adjusted or (is_custom and not is_crsp)
    adjustment_role = None if skip_adjustment else next((role for role in ADJUSTMENT_ROLES if role in names), None)
    if is_named_adjusted:
        ledger.note(f"Prices are the adjusted closes in column {close_name!r}.")
    elif "close" not in names:
        ledger.note(f"Prices are compounded from the returns in column {close_name!r}.")
    elif adjustment_role:
        ledger.note(f"Prices are from column {close_name!r}, adjusted by column {names[adjustment_role]!r}.")
    else:
        ledger.note(f"Prices are from column {close_name!r}, taken as already adjusted for splits and dividends.")

    table = _select_adjustment(numbers, adjustment_role)
    is_unverified = table[["gross_return", "multiplier", "previous_close"]].isna().all(axis=1)
    delisting = crsp.convert_to_gross_returns(crsp.select_delisting_returns(numbers["delisting"], names.get("return")))
    # A delisting return follows the last trade, so it changes that day's close and not its open.
    delisting_factor = delisting.fillna(1.0)
    table["close"] *= delisting_factor
    table["gross_return"] = (table["gross_return"] * delisting_factor).fillna(delisting.where(table["close"].isna()))
    # An open is stored as a fraction of its close, so that it needs no separate adjustment.
    matches_close = "open" in names and is_adjusted_name(names["open"]) == skip_adjustment
    relative_open = numbers["open"] / numbers["close" if matches_close else "traded"] / delisting_factor
    return table.assign(
        **read_identifiers(source, conventions.columns),
        date=conventions.days(source, ledger),
        open=relative_open.where(relative_open.between(0, np.inf, "neither")),
        volume=numbers["volume"],
        price=numbers["traded"].fillna(numbers["close"]),
        cap=numbers["market_cap"].abs() * crsp.get_market_cap_unit(names.get("market_cap")),
        is_unverified=is_unverified & delisting.isna() & (not is_named_adjusted and adjustment_role != "divisor"),
    )


def _parse_numbers(source: Source, names: dict[str, str], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """Return a float column for every role. Roles that are not in `names` are missing."""
    rows, location = source.rows, f"{source.name}, column {names.get('close') or names['return']!r}"
    price_names = list({names[role] for role in ("close", "open", "previous_close") if role in names})
    decimal = conventions.decimal or shared_decimal_mark(rows[price_names], location)
    parsed = {name: as_number(rows[name], f"{source.name}, column {name!r}", decimal) for name in set(names.values())}
    numbers = pd.DataFrame({role: parsed[name] for role, name in names.items()})
    numbers = numbers.reindex(columns=["close", "market_cap", *OPTIONAL_ROLES])
    for role in ("open", "volume"):
        if role in names and (count := (numbers[role].isna() & ~is_blank(rows[names[role]])).sum()):
            ledger.note(f"{source.name}, column {names[role]!r}: {count:,} cells are not numbers and count as missing.")
    if "close" not in names:
        return numbers
    cells = rows[names["close"]]
    check_readable(cells[~is_blank(cells)], numbers["close"], location, "close", ledger)
    if plain(names["close"]) in crsp.PRICE_COLUMNS:
        numbers["close"] = numbers["close"].abs()
    elif (numbers["close"] < 0).mean() > MAX_NEGATIVE_FRACTION:
        raise InputError(
            f"{location} is often below zero, as returns are. Give prices, or name them with data.columns.close=NAME."
        )
    return numbers.assign(traded=numbers["traded"].abs())


def _select_adjustment(numbers: pd.DataFrame, role: str | None) -> pd.DataFrame:
    """Return the positive `close`, and the inputs of `adjust_closes` that the adjustment by `role` uses."""
    close = numbers["close"] / numbers["divisor"] if role == "divisor" else numbers["close"]
    table = pd.DataFrame(
        {
            "close": close.where(numbers["multiplier"] > 0) if role == "multiplier" else close,
            "gross_return": crsp.convert_to_gross_returns(numbers["return"]) if role == "return" else np.nan,
            "multiplier": numbers["multiplier"] if role == "multiplier" else np.nan,
            "previous_close": numbers["previous_close"] if role in ("multiplier", "previous_close") else np.nan,
        }
    )
    return table.where((table > 0) & np.isfinite(table))
