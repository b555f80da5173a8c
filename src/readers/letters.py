"""Letters, from tables and from documents, to one table with the paragraphs of each."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, did_you_mean, listed
from ..ledger import Ledger
from .columns import Columns
from .conventions import Conventions
from .documents import DOCUMENTS, is_document, paragraphs_of, read_document
from .entities import read_entities
from .identifiers import find_identifier_columns
from .letter_names import from_names
from .paragraphs import ENDED
from .paths import TABLES, Paths, ending, find_files
from .periods import read_spans, row_spans
from .tables import Source, read_sources
from .texts import body_column
from .values import as_code, as_text, read_numbers

OPTION = "data.letters"
LONGEST_TITLE = 150
# Letters come in these too. They are not read, but must not pass unnoticed.
UNREAD = (".docx", ".doc", ".rtf", ".odt", ".pages", ".epub", ".tif", ".tiff", ".jpg", ".jpeg", ".png")


def read_letters(paths: Paths, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """`id`, `entity`, `industry`, `role`, `weight`, the date's `start` and `months`, the `year`, and `paragraphs`."""
    found = find_files(paths, OPTION, tuple(dict.fromkeys(TABLES + DOCUMENTS + UNREAD)))
    if unread := [name for name, path in found.items() if ending(path) in UNREAD]:
        fault = f"Not read, as they are not TXT, PDF or HTML: {listed(unread, 50)}."
        if not (found := {name: path for name, path in found.items() if name not in unread}):
            raise InputError(f"{OPTION}: {fault} Save them as one of those.")
        ledger.note(fault)
        ledger.count("letters", "a format that is not read", len(unread))
    documents = {name: path for name, path in found.items() if is_document(path, conventions.columns)}
    tables = {name: path for name, path in found.items() if name not in documents}
    parts, described = [], set[Path]()
    for source in read_sources(tables, OPTION, conventions.columns, ledger) if tables else []:
        if conventions.columns.find(source.rows, "file", source.name) and not _has_texts(source, conventions.columns):
            own = _listed_files(source, tables[source.name].parent, documents, conventions.columns, ledger)
            described.update(path.resolve() for path in own)
            parts.append(_described(source.name, source.rows.loc[own.index], own, conventions, ledger))
        else:
            parts.append(from_table(source, conventions, ledger))
    if rest := {name: path for name, path in documents.items() if path.resolve() not in described}:
        parts.append(_from_documents(rest, conventions, ledger))
    return pd.concat(parts, ignore_index=True)


def _has_texts(source: Source, columns: Columns) -> bool:
    """Beside a column of files, one of titles is not the letters."""
    names = columns.find_all(source.rows, "text")
    return any(as_text(source.rows[name]).str.len().max() > LONGEST_TITLE for name in names)


def from_table(source: Source, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    name = body_column(source, conventions.columns)
    ledger.note(f"Texts of {OPTION} are from column {name!r}.")
    texts = as_text(source.rows[name]).fillna("")
    if _are_headlines(texts[texts != ""]):
        paragraphs = texts.map(lambda text: [text] if text else [])
    else:
        paragraphs = texts.map(lambda text: paragraphs_of(text, ledger))
    return _details(source, conventions, ledger).assign(paragraphs=paragraphs)


def _are_headlines(texts: pd.Series) -> bool:
    """Short lines that are mostly no sentences. Among letters, such a cell is a remark, as "not available" is."""
    sampled = texts.iloc[:: 1 + len(texts) // 200]
    bare = [own for own in sampled if "\n" not in own and 12 < len(own) < 2 * LONGEST_TITLE and not ENDED.search(own)]
    return len(bare) > len(sampled) / 2


def _details(source: Source, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    rows, find = source.rows, conventions.columns.find
    details = pd.DataFrame({"id": f"{source.name}:" + rows.index.astype("str")}, index=rows.index)
    details["entity"] = read_entities(source, conventions.columns)
    details["named"] = "entity" in find_identifier_columns(source, conventions.columns)
    for role in ("industry", "role"):
        details[role] = as_code(rows[name]) if (name := find(rows, role, source.name)) else pd.Series(dtype="str")
    details["weight"] = np.nan
    if name := find(rows, "weight", source.name):
        details["weight"] = read_numbers(rows[name], source.name, "weight", conventions.decimal, ledger)
        ledger.note(f"Letters are weighted by column {name!r}.")
    spans = row_spans(source, conventions, ledger)
    name = find(rows, "year", source.name)
    year = read_spans(rows[name], source.name, conventions, ledger)["start"] if name else spans["start"]
    spans.loc[spans["start"].isna() & year.notna(), "months"] = 12
    return details.join(spans).assign(start=spans["start"].fillna(year), year=year.fillna(spans["start"]))


def _listed_files(
    source: Source, home: Path, documents: Mapping[str, Path], columns: Columns, ledger: Ledger
) -> pd.Series:
    """Each row's file: by its path from the table, or else by its name among the documents that were given."""
    cells = as_text(source.rows[columns.require(source.rows, "file", source.name)]).str.replace("\\", "/")
    paths = {}
    for row, cell in ledger.drop(cells, cells.isna(), "letters", "no file").items():
        beside = home / Path(cell).expanduser()
        fits = (
            [beside] if beside.is_file() else [own for own in documents.values() if own.as_posix().endswith(f"/{cell}")]
        )
        if len(fits) != 1:
            fault = f"could be any of {listed(fits)}" if fits else "is not beside the table, nor among data.letters"
            raise InputError(f"{source.name}, row {row}: {cell} {fault}.{did_you_mean(cell, documents)}")
        paths[row] = fits[0]
        ledger.read(fits[0], OPTION, f"{source.name}:{row}")
    return pd.Series(paths, dtype=object)


def _described(
    name: str, rows: pd.DataFrame, paths: pd.Series, conventions: Conventions, ledger: Ledger
) -> pd.DataFrame:
    """What the table leaves out is taken from the files' names."""
    details = _details(Source(name, rows), conventions, ledger)
    ids = as_text(rows[conventions.columns.require(rows, "file", name)]).str.replace("\\", "/").str.lstrip("./")
    named = (
        _named(dict(zip(ids, paths, strict=True)), conventions, ledger).set_index("id").loc[ids].set_axis(rows.index)
    )
    details["entity"] = details["entity"].where(details["named"]).fillna(named["entity"])
    dates, undated = ["start", "months", "year"], details["start"].isna()
    details.loc[undated, dates] = named.loc[undated, dates]
    paragraphs = paths.map(lambda path: paragraphs_of(read_document(path), ledger))
    ids = ids.mask(ids.duplicated(), details["id"])
    return details.assign(id=ids, named=True, role=details["role"].fillna(named["role"]), paragraphs=paragraphs)


def _named(documents: Mapping[str, Path], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    source = Source("the files' names", from_names(documents))
    return _details(source, conventions.for_usual_names(), ledger).assign(id=list(documents))


def _from_documents(documents: Mapping[str, Path], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    for name, path in documents.items():
        ledger.read(path, OPTION, name)
    letters = _named(documents, conventions, ledger)
    letters["paragraphs"] = [paragraphs_of(read_document(path), ledger) for path in documents.values()]
    ledger.note(f"Firms, as read from the names of files and folders: {listed(letters['entity'].unique())}.")
    # One letter in two formats counts once, in whichever gave the most paragraphs.
    kind = pd.Series(list(map(ending, documents.values())), letters.index)
    fullest = letters["paragraphs"].map(len).sort_values(ascending=False, kind="stable").index
    same = [letters[column][fullest] for column in ("entity", "start", "role")]
    again = kind[fullest] != kind[fullest].groupby(same, dropna=False).transform("first")
    if again.any():
        ledger.note(f"Left out, as the same letter is there in another format: {listed(again.index[again])}.")
    return ledger.drop(letters, again[letters.index], "letters", "the same letter in another format")
