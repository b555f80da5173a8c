"""Finding the texts and periods that cannot be evidence, because the model was trained or validated on them.

A label may have been made with hindsight, for example from the next period's return. The model then reproduces it on
the labelled text, and partly on any text about the same event.
"""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

from ..contracts import RunView
from ..readers.dates import END_OF_DAY, is_day_end
from ..readers.entities import is_compatible_market, parse_ticker
from ..readers.identifiers import MATCHED_TYPES
from ..stats.containment import find_edited_copies

# An optional column of the table that a VAR reads: True in the periods whose outcome may be a training label.
EXCLUDED = "excluded"
PEER_MEAN = "peer_mean"
# The table that replaces `index` in tests, where the model was trained on some of the letters.
OUT_OF_SAMPLE_INDEX = "index_out_of_sample"


def is_training_text(texts: pd.DataFrame, fitted_on: pd.DataFrame) -> pd.Series:
    """Return a mask of the rows of `texts` whose `group` is among the training rows in `fitted_on`."""
    return texts["group"].isin(fitted_on["group"])


def add_edited_copies(texts: pd.DataFrame, view: RunView) -> pd.DataFrame:
    """Return `view.fitted_on` with a row for each `group` of `texts` that is an edited copy of a training text.

    A saved model has no training texts, so they must be in the input `labelled`.
    """
    labelled = view.inputs.get("labelled")
    if labelled is None or not (mask := is_training_text(labelled, view.fitted_on)).any():
        return view.fitted_on
    # A training text that occurs verbatim is already located.
    originals = labelled.loc[mask & ~labelled["group"].isin(texts["group"]), "text"]
    if originals.empty:
        return view.fitted_on
    copies = texts.loc[find_edited_copies(texts["text"], originals), ["group"]]
    return pd.concat([view.fitted_on, copies], ignore_index=True)


def locate_training_texts(texts: pd.DataFrame, fitted_on: pd.DataFrame) -> pd.DataFrame:
    """Return the `entity` and `time` of each training text, with entities spelt as in `texts`.

    Those are the occurrences of a training text among `texts`, and the dated rows of `fitted_on`. A dated row with no
    entity belongs to the only entity of `texts`, or else to those that have a text at exactly its clock time.
    """
    dated = fitted_on.reindex(columns=["group", "entity", "time"]).dropna(subset="time")
    dated = dated.astype({"entity": "str", "time": texts["time"].dtype})
    if len(entities := texts["entity"].dropna().unique()) == 1:
        dated = dated.fillna({"entity": entities[0]})
    is_date, is_absent = is_day_end(dated["time"]), ~dated["group"].isin(texts["group"])
    clock_times = dated.loc[dated["entity"].isna() & is_absent & ~is_date, "time"]
    occurrences = texts.loc[is_training_text(texts, fitted_on) | texts["time"].isin(clock_times), ["entity", "time"]]
    # A text with a bare date may have appeared before or after that day's close.
    dated = pd.concat([dated, dated.assign(time=dated["time"] - END_OF_DAY)[is_date & is_absent]])
    # A labelled row may list several tickers, and a company name may contain a comma.
    dated = pd.concat([dated, dated.assign(entity=dated["entity"].str.split(",")).explode("entity")])
    dated = dated[["entity", "time"]].dropna().rename(columns={"entity": "name"}).astype({"name": "str"})
    dated = dated.merge(_match_names(dated["name"].unique(), texts), on="name")
    return pd.concat([occurrences, dated[["entity", "time"]]], ignore_index=True).astype(occurrences.dtypes)


def _match_names(names: Iterable[str], texts: pd.DataFrame) -> pd.DataFrame:
    """Return each `name` of `names` with every `entity` of `texts` that has it as an identifier, in any spelling."""
    # A security is named after its last ticker, and its labelled texts may have an earlier one.
    identifiers = texts.filter(["entity", *MATCHED_TYPES]).drop_duplicates()
    by_code = defaultdict(set)
    for key in identifiers:
        for entity, identifier in zip(identifiers["entity"], identifiers[key], strict=True):
            if pd.notna(identifier):
                code, market = parse_ticker(identifier)
                by_code[code].add((entity, market))
    pairs = {
        (name, entity)
        for name in names
        for code, market in [parse_ticker(name)]
        for entity, other_market in by_code[code]
        if is_compatible_market(market, other_market)
    }
    return pd.DataFrame(list(pairs), columns=["name", "entity"], dtype="str")


def add_peer_mean(rows: pd.DataFrame, effect: str) -> pd.DataFrame:
    """Return `rows` with PEER_MEAN, if an entity is tested in a period that is EXCLUDED for another.

    Returns move together, so one entity's label reveals part of every other's outcome. The mean of the other entities'
    standardized `effect` in the same period is the control for that.
    """
    if EXCLUDED not in rows or not (rows[EXCLUDED].groupby(rows["date"]).nunique() > 1).any():
        return rows
    values = rows[effect].astype(float)
    by_entity = values.groupby(rows["entity"])
    values = (values - by_entity.transform("mean")) / by_entity.transform("std")
    by_date = values.groupby(rows["date"])
    peer_mean = (by_date.transform("sum") - values) / (by_date.transform("count") - 1).clip(lower=1)
    return rows.assign(**{PEER_MEAN: peer_mean.fillna(0)})
