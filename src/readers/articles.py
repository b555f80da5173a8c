"""The texts, outlets and dates of a news archive, piece by piece."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex

from ..errors import listed
from ..ledger import Ledger
from .conventions import Conventions
from .periods import date_cells, dating_columns
from .tables import Source
from .values import as_code, distinct_cells

# Whatever in a name tells of a date or of a part. The 13 of Canal 13 does not.
DATING = regex.compile(
    r"(?i)^.*=|-[0-9a-f-]{20,}|(?<!\p{L})(?:part|chunk|batch|snappy|q|(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?"
    r"|july?|aug(?:ust)?|(?:sept?|nov|dec)(?:ember)?|oct(?:ober)?)(?!\p{L})[ _-]?\d*"
    r"|(?<=\p{L}) \d\d?(?!\d)(*SKIP)(*F)|[^\p{L}]"
)
GENERIC = regex.compile(r"(?i)(data|news|articles?|archive|noticias| )*")
# The mean length in words from which a column holds prose, whatever its name.
PROSE = 20


@dataclass(frozen=True)
class Layout:
    """A file's columns, as its first piece shows them."""

    texts: list[str]
    dating: dict[str, str]
    outlet: str | None

    def read(self, source: Source, ledger: Ledger) -> tuple[pd.DataFrame, pa.Table]:
        """`file`, `row`, `outlet` and `date` as written, and the texts, for the rows that have any."""
        rows = source.rows.reindex(columns=[*dict.fromkeys([*self.texts, *self.dating.values(), self.outlet])])
        texts = pa.table({name: pa.array(rows[name].astype("str")) for name in self.texts})
        filled = sum(pc.match_substring_regex(own, r"\S").fill_null(False).to_numpy() for own in texts.columns) > 0
        rows = ledger.drop(rows, pd.Series(~filled, rows.index), "news", "no text")
        keys = {
            "file": source.name,
            "row": rows.index,
            "outlet": _each_once(rows[self.outlet]) if self.outlet else _named(source),
            "date": _days(date_cells(rows, self.dating)),
        }
        return pd.DataFrame(keys, index=rows.index), texts if len(rows) == len(texts) else texts.filter(filled)


def layout_of(source: Source, conventions: Conventions, ledger: Ledger) -> Layout:
    columns, rows = conventions.columns, source.rows
    texts = columns.find_all(rows, "text")
    if not columns.given("text"):
        texts += [name for name, own in rows.head(200).items() if name not in texts and _is_prose(own)]
    texts = texts or [columns.require(rows, "text", source.name)]
    ledger.note(f"Terms were looked for in: {listed(map(repr, texts))}.")
    dating = dating_columns(source, conventions) or {"date": columns.require(rows, "date", source.name)}
    return Layout(texts, dating, columns.find(rows, "outlet", source.name))


def _is_prose(cells: pd.Series) -> bool:
    return bool(cells.astype("str").str.count(" |[\u4e00-\u9fff]").mean() >= PROSE)


def _each_once(cells: pd.Series) -> pd.Series:
    distinct, which = distinct_cells(cells)
    return as_code(distinct).str.rstrip(".").iloc[which].set_axis(cells.index)


def _named(source: Source) -> str:
    """With no outlet column, the file's name, or else that of the nearest folder which has one."""
    parts = (source.stem, *Path(source.name).parent.parts[::-1])
    names = (" ".join(DATING.sub(" ", part).split()) for part in parts)
    return next((name for name in names if not GENERIC.fullmatch(name)), "all")


def _days(cells: pd.Series) -> pd.Series:
    """One time for the whole day, or a tally would have a row for each article."""
    if cells.dtype.kind == "M":
        cells = cells.dt.tz_localize(None).dt.normalize()
    text = cells.astype("str").str.replace(r"^(.*?)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?", r"\1@", regex=True)
    text = text.str.replace("@", "12:00").str.replace(r"^([2-6]\d{4})[.,]\d+$", r"\1", regex=True)
    epoch = pd.to_numeric(text[text.str.fullmatch(r"\d{9,10}(?:\.\d+)?|1\d{12}")])
    return text.mask(
        text.index.isin(epoch.index),
        (epoch.mask(epoch > 1e11, epoch / 1000) // 86400 * 86400).astype("int64").astype("str"),
    )
