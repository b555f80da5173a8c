"""Which columns of a wide table are measurements, and so may be predictors."""

from collections.abc import Sequence

import pandas as pd
import regex

from ..errors import InputError, did_you_mean, listed
from ..ledger import Ledger
from .columns import USUAL_NAMES, plain
from .conventions import Conventions
from .tables import Source
from .values import SUFFIXED_NUMBER, as_text, is_blank, read_numbers, shared_decimal_mark

# Numbers that measure nothing.
CODES = regex.compile(
    r"(unnamed\d*|index|(simfin|industry|company|firm|sector)?id|gvkey|l?perm[cn]o|cusip|cik|ein|(sic|naics)h?|fyrc?"
    r"|g(sector|group|ind|subind)|exchg|src|upd|.*(?<!to)date|(fiscal|calendar|report|f)?year|.*code|phone|addzip|priusa|ajp|adjex[cf]|dlrsn|stko|)"
)
# Compustat's prices and dividends for the calendar year, which may end after the forecast date.
CALENDAR = regex.compile(r"(prc[chl]|dvps[px]|cshtr)c|dldte|link(end)?dt")
# In these columns 10K is a form, 12M a duration and 3M a company.
CATEGORY_COLUMNS = {"periodtype", "periodlength", "duration", "tenor", "term"}.union(
    *(USUAL_NAMES[role] for role in ("kind", "span", "quarter", "date", "about", "company"))
)


def check_excluded(sources: Sequence[Source], exclude: Sequence[str]) -> None:
    """A slip here would leave the column among the predictors."""
    headers = [name for source in sources for name in source.rows]
    for name in exclude:
        if plain(name) not in map(plain, headers):
            raise InputError(f"data.exclude: there is no column {name}.{did_you_mean(name, headers)}")


def measured_columns(source: Source, skipped: Sequence[str], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """Return every numeric column of `source` that is neither in `skipped` nor a code. `ledger` names the others."""
    rows, skipped_names = source.rows, set(map(plain, skipped))
    candidates = [name for name in rows.columns.drop_duplicates() if plain(name) not in skipped_names]
    numeric = [name for name in candidates if _holds_numbers(rows[name])]
    if non_numeric := [name for name in candidates if name not in numeric and name.strip()]:
        ledger.note(f"Not predictors, being empty or not numeric: {listed(non_numeric, len(non_numeric))}.")
    if codes := [name for name in numeric if CODES.fullmatch(plain(name)) or CALENDAR.fullmatch(plain(name))]:
        ledger.note(f"Not predictors, being codes, dates or figures from after the fiscal year: {listed(codes, 30)}.")
    names = [name for name in numeric if name not in codes]
    decimal = conventions.decimal or shared_decimal_mark(rows[names], source.name)
    return pd.DataFrame(
        {name.strip(): read_numbers(rows[name], source.name, "number", decimal, ledger) for name in names},
        index=rows.index,
    )


def unify_headers(tables: Sequence[pd.DataFrame]) -> list[pd.DataFrame]:
    """Return `tables` with one spelling, the first, of headers that differ only in case, spacing or underscores."""
    spellings: dict[str, str] = {}
    unified = []
    for table in tables:
        keys = table.columns.str.casefold().str.replace(r"[\s_]", "", regex=True)
        is_unique = ~keys.duplicated(keep=False)
        pairs = zip(table.columns[is_unique], keys[is_unique], strict=True)
        unified.append(table.rename(columns={header: spellings.setdefault(key, header) for header, key in pairs}))
    return unified


def _holds_numbers(cells: pd.Series) -> bool:
    if cells.dtype.kind in "iufMb":
        return cells.dtype.kind in "iuf" and bool(cells.notna().any())
    text = as_text(cells).dropna()
    sample = text[~is_blank(text)].head(500)
    if plain(cells.name) not in CATEGORY_COLUMNS:
        sample = sample.str.replace(SUFFIXED_NUMBER, r"\1\3", regex=True)
    return bool(sample.str.fullmatch(r"[^A-Za-z/:\d]*\d[^A-Za-z/:\-]*([eE][-+]?\d+|-)?").mean() > 0.5)
