"""Labelled texts to training, validation and test rows that share no text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from ..readers.conventions import Conventions
from ..readers.labels import LabelNames, check_codes_agree, class_names, respelt
from ..readers.tables import Source
from ..readers.texts import read_labelled
from ..stats.repeats import repeat_keys
from ..stats.splits import crossing, stratified_split

NO_ROWS = pd.DataFrame(
    columns=["id", "entity", "time", "text", "about", "target", "group", "split"], dtype="str"
).astype({"time": "datetime64[us, UTC]"})
# First digits of a group's hexadecimal key: three texts in sixteen.
UNNAMED = ("0", "1", "2")


@dataclass(frozen=True)
class SplitRule:
    val_share: float
    test_share: float
    val_from: date | None
    test_from: date | None
    timezone: str
    seed: int


def read_classes(
    sources: Mapping[str, Sequence[Source]],
    label_names: LabelNames | None,
    conventions: Conventions,
    ledger: Ledger,
    by_entity: bool = False,
) -> pd.DataFrame:
    """The rows of the roles `labelled` and `test`, each with its class as the `target`."""
    parts = {role: read_labelled(files, role, conventions, ledger) for role, files in sources.items()}
    if "test" in parts:
        parts["test"]["split"] = "test"
    rows = pd.concat(parts.values(), ignore_index=True)
    rows = rows.assign(label=respelt(rows["label"], label_names, ledger))
    names = class_names(rows["label"].unique(), label_names, "data.label_names", "The labelled texts")
    if label_names is None:
        check_codes_agree(rows["label"], rows["id"].str.rpartition(":")[0], names)
    rows = rows.assign(target=rows["label"].map(names).astype("str"))
    return _pairs(rows, ledger) if by_entity and _entities_differ(rows) else _whole_texts(rows, ledger)


def _entities_differ(rows: pd.DataFrame) -> bool:
    """Only then do the labels tell what is good for whom."""
    named = rows.dropna(subset="about").drop_duplicates(["text", "about"])
    return bool(named.drop_duplicates(["text", "target"]).duplicated("text").any())


def _pairs(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    ledger.note("Labels differ between the companies of one text, so a row is a company and a text (data.by_entity).")
    differing = rows.groupby("text")["target"].transform("nunique") > 1
    rows = ledger.drop(rows, differing & rows["about"].isna(), "labelled", "the text does not name the row's company")
    place = rows.groupby("id").cumcount()
    return rows.assign(id=rows["id"].mask(place > 0, rows["id"] + "#" + (place + 1).astype("str")))


def _whole_texts(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    rows = rows.assign(about=pd.Series(dtype="str")).drop_duplicates(["id", "target"])
    mixed, rows = rows.loc[rows.duplicated("id"), "id"], rows.drop_duplicates("id")
    return ledger.drop(rows, rows["id"].isin(mixed), "labelled", "its entities have different labels")


def with_some_unnamed(rows: pd.DataFrame) -> pd.DataFrame:
    """Stories often come with no company, so a classifier by entity also learns from texts with none marked."""
    agreed = rows.groupby("text")["target"].transform("nunique") == 1
    drawn = rows["group"].str[0].isin(UNNAMED)
    return rows.assign(about=rows["about"].mask(agreed & drawn & (rows["split"] == "train")))


def split_labelled(rows: pd.DataFrame, rule: SplitRule, ledger: Ledger) -> pd.DataFrame:
    """Fill in `group` and `split`. Splits that the user made stand, and we draw whichever they left out."""
    rows = rows.assign(group=repeat_keys(rows["text"]), split=rows["split"].fillna(_by_date(rows, rule)))
    rows = rows.assign(split=rows["split"].fillna("train"))
    given = set(rows["split"])
    repeats = crossing(rows["group"], rows["split"])
    rows = ledger.drop(rows, repeats & (rows["split"] == "val"), "labelled", "validation text repeats a training text")
    reason = "test text repeats a training or validation text"
    rows = ledger.drop(rows, repeats[rows.index] & (rows["split"] == "test"), "labelled", reason)
    rows = _one_row_a_text(rows, ledger)

    pool = rows[rows["split"] == "train"]
    val, test = (0 if "val" in given else rule.val_share), (0 if "test" in given else rule.test_share)
    if len(pool):
        drawn = stratified_split(pool["group"], pool["target"], val, test, rule.seed)
        rows = rows.assign(split=drawn.reindex(rows.index).fillna(rows["split"]))
    if "test" in given and not (rows["split"] == "test").any():
        raise InputError("Every test text repeats a training or validation text, so nothing is left to test on.")
    if given != {"test"}:
        _check_classes(rows)
        if (rule.val_share or "val" in given) and not (rows["split"] == "val").any():
            raise InputError("Every validation text repeats a training text, so nothing is left to validate on.")
    # An order that does not come from the file, so that sorting a file changes no result.
    return rows.sort_values(["group", "text", "about"], ignore_index=True)


def _by_date(rows: pd.DataFrame, rule: SplitRule) -> pd.Series:
    splits = pd.Series(np.nan, index=rows.index, dtype="str")
    for split, first in (("val", rule.val_from), ("test", rule.test_from)):
        if first is None:
            continue
        if len(undated := rows[rows["time"].isna() & rows["split"].isna()]):
            raise InputError(
                f"data.{split}_from needs a date on every labelled text, and {undated['id'].iloc[0]} has none."
            )
        splits[rows["time"] >= pd.Timestamp(first).tz_localize(rule.timezone, nonexistent="shift_forward")] = split
    for split, first in (("val", rule.val_from), ("test", rule.test_from)):
        if first is not None and not (splits == split).any():
            raise InputError(f"data.{split}_from={first} leaves no labelled text in the {split} split.")
    return splits


def _one_row_a_text(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """A text that stands twice would count twice in every metric. It keeps the label that most of its rows have."""
    pair = rows.groupby(["text", "about"], dropna=False).ngroup()
    votes = rows.groupby([pair, "target"])["id"].transform("size")
    leading = votes == votes.groupby(pair).transform("max")
    tied = rows["target"].where(leading).groupby(pair).transform("nunique") > 1
    rows = ledger.drop(rows, tied | ~leading, "labelled", "the same text has another label as often or more")
    return ledger.drop(rows, rows.duplicated(["text", "about"]), "labelled", "same text and label as another row")


def _check_classes(rows: pd.DataFrame) -> None:
    train = rows[rows["split"] == "train"]
    if missing := sorted(set(rows["target"]) - set(train["target"])):
        counts = rows.groupby("target")["group"].nunique()
        raise InputError(
            f"No training text is left for {listed(f'{name} ({counts[name]} distinct texts)' for name in missing)}. "
            "Each class needs three at the least, and texts that differ only in numbers or punctuation count as one."
        )
