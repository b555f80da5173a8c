"""Identifier types: their column headers, missing-value tokens and list notations."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import regex

from .columns import Columns, plain
from .tables import Source
from .values import as_code, distinct_cells

# Headers by identifier type, normalized by `plain`, in order of precedence. I/B/E/S has the exchange ticker in OFTIC
# and a vendor code in TICKER. Compustat's `iid` distinguishes the issues of one GVKEY.
IDENTIFIER_HEADERS = {
    identifier_type: tuple(headers.split())
    for identifier_type, headers in {
        "permno": "permno lpermno",
        "gvkey": "gvkey",
        "cik": "cik ciknumber cikcode centralindexkey",
        "ticker": "oftic ticker symbol tickersymbol tickers symbols tscode scode stockcode stkcd 股票代码 证券代码 "
        "代码 tic ric stocksymbol stockticker tradingsymbol simbolo nemotecnico",
        "issue": "iid",
        "name": "corporation companyname company conm comnam name bankname bank empresa 公司 razonsocial",
    }.items()
}
PERMANENT_TYPES = ("permno", "gvkey", "cik")
MATCHED_TYPES = (*PERMANENT_TYPES, "ticker")

# NA, NAN, NAT and TRUE are listed tickers, so only the spellings that programs use for a missing value are included.
MISSING_TOKEN = regex.compile(
    r"(?i:#.*[!?]|#n/?a.*|n[/.]a\.?|<na>|null|missing|unknown|undefined|\(blank\)|not (?:available|found)|\\n)"
    r"|none|None|nan|NaN|NaT|0+|-\d+|[\W_]*"
)
# These may be tickers or missing values, so the other columns decide.
AMBIGUOUS_TOKENS = ("NA", "NONE")
DIGIT_GROUPS = r"\d{1,3}(?:[,.\s\xa0]\d{3})+"
LIST_SEPARATOR = regex.compile(r"\s*[,;|，；、]\s*|\s+(?=\$)")
BRACKETED_LIST = regex.compile(r"[\[{](.*)[\]}]|c?\((['\"].*)\)", regex.S)
TICKER_PATTERN = regex.compile(r"\$?(?:[A-Z]+:)?[A-Z\d]{1,8}(?:[./-][A-Z\d]{1,6})?")
LEGAL_SUFFIX = regex.compile(
    r"(?i)\b(?:inc|incorporated|corp|corporation|ltd|limited|llc|plc|(?:l\.p|s\.a|n\.v|co)\.)\W*$"
)


def get_identifier_type(header: str) -> str | None:
    """Return the identifier type that `header` denotes, or None for a generic header such as `firm` or `code`."""
    return next((name for name, headers in IDENTIFIER_HEADERS.items() if plain(header) in headers), None)


def find_identifier_columns(source: Source, columns: Columns) -> dict[str, str]:
    """Return the header of each identifier type in `source`, and under `entity` the header to display rows by.

    The `entity` header is the one named in `columns`, else the ticker, else a permanent identifier, else any other.
    """
    rows = source.rows
    entity_header = columns.find(rows, "entity", source.name)
    reserved = {plain(name) for role in columns.named.keys() - {"entity", "about"} for name in columns.given(role)}
    available = {plain(name): str(name) for name in rows.columns[::-1] if plain(name) not in reserved}
    headers: dict[str, str] = {}
    for identifier_type, names in IDENTIFIER_HEADERS.items():
        matches = (available[name] for name in names if name in available)
        if header := next((name for name in matches if rows.empty or rows[name].notna().any()), None):
            headers[identifier_type] = header
    for identifier_type, role in (("cik", "cik"), ("name", "company")):
        if columns.given(role) and (header := columns.find(rows, role, source.name)):
            headers[identifier_type] = header
    if entity_header and is_named_entity(entity_header, columns):
        if named_type := get_identifier_type(entity_header):
            headers[named_type] = entity_header
    else:
        entity_header = next((headers[name] for name in ("ticker", *PERMANENT_TYPES) if name in headers), entity_header)
    return headers | ({"entity": entity_header} if entity_header else {})


def is_named_entity(header: str, columns: Columns) -> bool:
    """Return whether the user named `header` as the entity column."""
    return plain(header) in map(plain, columns.given("entity"))


def read_identifier_column(rows: pd.DataFrame, header: str, headers: Mapping[str, str]) -> pd.Series:
    """Return column `header` of `rows` as text, with missing-value tokens masked.

    `headers` is the result of `find_identifier_columns`.
    """
    cells = rows[header].astype("str") if rows[header].dtype == object else rows[header]
    distinct, indices = distinct_cells(cells)
    codes = as_code(distinct)
    # A spreadsheet groups the digits of a CIK like those of any number.
    codes = codes.mask(codes.str.fullmatch(DIGIT_GROUPS), codes.str.replace(r"\D", "", regex=True))
    is_missing = codes.map(MISSING_TOKEN.fullmatch, na_action="ignore").notna()
    if any(headers.get(name) == header for name in PERMANENT_TYPES):
        codes = codes.str.replace(r"(?i)^CIK\W*(\d)", r"\1", regex=True)
        is_number = codes.str.fullmatch(r"\d+")
        is_missing |= (~is_number & is_number.any()) | codes.isin(AMBIGUOUS_TOKENS)
    elif codes.nunique() > 1:
        for token in AMBIGUOUS_TOKENS:
            if (codes == token).any() and _is_missing_token(token, rows, header, headers):
                is_missing |= codes == token
    return codes.mask(is_missing).iloc[indices].set_axis(rows.index)


def _is_missing_token(token: str, rows: pd.DataFrame, header: str, headers: Mapping[str, str]) -> bool:
    """Return whether `token` in column `header` is missing: it denotes several firms, or is in other columns too."""
    others = rows.drop(columns=header).select_dtypes(exclude="number").astype("str")
    firms = rows.loc[rows[header].astype("str") == token, list(set(headers.values()) - {header})].astype("str")
    return bool((firms.nunique() > 1).any() or (others == token).any(axis=None))


def split_identifier_lists(cells: pd.Series) -> pd.Series:
    """Return a tuple of identifiers for each of `cells` that holds a list. Other cells are omitted.

    The name of `cells` is the header. Outside a ticker column, delimited text is a list only if all items look like
    tickers.
    """
    identifier_type = get_identifier_type(str(cells.name))
    if pd.api.types.is_numeric_dtype(cells):
        return pd.Series(index=cells.index[:0], dtype=object)
    if cells.dtype != "str":
        cells = cells.astype(object).map(_format_list, na_action="ignore").astype("str")
    cells = cells[cells.str.contains(r"[,;|，；、\[{(]|\s\$")]
    parsed = {cell: _parse_list(cell.strip(), identifier_type) for cell in cells.unique()}
    return pd.Series([parsed[cell] for cell in cells], cells.index, dtype=object).dropna()


def _format_list(cell: object) -> str:
    """Return a JSON or Parquet list in bracket notation. Items may be objects such as {"symbol": "A"}."""
    if not isinstance(cell, list | tuple | np.ndarray):
        return str(cell)
    keys = ("ticker", "symbol", "code", "name")
    items = (next(filter(None, map(item.get, keys)), None) if isinstance(item, dict) else item for item in cell)
    return f"[{','.join(repr(str(item)) for item in items)}]"


def _parse_list(cell: str, identifier_type: str | None) -> tuple[str, ...] | None:
    if match := BRACKETED_LIST.fullmatch(cell):
        content = match[1] or match[2] or ""
        items = [text for _, text in regex.findall(r"""(['"])(.*?)\1""", content)] or LIST_SEPARATOR.split(content)
    else:
        items = [item for item in LIST_SEPARATOR.split(cell) if item]
        if identifier_type == "name" or LEGAL_SUFFIX.search(cell) or regex.fullmatch(DIGIT_GROUPS, cell):
            return None
        if identifier_type != "ticker" and not all(map(TICKER_PATTERN.fullmatch, items)):
            return None
    return tuple(dict.fromkeys(item.strip() for item in items if not MISSING_TOKEN.fullmatch(item.strip())))
