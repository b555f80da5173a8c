"""Firms' dated documents, one at a time: from tables of texts, and from EDGAR's files."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import regex

from ..errors import listed
from ..ledger import Ledger
from ..workers import in_workers
from .conventions import Conventions
from .documents import PAGES, is_document
from .edgar import read_filing
from .filing_dates import get_latest_dates, read_filing_dates
from .firms import Alias, build_aliases, read_aliases
from .paths import TABLES
from .periods import row_spans
from .streams import stream_files
from .tables import Source
from .texts import body_column
from .values import as_text

KINDS = (*TABLES, *PAGES)
FILES_AT_ONCE = 200
# From the start of a span of so many months. A fiscal year may end in May of the next, and be filed in August.
MONTHS_TO_APPEAR = {0: 0, 1: 1, 3: 6, 12: 20}


class Report(NamedTuple):
    id: str
    aliases: tuple[Alias, ...]
    date: pd.Timestamp
    kind: str
    text: str


def surely_out(source: Source, conventions: Conventions, ledger: Ledger) -> pd.Series:
    """The day by which each document was out, where it is dated only by the period that it reports on."""
    spans = row_spans(source, conventions, ledger, also=("filed", "rated"))
    after = spans["start"].dt.to_period("M") + spans["months"].map(MONTHS_TO_APPEAR)
    dates = spans["start"].mask(spans["months"] > 0, after.dt.start_time - pd.Timedelta(days=1))
    if len(conventions.columns.find_all(source.rows, "filed")) > 1:
        dates = get_latest_dates(read_filing_dates(source, conventions, ledger).assign(**{"": dates}))
    return dates.dt.as_unit("us")


def kind_of(form: str) -> str:
    found = regex.match(r"(?i)(?:form )?(10|8)-?k(?:405)?(/a)?$", form.strip())
    return f"{found[1]}-K{(found[2] or '').upper()}" if found else form.strip()


def read_reports(
    found: Mapping[str, Path], option: str, items: Sequence[str], conventions: Conventions, ledger: Ledger
) -> Iterator[Report]:
    filings = {name: path for name, path in found.items() if is_document(path, conventions.columns)}
    if tables := {name: path for name, path in found.items() if name not in filings}:
        # The whole column settles the order of day and month, so dates are read before any text.
        dates = _all_dates(tables, option, conventions, ledger)
        for source in stream_files(tables, option, conventions.columns, ledger):
            yield from table_reports(source, dates[source.name][source.rows.index], conventions)
    unread = []
    for some in batched(filings, FILES_AT_ONCE, strict=False):
        read = in_workers(partial(read_filing, items=items), [filings[name] for name in some], each=10)
        for name, filing in zip(some, read, strict=True):
            ledger.read(filings[name], option, name)
            facts = filing.facts
            known = build_aliases(ticker=facts.get("entity"), cik=facts.get("cik"), name=facts.get("name"))
            known = known or build_aliases(untyped=Path(name).name.split("_")[0].split(".")[0])
            unread += [name] * (not filing.text or "date" not in facts)
            yield Report(name, known, pd.Timestamp(facts.get("date")), kind_of(facts.get("form", "")), filing.text)
    if unread:
        ledger.note(
            f"Filings with no date, or no text{' under the items asked for' * bool(items)}: {listed(unread, 50)}."
        )


def _all_dates(
    tables: Mapping[str, Path], option: str, conventions: Conventions, ledger: Ledger
) -> dict[str, pd.Series]:
    pieces: dict[str, list[pd.DataFrame]] = {}
    for source in stream_files(tables, option, conventions.columns, Ledger()):
        pieces.setdefault(source.name, []).append(source.rows.drop(columns=body_column(source, conventions.columns)))
    return {name: surely_out(Source(name, pd.concat(own)), conventions, ledger) for name, own in pieces.items()}


def table_reports(source: Source, dates: pd.Series, conventions: Conventions) -> Iterator[Report]:
    rows, form = source.rows, conventions.columns.find(source.rows, "kind", source.name)
    kinds = as_text(rows[form]).fillna("").map(kind_of) if form else [""] * len(rows)
    texts = rows[body_column(source, conventions.columns)].astype("str").fillna("")
    ids = f"{source.name}:" + rows.index.astype("str")
    return map(Report, ids, read_aliases(source, conventions.columns), dates, kinds, texts, strict=True)
