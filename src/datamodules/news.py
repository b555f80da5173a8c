"""The DataModule of BVANet: labelled texts to learn from, dated news to score, and prices."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated

import pandas as pd
from pydantic import Field

from ..contracts import AlternativeReading, Fold
from ..errors import InputError, listed
from ..ledger import Ledger
from ..readers import calendars, catalogue
from ..readers.columns import ColumnNames, Columns
from ..readers.conventions import Conventions, DecimalMark, Language, conventions_for
from ..readers.dates import DateOrder
from ..readers.entities import check_no_hidden_entities
from ..readers.labels import LabelNames
from ..readers.mentions import text_roles
from ..readers.paths import Given, NamedPaths
from ..readers.prices import read_prices
from ..readers.publication_times import TIME_IF_UTC
from ..readers.tables import Source, read_tables
from ..readers.texts import read_news
from ..samples import news as sample
from ..stats.repeats import content_keys, repeat_keys
from .feeding import Feeding
from .labelled import NO_ROWS, SplitRule, read_classes, split_labelled, with_some_unnamed
from .market import align, market_closes

Share = Annotated[float, Field(gt=0, lt=0.5)]

ROLES = ("labelled", "test", "news", "prices", "market", "sources")
MOST_SOURCES = 6


@dataclass(eq=False)
class NewsDataModule(Feeding):
    """The options are described in conf/data/news.yaml."""

    labelled: Given
    test: Given
    news: Given
    prices: Given
    sources: NamedPaths
    market: Given
    columns: ColumnNames
    label_names: LabelNames | None
    by_entity: bool
    neutral: bool
    language: Language
    exchange: str
    timezone: str | None
    date_order: DateOrder | None
    decimal: DecimalMark | None
    val_share: Annotated[float, Field(ge=0, lt=0.5)]
    test_share: Share
    val_from: date | None
    test_from: date | None
    root: str | None
    seed: int
    epoch_timezone: str | None = None
    adjusted: bool = False

    def __post_init__(self) -> None:
        self.inputs: dict[str, pd.DataFrame] = {}

    @property
    def simulated(self) -> bool:
        return all(getattr(self, role) is None for role in ROLES)

    @property
    def alternative_reading(self) -> AlternativeReading | None:
        """The news read as UTC, where no zone is stated and UTC is later than the exchange's zone."""
        if TIME_IF_UTC not in (news := self.inputs.get("news", NO_ROWS)):
            return None
        return AlternativeReading(
            self.inputs
            | {"news": news.assign(time=news[TIME_IF_UTC].where(news[TIME_IF_UTC] > news["time"], news["time"]))},
            "the times of the news, which state no time zone, are UTC",
            f"Set data.timezone={calendars.exchange_timezone(self.exchange)} or data.timezone=UTC",
        )

    def load(self, ledger: Ledger) -> None:
        conventions = conventions_for(
            self.columns,
            self.exchange,
            self.timezone,
            self.date_order,
            self.decimal,
            epoch_timezone=self.epoch_timezone,
        )
        sources = self._sample() if self.simulated else self._files(conventions.columns, ledger)
        if not sources.keys() - {"prices", "market"}:
            raise InputError("data.prices alone has no text to work on. Give data.news too.")
        self.inputs = {}
        if texts := {role: files for role, files in sources.items() if role in ("labelled", "test")}:
            self.inputs["labelled"] = self._labelled(texts, conventions, ledger)
        prices = read_prices(sources["prices"], conventions, ledger, self.adjusted) if "prices" in sources else None
        if feeds := {role: files for role, files in sources.items() if role == "news" or role.startswith("sources.")}:
            self.inputs |= self._market(_stories(feeds, prices, conventions, ledger), prices, ledger)
        if "news" in self.inputs and "about" in text_roles(self.inputs.get("labelled", NO_ROWS)):
            about = self.inputs["news"]["about"]
            ledger.note(f"{about.count():,} of the {len(about):,} stories name their company.")
        if "market" in sources and "sessions" in self.inputs:
            index = read_prices(sources["market"], conventions, ledger, self.adjusted)
            self.inputs["market"] = market_closes(index, self.inputs["sessions"], self.exchange, ledger)
        conventions.columns.check_used(self.columns)

    def folds(self) -> Sequence[Fold]:
        labelled = self.inputs.get("labelled", NO_ROWS)
        train, val, test = (labelled[labelled["split"] == split] for split in ("train", "val", "test"))
        return [Fold("0", train, val, test, predict=self.inputs.get("news", NO_ROWS))]

    def _sample(self) -> dict[str, list[Source]]:
        tables = sample.simulate(calendars.sessions(self.exchange, sample.FIRST_DAY, sample.LAST_DAY))
        return {role: [Source("sample", rows)] for role, rows in vars(tables).items()}

    def _files(self, columns: Columns, ledger: Ledger) -> dict[str, list[Source]]:
        given = {role: paths for role in ROLES if (paths := getattr(self, role)) is not None}
        given |= {f"sources.{name}": paths for name, paths in given.pop("sources", {}).items()}
        catalogue.fetch_all(given.values(), self.root)
        return {role: read_tables(paths, f"data.{role}", columns, ledger) for role, paths in given.items()}

    def _labelled(self, sources: dict[str, list[Source]], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
        rows = read_classes(sources, self.label_names, conventions, ledger, self.by_entity)
        if not self.neutral:
            rows = ledger.drop(rows, rows["target"] == "neutral", "labelled", "neutral (data.neutral=false)")
            if rows["target"].nunique() < 2:
                raise InputError("Without the neutral texts, the labels have one class. Set data.neutral=true.")
        if self.val_from and not (self.test_from or "test" in sources):
            raise InputError("data.val_from needs data.test_from too, or the test texts would predate validation.")
        rule = SplitRule(
            self.val_share, self.test_share, self.val_from, self.test_from, conventions.timezone, self.seed
        )
        return with_some_unnamed(split_labelled(rows, rule, ledger))

    def _market(self, news: pd.DataFrame, prices: pd.DataFrame | None, ledger: Ledger) -> dict[str, pd.DataFrame]:
        if prices is None and news["time"].isna().all():
            return {"news": news}
        news = ledger.drop(news, news["time"].isna(), "news", "no date")
        news = ledger.drop(news, news["entity"].isna(), "news", "no ticker")
        if news.empty:
            raise InputError("data.news: no row has a text, a date and a ticker.")
        return align(news, prices, self.exchange, ledger)


def _stories(
    feeds: dict[str, list[Source]], prices: pd.DataFrame | None, conventions: Conventions, ledger: Ledger
) -> pd.DataFrame:
    parts = []
    for role, files in feeds.items():
        if prices is not None:
            check_no_hidden_entities(
                files, conventions.columns, set(prices.filter(["entity", "ticker"]).drop_duplicates().stack().dropna())
            )
        parts.append(read_news(files, role, conventions, ledger, dated=prices is not None))
    news = pd.concat(parts, ignore_index=True)
    if len(names := news["source"].unique()) > MOST_SOURCES:
        raise InputError(
            f"There are {len(names)} sources ({listed(names, 5)}), and a VAR can bear {MOST_SOURCES}. Group them, as "
            "news, social media and forums."
        )
    return news.assign(group=repeat_keys(news["text"]), content=content_keys(news[["text", "about"]]))
