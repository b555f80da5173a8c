"""The data of the ratings and failure experiments: firms' ratios and documents, in folds that share no firm."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveInt

from ..contracts import Fold, Reader
from ..errors import InputError, listed
from ..features.corpus import Corpus
from ..ledger import Ledger
from ..readers import catalogue
from ..readers.columns import ColumnNames
from ..readers.conventions import Conventions, DecimalMark, Language
from ..readers.dates import DateOrder
from ..readers.firms import FirmIndex, group_aliases
from ..readers.grades import FIRST_SPECULATIVE, LETTERS
from ..readers.paths import Given, find_files
from ..readers.ratings import RATIO, read_event_dates, read_failures, read_ratings
from ..readers.reports import KINDS, Report, kind_of, read_reports, surely_out, table_reports
from ..readers.tables import Source, read_tables
from ..samples import ratings as sample
from .failure_rows import firm_quarters
from .rating_folds import Scheme, rating_folds
from .rating_rows import RatingReader, Reports

ROLES = ("ratings", "documents", "failures")


@dataclass(eq=False)
class Ratings:
    """The options are described in conf/data/ratings.yaml."""

    ratings: Given
    documents: Given
    failures: Given
    columns: ColumnNames
    exclude: list[str]
    language: Language
    date_order: DateOrder | None
    decimal: DecimalMark | None
    target: Literal["investment", "letter", "failure"]
    horizon_months: PositiveInt
    observed_until: date | None
    items: list[Annotated[str, Field(pattern=r"^\d\d?[A-Ca-c]?$")]]
    kinds: list[str]
    max_age_days: PositiveInt
    only_new: bool
    learn_without_text: bool
    scheme: Scheme
    outer_folds: Annotated[int, Field(ge=2)]
    val_share: Annotated[float, Field(ge=0, lt=0.5)]
    root: str | None
    seed: int

    def __post_init__(self) -> None:
        self.inputs: dict[str, pd.DataFrame] = {}
        self._reader = RatingReader(
            self.columns,
            self.language,
            self.items,
            list(map(kind_of, self.kinds)),
            self.max_age_days,
            self.only_new,
            self.date_order,
            self.decimal,
            [],
        )

    @property
    def simulated(self) -> bool:
        return all(getattr(self, role) is None for role in ROLES)

    @property
    def reader(self) -> Reader:
        return self._reader

    def load(self, ledger: Ledger) -> None:
        conventions, failing = self._reader.conventions(self.columns, "data.columns"), self.target == "failure"
        catalogue.fetch_all((getattr(self, role) for role in ROLES), self.root)
        labels, reports = self._sources("failures" if failing else "ratings", conventions, ledger)
        rows = (
            self._failures(labels, reports, conventions, ledger)
            if failing
            else self._ratings(labels, reports, conventions, ledger)
        )
        self._reader = replace(self._reader, ratios=list(rows.filter(like=RATIO)))
        self.inputs = {
            "rows": rows.assign(time=rows["date"].dt.tz_localize("UTC")).sort_values(
                ["group", "date", "notch", *self._reader.ratios], ignore_index=True
            )
        }
        conventions.columns.check_used(self.columns)

    def _sources(self, role: str, conventions: Conventions, ledger: Ledger) -> tuple[list[Source], Reports | None]:
        if self.simulated:
            labels, texts = (
                Source("sample", own) for own in (sample.failures() if role == "failures" else sample.ratings())
            )
            return [labels], lambda own: table_reports(texts, surely_out(texts, conventions, own), conventions)
        other = "ratings" if role == "failures" else "failures"
        if getattr(self, role) is None or getattr(self, other):
            raise InputError(f"With data.target={self.target}, the labels come from data.{role}, not data.{other}.")
        tables = read_tables(getattr(self, role), f"data.{role}", conventions.columns, ledger)
        if self.documents is None:
            with_text = [own for own in tables if conventions.columns.find(own.rows, "text", own.name)]
            return tables, partial(_on_the_rows, with_text, conventions) if with_text else None
        found = find_files(self.documents, "data.documents", KINDS)
        return tables, lambda own: read_reports(found, "data.documents", self.items, conventions, own)

    def _corpus(self, reports: Reports, firms: FirmIndex, others: bool, ledger: Ledger) -> Corpus:
        corpus = self._reader.corpus(reports, firms, others, ledger)
        if undated := int(corpus.reports["date"].isna().sum()):
            ledger.count("documents", "no date", undated)
        return corpus

    def _ratings(
        self, tables: list[Source], reports: Reports | None, conventions: Conventions, ledger: Ledger
    ) -> pd.DataFrame:
        rows = read_ratings(tables, self.exclude, conventions, ledger)
        firms, notch = FirmIndex(rows["aliases"], rows["date"]), rows["notch"].astype(int)
        letter = pd.Series(np.array(LETTERS)[notch], rows.index, dtype="str")
        side = (notch >= FIRST_SPECULATIVE).map({True: "speculative", False: "investment"}).astype("str")
        rows = rows.assign(
            firm=firms.row_firms,
            # Firms that ever shared a ticker or a name may be successors, so they stay in one fold.
            group=group_aliases(rows["aliases"].tolist()),
            target=letter if self.target == "letter" else side,
            bad=notch >= FIRST_SPECULATIVE,
        )
        if reports is not None or self.scheme == "time":
            rows = ledger.drop(rows, rows["date"].isna(), "ratings", "no date")
        if reports is None:
            return rows.assign(judged=True)
        rows = self._with_text(
            self._reader.matched(rows, self._corpus(reports, firms, False, ledger)), "ratings", ledger
        )
        if not rows["judged"].any():
            raise InputError(
                f"No rating has a document of its firm from the {self.max_age_days} days before it. Both need dates, "
                "and an identifier of the same type in common. The ratings have "
                f"{listed(rows['entity'].unique(), 5) or 'no dates'}."
            )
        return rows if self.learn_without_text else rows[rows["judged"]]

    def _with_text(self, rows: pd.DataFrame, source: str, ledger: Ledger) -> pd.DataFrame:
        places = rows[list(self._reader.document_columns)]
        # A kind that no row has is no reason to judge none.
        judged = (places.loc[:, (places >= 0).any()] >= 0).all(axis=1) & (places >= 0).any(axis=1)
        fate = "learnt from but never tested" if self.learn_without_text else "left out"
        ledger.count(source, f"no document from the {self.max_age_days} days before, so {fate}", (~judged).sum())
        return rows.assign(judged=judged)

    def _failures(
        self, tables: list[Source], reports: Reports | None, conventions: Conventions, ledger: Ledger
    ) -> pd.DataFrame:
        if reports is None:
            raise InputError("There is nothing to forecast failures from. Give data.documents too.")
        failures = read_failures(tables, conventions, ledger)
        firms = FirmIndex(failures["aliases"], failures["date"])
        failed = failures["date"].groupby(firms.row_firms).min()
        corpus = self._corpus(reports, firms, True, ledger)
        rows = firm_quarters(corpus.reports, failed, self.horizon_months, self.observed_until, ledger)
        rows = self._with_text(
            self._reader.matched(rows.assign(firm=rows["group"]), corpus, same_day=True), "firm-quarters", ledger
        )
        return rows if self.learn_without_text else rows[rows["judged"]]

    def folds(self) -> Sequence[Fold]:
        return rating_folds(self.inputs["rows"], self.scheme, self.outer_folds, self.val_share, self.seed)


def _on_the_rows(tables: list[Source], conventions: Conventions, ledger: Ledger) -> Iterator[Report]:
    ledger.note("The text on a rating's own row was taken to be from before that rating.")
    for source in tables:
        eve = read_event_dates(source, conventions, ledger) - pd.Timedelta(days=1)
        yield from table_reports(source, eve, conventions)
