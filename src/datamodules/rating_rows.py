"""Documents to a corpus, and each row to the latest document of its firm."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from ..features.corpus import Corpus, CorpusBuilder
from ..features.redaction import only_new, sentence_keys, without_ratings
from ..ledger import Ledger
from ..readers.columns import plain
from ..readers.conventions import Conventions, DecimalMark, conventions_for
from ..readers.dates import DateOrder
from ..readers.documents import is_document
from ..readers.firms import ALIAS_TYPES, Alias, FirmIndex
from ..readers.links import check_shared_types
from ..readers.paths import find_files
from ..readers.ratings import RATIO, firm_rows, read_ratios
from ..readers.reports import KINDS, Report, read_reports, table_reports
from ..readers.streams import stream_files
from ..readers.tables import Source, read_sources

Reports = Callable[[Ledger], Iterable[Report]]
# A row or a document with no date is taken as of now.
NOW = pd.Timestamp("2200-01-01")


@dataclass(frozen=True)
class RatingReader:
    """The options are those of conf/data/ratings.yaml. A run saves them, to read new firms as its own were."""

    columns: dict[str, Any]
    language: str
    items: list[str]
    kinds: list[str]
    max_age_days: int
    only_new: bool
    date_order: DateOrder | None
    decimal: DecimalMark | None
    ratios: list[str]

    def conventions(self, named: Mapping[str, Any], option: str) -> Conventions:
        return conventions_for(named, None, None, self.date_order, self.decimal, option)

    @property
    def document_columns(self) -> dict[str, str | None]:
        return {f"document:{kind}": kind for kind in self.kinds} or {"document": None}

    def corpus(self, reports: Reports, firms: FirmIndex, others: bool, ledger: Ledger) -> Corpus:
        """Return the corpus of `reports`, with each firm as `group`. `others` adds unmatched firms to `firms`."""
        earlier = self._earlier(reports, firms) if self.only_new else {}
        builder, kept, masked, alias_types = CorpusBuilder(self.language), [], 0, set[str]()
        for report in reports(ledger):
            alias_types.update(alias.type for alias in report.aliases)
            matches = firms.find_firms(report.aliases, report.date)
            if len(matches) > 1:
                ledger.count("documents", "its ticker or name denotes several firms on its date", 1)
                continue
            is_unmatched = not matches and not (others and report.aliases)
            if is_unmatched or not report.text.strip() or (self.kinds and report.kind not in self.kinds):
                reason = "of no firm that is rated" if is_unmatched else "no text, or not of data.kinds"
                ledger.count("documents", reason, 1)
                continue
            firm = matches[0] if matches else firms.add_firm(report.aliases, report.date)
            if others:
                firms.add_aliases(firm, report.aliases, report.date)
            text, count = without_ratings(
                only_new(report.text, earlier[report.id]) if report.id in earlier else report.text
            )
            builder.add(text)
            kept.append((report.id, firm, report.date, report.kind))
            masked += count
        document_types = [name for name in ALIAS_TYPES if name in alias_types]
        if not others:
            check_shared_types(firms.types, document_types, ("ratings", "documents"))
        if masked:
            ledger.note(f"{masked:,} sentences that name a rating agency or a grade were masked.")
        table = pd.DataFrame(kept, columns=["id", "group", "date", "kind"])
        return builder.build(table.astype({"group": "str", "date": "datetime64[us]"}))

    def _earlier(self, reports: Reports, firms: FirmIndex) -> dict[str, np.ndarray]:
        """For each report but a firm's first of its kind, the keys of the sentences of the one before."""
        rows = [
            (
                own.id,
                min(firms.find_firms(own.aliases, own.date), default=str(own.aliases[:1])),
                own.kind,
                own.date,
                sentence_keys(own.text)[1],
            )
            for own in reports(Ledger())
        ]
        table = pd.DataFrame(rows, columns=["id", "firm", "kind", "date", "keys"]).dropna().sort_values(["date", "id"])
        return dict(table.set_index("id").groupby(["firm", "kind"])["keys"].shift().dropna())

    def matched(self, rows: pd.DataFrame, corpus: Corpus, same_day: bool = False) -> pd.DataFrame:
        """Return `rows`, which have a `firm`, with each of the `document_columns` as an index in `corpus`, or -1."""
        reports = corpus.reports.reset_index(names="place").sort_values(["date", "id"])
        asked = (
            pd.DataFrame({"group": rows["firm"], "date": rows["date"].fillna(NOW)})
            .astype({"date": "datetime64[us]", "group": "str"})
            .sort_values("date")
        )
        for column, kind in self.document_columns.items():
            own = reports[reports["kind"] == kind] if kind else reports
            own = own.assign(written=own["date"], date=own["date"].fillna(NOW - pd.Timedelta(days=1))).sort_values(
                "date", kind="stable"
            )
            found = pd.merge_asof(asked, own, on="date", by="group", allow_exact_matches=same_day).set_axis(asked.index)
            stale = ((found["date"] - found["written"]).dt.days > self.max_age_days) & (found["date"] < NOW)
            rows = rows.assign(**{column: found["place"].mask(stale).fillna(-1).astype(int)})
        return rows.assign(corpus=[corpus] * len(rows))

    def read(
        self, given: Any, prices: Any, named: Mapping[str, str], accelerator: str, ledger: Ledger
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each row of ratios, and then one for each other firm that has documents."""
        if prices is not None:
            raise InputError("This run's model reads ratios and documents, and takes no prices.")
        conventions = self.conventions(self.columns | dict(named), "columns")
        tables, found = self._sorted(given, conventions, ledger)
        parts, own_texts = [], list[Report]()
        for source in tables:
            rows = firm_rows(source, conventions, ledger).join(self._ratios(source, conventions, ledger))
            if conventions.columns.find(source.rows, "text", source.name):
                # A text on the row is that row's, whatever its date.
                rows = rows.assign(aliases=[(Alias("row", row_id),) for row_id in rows["id"]], date=pd.NaT)
                reports = table_reports(source, rows["date"], conventions)
                own_texts += [
                    own._replace(aliases=(Alias("row", own.id),), kind=own.kind or min(self.kinds, default=""))
                    for own in reports
                ]
            parts.append(rows)
        rows = (
            pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=["id", "entity", "aliases", "date"])
        )
        firms = FirmIndex(rows["aliases"], rows["date"])
        rows = rows.assign(group=firms.row_firms)
        corpus = self.corpus(
            lambda own: chain(own_texts, read_reports(found, "input", self.items, conventions, own)),
            firms,
            True,
            ledger,
        )
        others = sorted(set(corpus.reports["group"]) - set(rows["group"]))
        rows = pd.concat(
            [rows, pd.DataFrame({"entity": [name.upper() for name in others], "group": others})], ignore_index=True
        )
        rows = self.matched(rows.assign(firm=rows["group"], date=pd.to_datetime(rows["date"])), corpus, same_day=True)
        names = np.array([*corpus.reports["id"], None], dtype=object)
        table = rows[["id", "entity", "date"]].assign(**{name: names[rows[name]] for name in self.document_columns})
        return table, rows.reindex(columns=rows.columns.union([*self.ratios, "industry"], sort=False))

    def _sorted(self, given: Any, conventions: Conventions, ledger: Ledger) -> tuple[list[Source], dict[str, Any]]:
        """The tables of ratios, and the files of documents."""
        if isinstance(given, pd.DataFrame):
            return [Source.of("table", given)], {}
        found, tables = find_files(given, "input", KINDS), {}
        for name, path in found.items():
            if not is_document(path, conventions.columns):
                head = next(stream_files({name: path}, "input", conventions.columns, Ledger()))
                if self._known(head.rows.columns) or not conventions.columns.find(head.rows, "text", name):
                    tables[name] = path
        sources = read_sources(tables, "input", conventions.columns, ledger) if tables else []
        return sources, {name: path for name, path in found.items() if name not in tables}

    def _known(self, columns: Iterable[str]) -> dict[str, str]:
        ours = {plain(name.removeprefix(RATIO)): name for name in self.ratios}
        return {name: ours[key] for name in columns if (key := plain(name.removeprefix(RATIO))) in ours}

    def _ratios(self, source: Source, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
        present = self._known(source.rows.columns)
        lacking = [name.removeprefix(RATIO) for name in self.ratios if name not in present.values()]
        if lacking and (present or not conventions.columns.find(source.rows, "text", source.name)):
            raise InputError(
                f"{source.name} has no text, or lacks ratios that the model uses: {listed(lacking, 30)}. Empty cells "
                "will do."
            )
        ratios = read_ratios(Source(source.name, source.rows[list(present)]), [], conventions, ledger)
        return ratios.rename(columns=self._known(ratios.columns))
