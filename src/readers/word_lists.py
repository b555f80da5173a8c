"""Loughran and McDonald's word lists, in the forms in which they are passed round."""

from pathlib import Path

import pandas as pd

from ..errors import InputError
from .columns import Columns, plain
from .labels import MEANINGS
from .limits import check_zip
from .paths import WORKBOOKS, ending
from .tables import read_table, reading
from .values import as_number, as_prose, as_text

TONES = ("positive", "negative")


def read_word_list(path: Path) -> dict[str, list[str]]:
    """The positive and the negative words, in lower case."""
    found = _by_sheet(path) or _by_column(read_table(path, Columns({"text": "word"})), path)
    words = {tone: sorted(set(as_prose(own).dropna().str.lower())) for tone, own in found.items()}
    if not (words and all(words.values())):
        raise InputError(
            f"{path} is not a word list. It needs the columns Word, Positive and Negative, as the Loughran-McDonald "
            "master dictionary has; or Word and Sentiment; or sheets called Positive and Negative."
        )
    return words


def _by_sheet(path: Path) -> dict[str, pd.Series]:
    if ending(path) not in WORKBOOKS:
        return {}
    with reading(path):
        check_zip(path)
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype="str", na_filter=False, engine="calamine")
    found = {plain(name): grid[0] for name, grid in sheets.items() if plain(name) in TONES and not grid.empty}
    return found if len(found) == len(TONES) else {}


def _by_column(table: pd.DataFrame, path: Path) -> dict[str, pd.Series]:
    table = table.rename(columns=plain)
    if set(TONES) <= set(table):
        if "word" not in table:
            return {tone: table[tone] for tone in TONES}
        # A cell holds the year when the word was added, with a minus if it has since been removed.
        return {tone: table["word"][as_number(table[tone], str(path), ".") > 0] for tone in TONES}
    if "word" in table and (label := Columns().find(table, "label", str(path))):
        return {tone: table["word"][as_text(table[label]).str.lower().map(MEANINGS) == tone] for tone in TONES}
    return {}
