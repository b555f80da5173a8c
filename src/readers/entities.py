"""The entity of each row: reading identifiers, grouping rows by permanent identifier, and matching spellings."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import pandas as pd
import regex

from ..errors import InputError, listed
from ..ledger import Ledger
from .columns import Columns
from .identifiers import (
    MATCHED_TYPES,
    PERMANENT_TYPES,
    find_identifier_columns,
    is_named_entity,
    read_identifier_column,
    split_identifier_lists,
)
from .tables import Source
from .values import as_code

# A row with no value in any of MATCHED_TYPES has an `entity` of unknown type, such as a file name.
IDENTIFIER_COLUMNS = ["entity", *MATCHED_TYPES, "issue"]
FIRM_KEY_TYPES = ("gvkey", "permno", "cik")
# Overlapping exports of one security can differ by rounding.
RETURN_TOLERANCE = 1e-3
# A file with no ticker column gives its name as the ticker, but names like these are none.
GENERIC_NAME = regex.compile("NEWS|PRICE|HEADLINE|STORIES|QUOTE|DATA|HIST|NOTICIA|PRECIO|新闻|行情|股价")
# What vendors and users add to a ticker in a file's name: AAPL Historical Data, aapl_us_d, 600519_news.
TRIMMINGS = regex.compile(
    r"(?<![A-Z\d])(?:NEWS|PRICES?|HEADLINES?|STORIES|QUOTES?|DATA|HIST(?:ORY|ORICAL)?|STOCK|DAILY|NOTICIAS|PRECIOS"
    r"|TWEETS|DATOS|HISTÓRICOS|US_D)(?![A-Z\d])|新闻|行情|股价|历史数据|\(\d\)"
)
MARKETS = {"SH": "SH", "SS": "SH", "XSHG": "SH", "SZ": "SZ", "XSHE": "SZ", "BJ": "BJ", "HK": "HK", "US": "US"}
_MARKET = "|".join(MARKETS)
IDENTIFIER = regex.compile(
    rf"\$?(?:(?:NYSE|NASDAQ|AMEX): ?)?(?:(?P<market>{_MARKET})\.?(?=\d+$))?(?P<code>.*?)"
    rf"(?:\.(?P<market>{_MARKET})| (?P<market>{_MARKET}) EQUITY)?",
    regex.S,
)


def read_entities(source: Source, columns: Columns) -> pd.Series:
    """Return the name to display for each row of `source`: its ticker, else another identifier.

    With no identifier column it is the file name, or the directory name for a file such as news.csv.
    """
    return read_identifiers(source, columns, prefer_ticker=True)["entity"]


def read_identifiers(source: Source, columns: Columns, prefer_ticker: bool = False) -> dict[str, pd.Series]:
    """Return the `IDENTIFIER_COLUMNS` that `source` has. Permanent identifiers have no leading zeros.

    `entity` is the column named in `columns`, else the GVKEY or PERMNO (unless `prefer_ticker`), else the ticker,
    else any other identifier.
    """
    headers = find_identifier_columns(source, columns)
    if "entity" not in headers:
        return {"entity": pd.Series(_get_file_entity(source), index=source.rows.index, dtype="str")}
    entity_header = headers["entity"]
    types = [name for name in IDENTIFIER_COLUMNS[1:] if name in headers]
    precedence = ["entity", *PERMANENT_TYPES]
    if not is_named_entity(entity_header, columns):
        precedence = precedence if prefer_ticker else ["permno", "gvkey", "entity", "cik"]
    elif entity_header != headers.get("ticker"):
        # The user chose the key, so no other identifier overrides it.
        is_permanent = entity_header in map(headers.get, PERMANENT_TYPES)
        types = [name for name in types if headers[name] == entity_header or (is_permanent and name == "ticker")]
    cells = {
        header: read_identifier_column(source.rows, header, headers).str.upper().str.removesuffix(".")
        for header in {entity_header, *(headers[name] for name in types)}
    }
    entity, *fallbacks = (cells[headers[name]] for name in precedence if name in ("entity", *types))
    for fallback in fallbacks:
        entity = entity.fillna(fallback)
    identifiers = {name: cells[headers[name]] for name in types if cells[headers[name]].notna().any()}
    identifiers |= {name: identifiers[name].str.lstrip("0") for name in PERMANENT_TYPES if name in identifiers}
    return {"entity": entity, **identifiers}


def require_entity_column(source: Source, columns: Columns) -> None:
    """Raise InputError if `source` has no identifier column."""
    if "entity" not in find_identifier_columns(source, columns):
        columns.require(source.rows, "entity", source.name)


def _get_file_entity(source: Source) -> str:
    stem, directory = source.stem.upper(), Path(source.name).parent.name.upper()
    is_generic = GENERIC_NAME.search(stem) and regex.fullmatch(r"(?:(?:19|20)\d\d)?", _trim_file_name(stem))
    return directory if directory and is_generic else stem


def resolve_securities(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """Return the dated `rows` of all price files with one `entity` per security.

    Raises InputError if one entity has different values of `return` on one date.
    """
    rows = resolve_entities(rows, rows["date"], PERMANENT_TYPES, "prices", ledger)
    if "return" in rows and "permno" not in rows:
        repeats = rows[rows.duplicated(["entity", "date"], keep=False)].groupby(["entity", "date"])["return"]
        if len(conflicts := (spreads := repeats.max() - repeats.min()).index[spreads > RETURN_TOLERANCE]):
            entity, date = conflicts[0]
            raise InputError(
                f"data.prices: {entity} has different returns for {date:%Y-%m-%d}. If the rows are of several "
                "securities, name the column that distinguishes them with data.columns.entity=NAME."
            )
    return rows


def resolve_entities(
    rows: pd.DataFrame, dates: pd.Series, key_types: Sequence[str], role: str, ledger: Ledger
) -> pd.DataFrame:
    """Return `rows` with one `entity` per permanent identifier, whatever happens to the ticker.

    `key_types` are the permanent identifier types in order of precedence. A GVKEY or CIK that is not the first of
    them and has several tickers on one of `dates` denotes several entities. `role` names the input in `ledger`.
    """
    if not (types := [name for name in key_types if name in rows]):
        return rows
    keys = f"{types[0]}:" + rows[types[0]]
    for name in [*types[1:], *rows.columns.intersection(["ticker"])]:
        if keys.isna().any():
            owners = keys.groupby(rows[name]).agg(["first", "nunique"])
            keys = keys.fillna(rows[name].map(owners["first"].where(owners["nunique"] == 1)))
            keys = keys.fillna(f"{name}:" + rows[name])
    keys = keys.fillna("entity:" + rows["entity"])
    is_shareable = ~keys.str.startswith((f"{key_types[0]}:", "permno:"))
    if is_shareable.any() and (name := next((name for name in ("issue", "ticker") if name in rows), None)):
        is_shared = is_shareable & (rows[name].groupby([keys, dates]).transform("nunique") > 1)
        keys = keys.mask(keys.isin(keys[is_shared].unique()), keys + ":" + rows[name].fillna(""))
    if "ticker" in rows:
        ledger.note(f"Rows of data.{role} are grouped by {types[0].upper()}, which takes precedence over the ticker.")
    return rows.assign(entity=keys.map(name_groups(keys, rows["entity"], dates)).astype("str"))


def name_groups(keys: pd.Series, labels: pd.Series, dates: pd.Series) -> pd.Series:
    """Return a unique name for each of `keys`: its last of `labels` by `dates`, plus the key if that is shared."""
    table = pd.DataFrame({"key": keys, "label": labels, "date": dates}).sort_values("date", kind="stable")
    names = table.groupby("key")["label"].last()
    suffixes = names.index.to_series().str.replace(r"^.*:", "", regex=True)
    names = names.fillna(suffixes)
    suffixed = names.mask(names.duplicated(keep=False) & (names != suffixes), names + " (" + suffixes + ")")
    return suffixed.mask(suffixed.duplicated(keep=False), names + " (" + names.index + ")")


def _trim_file_name(name: str) -> str:
    return TRIMMINGS.sub("", name).strip(" _-.")


def extract_ticker(name: str) -> str:
    """Return the file name `name` without words such as PRICES, or unchanged if nothing else remains."""
    return _trim_file_name(name) or name


def check_no_hidden_entities(sources: Iterable[Source], columns: Columns, known: Collection[str]) -> None:
    """Raise InputError if a source has no identifier column, but another column holds tickers that are in `known`."""
    for source in sources:
        if "entity" not in find_identifier_columns(source, columns):
            for name, cells in source.rows.items():
                values = set(as_code(cells).str.upper().dropna())
                # In a file that is named after its ticker, a list column holds related tickers.
                if GENERIC_NAME.search(extract_ticker(_get_file_entity(source))):
                    values.update(*split_identifier_lists(cells))
                if len(values) > 1 and values.intersection(known):
                    raise InputError(
                        f"{source.name}: the column {name!r} seems to hold tickers. Say so with "
                        f"data.columns.entity={name}, or remove it if every row is about one firm."
                    )


def parse_ticker(entity: str) -> tuple[str, str | None]:
    """Return the normalized code of `entity` and its market, if it states one."""
    match = IDENTIFIER.fullmatch(extract_ticker(entity))
    assert match, "the pattern takes any text as a code"
    code = match["code"].replace(".", "-").replace("/", "-")
    # Spreadsheets strip the leading zeros of numeric codes.
    return (code.lstrip("0") if code.isdigit() else code), MARKETS.get(match["market"] or "")


def is_compatible_market(first: str | None, second: str | None) -> bool:
    """Return whether one code on the markets `first` and `second` can be one security. An empty market matches any."""
    return not first or not second or first == second


def match_entities(names: Iterable[str], known: Iterable[str]) -> dict[str, str]:
    """Return each of `names` as `known` spells it: 600519 is 600519.SH, but 000001.SZ is not 000001.SH."""
    by_code = defaultdict(list)
    for entity in known:
        code, market = parse_ticker(entity)
        by_code[code].append((entity, market))
    matched = {}
    for name in names:
        code, market = parse_ticker(name)
        fits = [entity for entity, other in by_code[code] if is_compatible_market(market, other)]
        if len(fits) > 1 and name not in fits:
            raise InputError(f"The ticker {name} could be any of {listed(fits)}. Write it with its market in the news.")
        matched[name] = fits[0] if len(fits) == 1 else name
    return matched
