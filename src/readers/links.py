"""Joining the rows of one table to the entities of another, by identifier type and date."""

from collections.abc import Collection, Iterable, Iterator

import pandas as pd
import regex

from ..errors import InputError, listed
from ..ledger import Ledger
from .entities import GENERIC_NAME, IDENTIFIER_COLUMNS, TRIMMINGS, extract_ticker, match_entities, name_groups
from .identifiers import MATCHED_TYPES, PERMANENT_TYPES

UNTYPED = "untyped"
TYPE_LABELS = {"permno": "PERMNO", "cik": "CIK"}
# A word of a file name that could be a ticker: up to five letters, or a numeric code that is no year or month.
TICKER_WORD = regex.compile(r"(?<![\p{L}\d])(?:[A-Z]{1,5}|(?!(?:19|20)\d\d(?:\d\d)?(?!\d))\d{4,6})(?![\p{L}\d])")
COMMON_WORD = regex.compile(
    "MY|OUR|OWN|THE|AND|OF|TO|DE|ALL|FULL|RAW|NEW|OLD|CLEAN|FINAL|COPY|TEST|TRAIN|INPUT|CLOSE|ADJ|SHARE|TEXT|OHLCV?"
    "|EOD|CSV|YAHOO|CRSP|WRDS|STOOQ|WIND"
)


def check_shared_types(row_types: Collection[str], target_types: Collection[str], names: tuple[str, str]) -> None:
    """Raise InputError if `row_types` and `target_types` cannot match. `names` are the two inputs, for the message."""
    if row_types and target_types and UNTYPED not in {*row_types, *target_types} and not {*row_types} & {*target_types}:
        left, right = (
            " or ".join(TYPE_LABELS.get(name, name) for name in types) for types in (row_types, target_types)
        )
        raise InputError(
            f"The files share no identifier: the {names[0]} are identified by {left} and the {names[1]} by {right}. "
            "Identifiers of different types never match. Add a column of one type to the other file, or name an "
            "existing one with data.columns.entity=NAME."
        )


def link_entities(rows: pd.DataFrame, targets: pd.DataFrame, names: tuple[str, str], ledger: Ledger) -> pd.DataFrame:
    """Return the matches of `rows` in `targets`, indexed like `rows`: the target `entity` and the matching `type`.

    Both tables have `IDENTIFIER_COLUMNS` and a `date`. A permanent identifier takes precedence over a ticker. Of the
    entities that have used an identifier, a row matches the one that did so nearest to its date; in a tie it matches
    each, the earliest listed first. `names` are the two inputs, for messages.
    """
    row_keys, target_keys = _get_keys(rows), _get_keys(targets)
    check_shared_types(row_keys.keys(), target_keys.keys(), names)
    parts: list[pd.DataFrame] = []
    compared_types: list[str] = []
    for row_type, target_type in _pair_types(row_keys.keys(), target_keys.keys()):
        periods = _find_periods(target_keys[target_type], targets)
        values = row_keys[row_type].dropna()
        values = values.map(match_entities(values.unique(), periods["value"].unique())).astype("str")
        pairs = pd.DataFrame({"value": values, "date": rows["date"][values.index]})
        pairs = pairs.rename_axis("row").reset_index().merge(periods, on="value")
        for name in compared_types:
            # Both sides have this permanent identifier, so its comparison is final.
            has_identifier = pairs["entity"].isin(targets.loc[target_keys[name].notna(), "entity"].unique())
            pairs = pairs[~(has_identifier & row_keys[name].notna()[pairs["row"]].to_numpy())]
        for part in parts:
            pairs = pairs[~pairs["row"].isin(part["row"])]
        parts.append(pairs.assign(type=target_type))
        if row_type == target_type and row_type in PERMANENT_TYPES:
            compared_types.append(row_type)
            if len(pairs):
                ledger.note(f"{names[0].capitalize()} and {names[1]} were joined on {row_type}.")
    if not parts:
        return pd.DataFrame(columns=["entity", "type"], index=rows.index[:0], dtype="str")
    pairs = pd.concat(parts, ignore_index=True)
    gaps = pd.concat([pairs["start"] - pairs["date"], pairs["date"] - pairs["end"]], axis=1)
    distance = gaps.max(axis=1).dt.days.clip(lower=0).fillna(0)
    if "ticker" in row_keys and "ticker" in target_keys and compared_types:
        # Among the share classes of one firm, the ticker breaks the tie.
        used = pd.MultiIndex.from_frame(targets[["ticker", "entity"]].drop_duplicates())
        distance += 0.5 * ~pd.MultiIndex.from_arrays([rows["ticker"][pairs["row"]], pairs["entity"]]).isin(used)
    pairs = pairs[distance == distance.groupby(pairs["row"]).transform("min")].sort_values(["row", "start", "entity"])
    return pairs.drop_duplicates(["row", "entity"]).set_index("row").rename_axis(None)[["entity", "type"]]


def link_unique_entities(
    rows: pd.DataFrame, targets: pd.DataFrame, names: tuple[str, str], ledger: Ledger
) -> pd.Series:
    """Return one entity of `targets` for each of `rows`, or NaN. The parameters are those of `link_entities`.

    A firm with several share classes gets the earliest listed. A ticker that denotes several entities gets none.
    """
    links = link_entities(rows, targets, names, ledger)
    is_tied = links.index.duplicated(keep=False)
    is_ambiguous = is_tied & ~links["type"].isin(PERMANENT_TYPES).to_numpy()
    if is_ambiguous.any():
        ambiguous = links[is_ambiguous]
        tickers = rows.get("ticker", rows["entity"])[ambiguous.index].unique()
        message = (
            f"In the {names[1]}, {listed(tickers)} denotes several entities on the same date "
            f"({listed(ambiguous['entity'].unique())}). Add a PERMNO, GVKEY or CIK column to the {names[0]}, or keep "
            f"one of them in the {names[1]}."
        )
        if is_ambiguous.all():
            raise InputError(message)
        ledger.note(message)
        ledger.count(names[0], f"ambiguous ticker, so not joined to the {names[1]}", ambiguous.index.nunique())
    if (is_tied & ~is_ambiguous).any():
        firms = rows["entity"][links.index[is_tied & ~is_ambiguous]].unique()
        ledger.note(f"Firms with several matches in the {names[1]} were joined to the earliest: {listed(firms)}.")
    return links.loc[~is_ambiguous & ~links.index.duplicated(), "entity"].reindex(rows.index)


def _get_keys(table: pd.DataFrame) -> dict[str, pd.Series]:
    """Return the identifiers of `table` by type. UNTYPED has the `entity` of rows that have no other."""
    keys = {name: table[name] for name in MATCHED_TYPES if name in table}
    keys[UNTYPED] = table["entity"].where(table[list(keys)].isna().all(axis=1))
    return {name: values for name, values in keys.items() if values.notna().any()}


def _pair_types(row_types: Collection[str], target_types: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the pairs of types that may match, in order of precedence."""

    def select_untyped_matches(types: Iterable[str]) -> list[str]:
        # Beside two permanent identifiers, an untyped number could be either, so it matches neither.
        is_unambiguous = len(set(types).intersection(PERMANENT_TYPES)) == 1
        return [name for name in reversed(MATCHED_TYPES) if name in types and (name == "ticker" or is_unambiguous)]

    yield from ((name, name) for name in row_types if name in target_types)
    if UNTYPED in row_types:
        yield from ((UNTYPED, name) for name in select_untyped_matches(target_types))
    if UNTYPED in target_types:
        yield from ((name, UNTYPED) for name in select_untyped_matches(row_types))


def _find_periods(values: pd.Series, targets: pd.DataFrame) -> pd.DataFrame:
    """Return the `start` and `end` of each uninterrupted period in which an `entity` has one `value`."""
    table = targets[["entity", "date"]].assign(value=values).dropna(subset=["entity", "value"])
    table = table.sort_values(["entity", "date"])
    keys = table[["entity", "value"]]
    periods = table.groupby((keys != keys.shift()).any(axis=1).cumsum())
    return periods.agg(entity=("entity", "first"), value=("value", "first"), start=("date", "min"), end=("date", "max"))


def name_securities(rows: pd.DataFrame, prices: pd.DataFrame) -> pd.DataFrame:
    """Return `prices` with each `entity` named by its latest ticker, unless `rows` have only permanent identifiers."""
    if "ticker" not in prices:
        tickers = {name: extract_ticker(name) for name in prices["entity"].unique()}
        # Two files of one ticker keep their names, so that the matching reports them as ambiguous.
        is_unique = len(set(tickers.values())) == len(tickers)
        return prices.assign(entity=prices["entity"].map(tickers).astype("str")) if is_unique else prices
    if prices.columns.intersection(PERMANENT_TYPES).empty or not _get_keys(rows).keys() & {"ticker", UNTYPED}:
        return prices
    names = name_groups(prices["entity"], prices["ticker"], prices["date"])
    return prices.assign(entity=prices["entity"].map(names).astype("str"))


def pair_single_series(
    rows: pd.DataFrame, prices: pd.DataFrame, role: str, ledger: Ledger
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return `rows` and `prices` under one `entity` if each has one series and they do not name different tickers.

    One of them must be identified only by a file name such as prices.csv. `role` is the name of `rows` in `ledger`.
    """
    if not rows["entity"].nunique() == prices["entity"].nunique() == 1:
        return rows, prices
    names = [table.get("ticker", table["entity"]).fillna(table["entity"]).iloc[-1] for table in (rows, prices)]
    is_file_name = [
        _get_keys(table).keys() == {UNTYPED} and bool(GENERIC_NAME.search(name))
        for table, name in zip((rows, prices), names, strict=True)
    ]
    row_words, price_words = (
        [word for word in TICKER_WORD.findall(TRIMMINGS.sub(" ", name)) if not COMMON_WORD.fullmatch(word)]
        if is_file
        else [name]
        for name, is_file in zip(names, is_file_name, strict=True)
    )
    shared = [word for word in match_entities(row_words, price_words).values() if word in price_words]
    if not any(is_file_name) or (row_words and price_words and not shared):
        return rows, prices
    ledger.note(f"The one series of {role} ({names[0]}) was paired with the one price series ({names[1]}).")
    entity = (shared or price_words or row_words or names[1:])[0]
    rows, prices = (
        table.drop(columns=IDENTIFIER_COLUMNS[1:], errors="ignore").assign(entity=entity) for table in (rows, prices)
    )
    return rows, prices
