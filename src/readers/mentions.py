"""Where a text names the company that its row is about."""

from functools import lru_cache

import pandas as pd
import regex

from .columns import Columns
from .identifiers import find_identifier_columns, read_identifier_column
from .tables import Source
from .values import as_text

# Headlines leave these off a company's registered name.
SUFFIXES = regex.compile(
    r"(?i)(?:[ ,]+(?:inc|incorporated|corp|corporation|co|company|ltd|limited|plc|llc|s\.?a|ag|n\.?v|se|holdings?"
    r"|group|laboratories|technologies|systems|&)\.?|股份|有限|公司|集团)+$"
)
UNNAMED = "no name or ticker of the row's company is in the text (see columns.about), so it is scored as a whole"
# Chinese has no spaces, so only letters of alphabets and digits can continue a name.
WORDLIKE = r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]"


@lru_cache(maxsize=2**14)
def _whole_word(name: str, any_case: bool) -> regex.Pattern[str]:
    return regex.compile(rf"(?<!{WORDLIKE}){regex.escape(name)}(?!{WORDLIKE})", regex.IGNORECASE if any_case else 0)


@lru_cache(maxsize=2**14)
def _spellings(name: str) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys([name, SUFFIXES.sub("", name).removeprefix("The ")])))


def mention(text: object, name: object, ticker: object = None) -> str | None:
    """The name, or else the ticker, as the text spells it."""
    if not isinstance(text, str):
        return None
    for spelling in _spellings(name) if isinstance(name, str) else ():
        # A price target is not Target.
        for found in _whole_word(spelling, True).findall(text):
            if spelling.islower() or not found.islower():
                return str(found)
    for spelling in _spellings(ticker) if isinstance(ticker, str) else ():
        if spelling in text and _whole_word(spelling, False).search(text):
            return spelling
    return None


def read_mentions(rows: pd.DataFrame, texts: pd.Series, columns: Columns, source: str) -> pd.Series:
    """Missing for a row whose text does not name its company."""
    headers = find_identifier_columns(Source(source, rows), columns)
    name, ticker = columns.find(rows, "about", source), headers.get("entity")
    if not (name or ticker):
        return pd.Series(index=rows.index, dtype="str")
    nothing = [None] * len(rows)
    names = as_text(rows[name]).tolist() if name else nothing
    tickers = read_identifier_column(rows, ticker, headers).tolist() if ticker else nothing
    return pd.Series(list(map(mention, texts.tolist(), names, tickers, strict=True)), rows.index, dtype="str")


def text_roles(train: pd.DataFrame, by_entity: bool = True) -> tuple[str, ...]:
    """The columns that a classifier of these rows reads."""
    return ("text", "about") if by_entity and "about" in train and train["about"].notna().any() else ("text",)


def as_read(rows: pd.DataFrame, roles: tuple[str, ...]) -> pd.Series:
    """The texts as a classifier gets them. One that learnt by entity sees the company between marks."""
    if "about" not in roles or "about" not in rows:
        return rows["text"]
    marked = [
        _whole_word(about, False).sub(r"< \g<0> >", text) if isinstance(about, str) else text
        for text, about in zip(rows["text"].tolist(), rows["about"].tolist(), strict=True)
    ]
    return pd.Series(marked, rows.index, dtype="str")
