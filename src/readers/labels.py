"""Labels to class names."""

import difflib
from collections.abc import Sequence

import pandas as pd
import regex

from ..errors import InputError, listed
from ..ledger import Ledger
from .values import as_code, as_text

LabelNames = dict[str | int, str] | list[str]

POLARITIES = ("negative", "neutral", "positive")
# Where one class is told from the rest, the name of the rest.
OTHER = "other"
MEANINGS = {
    word: polarity
    for polarity, words in {
        "negative": "negative neg bearish 负面 负向 负 消极 利空 看跌 負面 "
        "negativo negativa bajista pesimista pessimistic",
        "neutral": "neutral neu 中性 中立 neutro neutra",
        "positive": "positive pos bullish 正面 正向 正 积极 利好 看涨 positivo positiva alcista optimista optimistic",
    }.items()
    for word in words.split()
}
CERTAIN_CODES = (
    {"0": "negative", "1": "positive"},
    {"-1": "negative", "1": "positive"},
    {"-1": "negative", "0": "neutral", "1": "positive"},
)
SLIPS_RARER_BY = 4
ENTITY_LABEL = r"""[{,]\s*['"](?P<name>.+?)['"]\s*:\s*['"]?(?P<label>[^'",}]+)['"]?\s*(?=[,}])"""


def spelling(cells: pd.Series) -> pd.Series:
    return as_code(cells).str.lower().str.removeprefix("+").str.removesuffix(".")


def entity_labels(cells: pd.Series) -> pd.DataFrame:
    """A `name` and a `label` for each entity of SEntFiN-style cells, `{'A': 'positive', 'B': 'negative'}`.

    Matched by pattern, since names with an apostrophe leave some of these cells unparsable.
    """
    text = as_text(cells)
    found = text[text.str.startswith("{")].str.extractall(ENTITY_LABEL).droplevel("match")
    return found.assign(label=spelling(found["label"]))


def respelt(labels: pd.Series, given: LabelNames | None, ledger: Ledger) -> pd.Series:
    """A rare label that is a slip of the hand away from one far commoner is that one, unless the user has named it."""
    counts, slips = labels.value_counts(), {}
    named = set(spelling(pd.Series(list(given), dtype="str"))) if isinstance(given, dict) else set()
    for label in counts.index.difference([*MEANINGS, *named]):
        common = [
            own
            for own in counts.index.intersection([*MEANINGS, *named])
            if counts[own] >= SLIPS_RARER_BY * counts[label] and abs(len(own) - len(label)) <= 1 and len(own) > 3
        ]
        if (
            not regex.search(r"\d|[+-]$", label)
            and len(close := difflib.get_close_matches(label, common, cutoff=0.8)) == 1
        ):
            slips[label] = close[0]
            ledger.note(f"The label {label!r}, on {counts[label]:,} of the rows, was read as {close[0]!r}.")
    return labels.replace(slips)


def class_names(labels: Sequence[str], given: LabelNames | None, option: str, source: str) -> dict[str, str]:
    """The class of each distinct label: by the user's names, else by its meaning where that is certain."""
    labels = sorted(set(labels), key=_numbers_first)
    names = {label: MEANINGS[label] for label in labels if label in MEANINGS}
    if given is None:
        codes = next((codes for codes in CERTAIN_CODES if set(codes) == set(labels) - set(names)), {})
        # Beside a class that the codes lack, 0 and 1 may be two of three.
        names |= codes if set(names.values()) <= set(codes.values()) else {}
    else:
        names |= _given_names(labels, given, option)
    if unknown := [label for label in labels if label not in names]:
        example = ",".join(f"{label}:CLASS" for label in unknown[:4])
        raise InputError(
            f"{source}: the meaning of the labels {listed(unknown)} is not certain. Say what each means with "
            f"'{option}={{{example}}}', where CLASS is negative, neutral or positive."
        )
    names = {label: names[label] for label in labels}
    if len(set(names.values())) < 2:
        raise InputError(f"{source}: every label is {listed(set(names.values()))}. A classifier needs two classes.")
    if not {"positive", "negative"} & set(names.values()):
        raise InputError(f"{option}: a sentiment score needs a class named positive or negative.")
    return names


def check_codes_agree(labels: pd.Series, files: pd.Series, names: dict[str, str]) -> None:
    """0 is negative in a file of 0 and 1, and neutral in a file of -1, 0 and 1."""
    for file, own in labels.groupby(files):
        if set(own) == {"0", "1"} and names["0"] == "neutral":
            raise InputError(
                f"{file} has the labels 0 and 1, where 0 is usually negative, but another file has -1. Recode it, or "
                "confirm that 0 is neutral with 'data.label_names={-1:negative,0:neutral,1:positive}'."
            )


def ordered(classes: Sequence[str]) -> list[str]:
    """Negative to positive, then any other class by name."""
    return [name for name in POLARITIES if name in classes] + sorted(set(classes) - set(POLARITIES))


def _numbers_first(label: str) -> tuple[float, str]:
    return (int(label) if label.lstrip("-").isdigit() else float("inf"), label)


def _given_names(labels: Sequence[str], given: LabelNames, option: str) -> dict[str, str]:
    if isinstance(given, dict):
        pairs = dict(zip(spelling(pd.Series(list(given), dtype="str")), given.values(), strict=True))
    elif len(given) == len(labels) and all(label.lstrip("-").isdigit() for label in labels):
        pairs = dict(zip(labels, given, strict=True))
    else:
        raise InputError(
            f"{option} as a list names numeric codes from lowest to highest, one name each, but the labels are "
            f"{listed(labels)}. Pair them up instead, as in '{option}={{{labels[0]}:negative}}'."
        )
    return {label: _class_name(name, option) for label, name in pairs.items()}


def _class_name(name: str, option: str) -> str:
    name = name.strip().lower()
    # A slip here would make a class of its own that counts for nothing in the score.
    if name not in MEANINGS and (close := difflib.get_close_matches(name, POLARITIES, n=1, cutoff=0.7)):
        raise InputError(f"{option}: {name!r} would not count towards the score. Did you mean {close[0]}?")
    return MEANINGS.get(name, name)
