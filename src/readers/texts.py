"""Labelled texts and dated news to tidy tables."""

from collections.abc import Sequence

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from .columns import Columns, plain
from .conventions import Conventions
from .entities import IDENTIFIER_COLUMNS, read_identifiers
from .identifiers import PERMANENT_TYPES, find_identifier_columns, split_identifier_lists
from .labels import entity_labels, spelling
from .mentions import mention, read_mentions
from .placeholder_times import WRITTEN_TIME, delay_placeholder_times
from .publication_times import read_publication_times
from .tables import Source
from .values import as_prose

SPLIT_NAMES = {
    "train": "train", "training": "train", "test": "test", "testing": "test",
    "val": "val", "valid": "val", "validation": "val", "dev": "val",
}  # fmt: skip


def read_labelled(sources: Sequence[Source], role: str, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """`id`, `entity`, `time`, `text`, `about`, the `label` as spelt, and the file's own `split` if it has one.

    A row that labels several entities becomes several, which share its `id`. A row with one label for several tickers
    stays one row, with the tickers joined by commas in `entity`.
    """
    parts = []
    for source in sources:
        source, text = _with_text(source, role, conventions, ledger)
        name = conventions.columns.require(source.rows, "label", source.name)
        ledger.note(f"Labels of data.{role} are from column {name!r}.")
        labels = spelling(source.rows[name])
        source = Source(source.name, ledger.drop(source.rows, labels.isna(), role, "no label"))
        rows = _tidy(source, role, text, conventions, ledger, dated=False)
        rows = _merge_entities(rows)
        if "entity" not in find_identifier_columns(source, conventions.columns):
            rows["entity"] = pd.Series(dtype="str")
        rows = rows.assign(label=labels, split=own_split(source, conventions))
        parts.append(_by_entity(rows, entity_labels(source.rows[name])))
    labelled = pd.concat(parts, ignore_index=True).drop(columns=WRITTEN_TIME, errors="ignore")
    if labelled.empty:
        raise InputError(f"data.{role}: no row has both a text and a label.")
    return labelled


def _merge_entities(rows: pd.DataFrame) -> pd.DataFrame:
    """Return one row per index value of `rows`, with the values of `entity` joined by commas."""
    is_listed = rows.index.duplicated(keep=False)
    tickers = rows.loc[is_listed, "entity"].dropna().groupby(level=0).agg(",".join)
    rows = rows.assign(about=rows["about"].mask(is_listed))[~rows.index.duplicated()]
    rows = rows.drop(columns=IDENTIFIER_COLUMNS[1:], errors="ignore")
    return rows.assign(entity=tickers.reindex(rows.index).astype("str").fillna(rows["entity"]))


def _by_entity(rows: pd.DataFrame, entities: pd.DataFrame) -> pd.DataFrame:
    each = rows.loc[entities.index]
    about = pd.array(list(map(mention, each["text"], entities["name"], strict=True)), dtype="str")
    each = each.assign(about=about, label=entities["label"].array)
    return pd.concat([rows.drop(entities.index), each]).sort_index(kind="stable")


def read_news(
    sources: Sequence[Source], role: str, conventions: Conventions, ledger: Ledger, dated: bool
) -> pd.DataFrame:
    """`id`, `entity`, `time` (when the story was surely known, in UTC), `text`, `about` and `source`.

    A story with several tickers has one row for each. The typed `IDENTIFIER_COLUMNS` of the files are included.
    """
    parts, feed = [], role.removeprefix("sources.")
    for source in sources:
        source, text = _with_text(source, role, conventions, ledger)
        name = conventions.columns.find(source.rows, "source", source.name)
        feeds = spelling(source.rows[name]).fillna(feed) if name else feed
        rows = _tidy(source, role, text, conventions, ledger, dated).assign(source=feeds)
        if (is_listed := rows.index.duplicated(keep=False)).any():
            ledger.note(f"Stories of data.{role} with several tickers count for each ticker.")
            positions = (rows.groupby(level=0).cumcount() + 1).astype("str")
            rows["id"] = rows["id"].mask(is_listed, rows["id"] + "#" + positions)
        parts.append(rows)
    news = pd.concat(parts, ignore_index=True)
    if WRITTEN_TIME in news:
        # One file may have too few dates to show a placeholder, or mix tickers and sources of which only some have one.
        location = f"data.{role}, or of one of its tickers or sources,"
        news = delay_placeholder_times(news, ["entity", "source"], location, conventions.exchange_zone, ledger)
        news = news.drop(columns=WRITTEN_TIME)
    news = drop_repeated_stories(news, role, ledger)
    if news.empty:
        raise InputError(f"data.{role}: no row has a text.")
    return news.reset_index(drop=True)


def drop_repeated_stories(news: pd.DataFrame, role: str, ledger: Ledger) -> pd.DataFrame:
    """Return `news` without dated rows that repeat an earlier row. They are counted under `role`."""
    is_repeat = news.filter(["entity", *PERMANENT_TYPES, "time", "text", "source"]).duplicated() & news["time"].notna()
    return ledger.drop(news, is_repeat, role, "same ticker, time and text as another row")


def _with_text(source: Source, role: str, conventions: Conventions, ledger: Ledger) -> tuple[Source, pd.Series]:
    """Return the rows of `source` that have a text, and the texts. An empty cell falls back to the next text column."""
    name = conventions.columns.require(source.rows, "text", source.name)
    ledger.note(f"Texts of data.{role} are from column {name!r}.")
    text = as_prose(source.rows[name])
    is_named = plain(name) in map(plain, conventions.columns.given("text"))
    for fallback in [] if is_named else conventions.columns.ranked(source.rows, "text"):
        if len(replacements := as_prose(source.rows.loc[text.isna(), fallback]).dropna()):
            ledger.count(role, f"no text in column {name!r}, so {fallback!r} was used", len(replacements))
            text = text.fillna(replacements)
    return Source(source.name, ledger.drop(source.rows, text.isna(), role, "no text")), text


def _tidy(
    source: Source, role: str, text: pd.Series, conventions: Conventions, ledger: Ledger, dated: bool
) -> pd.DataFrame:
    """Return one row per row of `source` and ticker, indexed like `source`."""
    times = read_publication_times(source, conventions, ledger, required=dated)
    exploded = _explode_entities(source, conventions.columns)
    index = exploded.index
    source = Source(source.name, exploded.reset_index(drop=True))
    text = text[index].reset_index(drop=True)
    identifiers = read_identifiers(source, conventions.columns, prefer_ticker=True)
    columns = {
        "id": f"{role}/{source.name}:" + index.astype("str"),
        "entity": identifiers.pop("entity"),
        **{name: values[index].reset_index(drop=True) for name, values in times.items()},
        "text": text,
        "about": read_mentions(source.rows, text, conventions.columns, source.name),
    }
    return pd.DataFrame(columns | identifiers).set_axis(index)


def _explode_entities(source: Source, columns: Columns) -> pd.DataFrame:
    """Return the rows of `source`, with a row that lists several tickers repeated for each."""
    rows, headers = source.rows, find_identifier_columns(source, columns)
    if "entity" not in headers or (lists := split_identifier_lists(rows[headers["entity"]])).empty:
        return rows
    cells = lists.reindex(rows.index).fillna(rows[headers["entity"]].astype("str")).explode().astype("str")
    rows = rows.loc[cells.index].assign(**{headers["entity"]: cells.array})
    # The other identifiers and the company name of such a row do not say which of its tickers they belong to.
    others = {*headers.values(), *columns.find_all(rows, "about")} - {headers["entity"]}
    return rows.assign(**{name: rows[name].mask(rows.index.duplicated(keep=False)) for name in others})


def own_split(source: Source, conventions: Conventions) -> pd.Series:
    name = conventions.columns.find(source.rows, "split", source.name)
    if name is None:
        return pd.Series(index=source.rows.index, dtype="str")
    given = spelling(source.rows[name]).fillna("(empty)")
    if len(unknown := given[~given.isin(SPLIT_NAMES)]):
        raise InputError(
            f"{source.name}, column {name!r}, row {unknown.index[0]}: a split is train, val or test, "
            f"not {listed(unknown.unique())}."
        )
    return given.map(SPLIT_NAMES).astype("str")


def body_column(source: Source, columns: Columns) -> str:
    """Of a title and a body, the body."""
    names = columns.find_all(source.rows, "text") or [columns.require(source.rows, "text", source.name)]
    if len(names) > 1 and columns.given("text"):
        raise InputError(f"{source.name}: {listed(names)} cannot all be the text. Give each text a row of its own.")
    return max(names, key=lambda name: source.rows[name].astype("str").str.len().sum())
