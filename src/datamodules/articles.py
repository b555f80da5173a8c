"""The data of the keyword indices: a news archive, streamed into counts by outlet and period."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import Field

from ..contracts import Fold
from ..errors import InputError, listed
from ..features.keywords import Keywords
from ..ledger import Ledger
from ..readers.articles import Layout, layout_of
from ..readers.columns import ColumnNames
from ..readers.conventions import Conventions, DecimalMark, Language, conventions_for
from ..readers.dates import DateOrder
from ..readers.paths import Given, find_files
from ..readers.periods import Frequency, as_periods, read_spans
from ..readers.series import read_series
from ..readers.streams import stream_files
from ..readers.tables import Source
from ..samples import articles as sample

Term = Annotated[str, Field(pattern=r"[^\s*\-]")]
Groups = dict[str, Annotated[list[Term], Field(min_length=1)] | Term]

PRESETS: dict[str, Groups] = {
    "baker_bloom_davis": {
        "economy": ["economic", "economy"],
        "uncertainty": ["uncertain", "uncertainty"],
        "policy": ["congress", "deficit", "Federal Reserve", "legislation", "regulation", "White House"],
    },
    "cerda_silva_valente": {"economy": ["economía", "económico"], "uncertainty": ["incertidumbre", "incierto"]},
}
BY_LANGUAGE = {"en": "baker_bloom_davis", "es": "cerda_silva_valente"}
# Tallies are added up whenever there are this many, so that their number does not grow with the archive.
MOST_TALLIES = 16


@dataclass(eq=False)
class Articles:
    """The options are described in conf/data/articles.yaml."""

    news: Given
    series: Given
    columns: ColumnNames
    language: Language
    preset: Literal["baker_bloom_davis", "cerda_silva_valente"] | None
    terms: Annotated[Groups, Field(min_length=1)] | None
    frequency: Frequency
    date_order: DateOrder | None
    decimal: DecimalMark | None

    def __post_init__(self) -> None:
        self.inputs: dict[str, pd.DataFrame] = {}
        if self.terms and self.preset:
            raise InputError("terms would replace preset. Give one of the two.")
        if not (self.terms or self.preset or self.language in BY_LANGUAGE):
            raise InputError(f"No preset is in {self.language}. Give your own, as in 'data.terms={{a:[x,y],b:[z]}}'.")

    @property
    def simulated(self) -> bool:
        return self.news is None and self.series is None

    @property
    def _groups(self) -> dict[str, list[str]]:
        groups = self.terms or PRESETS[self.preset or BY_LANGUAGE[self.language]]
        return {name: [terms] if isinstance(terms, str) else terms for name, terms in groups.items()}

    def load(self, ledger: Ledger) -> None:
        conventions = conventions_for(self.columns, None, None, self.date_order, self.decimal)
        self.inputs = {
            "terms": pd.DataFrame({"group": self._groups.keys(), "terms": map(", ".join, self._groups.values())})
        }
        if self.simulated:
            articles, activity = sample.simulate()
            sources: Iterable[Source] = [Source("sample", articles)]
            self.inputs["series"] = activity.groupby(activity.index.asfreq(self.frequency[0].upper())).last()
        elif self.news is None:
            raise InputError("data.series alone has no articles to work on. Give data.news too.")
        else:
            sources = stream_files(find_files(self.news, "data.news"), "data.news", conventions.columns, ledger)
        if self.series is not None:
            self.inputs["series"] = read_series(self.series, self.frequency, conventions, ledger)
        counts = self.inputs["counts"] = self._counts(self._tally(sources, conventions, ledger), conventions, ledger)
        conventions.columns.check_used(self.columns)
        ledger.note(f"The outlets are: {listed(counts['outlet'].unique())}.")
        if not counts["matches"].any():
            raise InputError(
                f"No article has a term from each of: {'; '.join(self.inputs['terms']['terms'])}. Set data.language, "
                "data.preset or data.terms."
            )

    def _tally(self, sources: Iterable[Source], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
        """By file, outlet and date as written. Dates are read afterwards, since a whole column settles their order."""
        keywords, cores, tallies = Keywords(self._groups), pa.cpu_count(), []
        layouts: dict[str, Layout] = {}
        with ThreadPoolExecutor(cores) as pool:
            for source in sources:
                if source.name not in layouts:
                    layouts[source.name] = layout_of(source, conventions, ledger)
                keys, texts = layouts[source.name].read(source, ledger)
                size = len(texts) // cores + 1
                found = pool.map(keywords, [texts.slice(start, size) for start in range(0, len(texts) + 1, size)])
                tallies.append(_added([keys.assign(articles=1, matches=np.concatenate(list(found)))]))
                tallies = [_added(tallies)] if len(tallies) > MOST_TALLIES else tallies
        return _added(tallies)

    def _counts(self, tally: pd.DataFrame, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
        parts = []
        for name, own in tally.groupby("file"):
            # Rows are named by their place in the file, for the messages.
            own = own.set_index("row")
            spans = read_spans(own["date"], name, conventions, ledger, own["articles"])
            parts.append(own.assign(period=as_periods(spans, self.frequency, name)))
        rows = pd.concat(parts or [tally.assign(period=None)], ignore_index=True)
        for column, reason in (("period", "no date"), ("outlet", "no outlet")):
            ledger.count("news", reason, rows.loc[rows[column].isna(), "articles"].sum())
            rows = rows.dropna(subset=column)
        if rows.empty:
            raise InputError("data.news: no row has a text, a date and an outlet.")
        outlet = rows["outlet"].groupby(rows["outlet"].str.casefold()).transform("min")
        return rows.groupby([outlet, "period"])[["articles", "matches"]].sum().reset_index()

    def folds(self) -> Sequence[Fold]:
        return []


def _added(tallies: list[pd.DataFrame]) -> pd.DataFrame:
    grouped = pd.concat(tallies).groupby(["file", "outlet", "date"], dropna=False, sort=False, as_index=False)
    return grouped.agg({"row": "min", "articles": "sum", "matches": "sum"})
