"""Which articles hold a term from every group, by Arrow's regular expressions."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

# Arrow's \b knows only ASCII. Chinese has no spaces, so its characters bound a word as a space would.
EDGE = r"[^\pL\pN\pM]|\p{Han}"
BETWEEN_WORDS = r"[\s\p{Z}\-]+"
# The rarest group goes first, since it leaves least to search. Its rarity is judged on this many articles.
SAMPLED = 200


@cache
def _accented() -> dict[str, str]:
    forms: dict[str, str] = defaultdict(str)
    for letter in map(chr, [*range(0xC0, 0x500), *range(0x1E00, 0x1F00)]):
        if len(parts := unicodedata.normalize("NFD", letter)) > 1 and letter.islower():
            forms[parts[0]] += letter
    return forms


def _letter(letter: str) -> str:
    """With any accent, whether that is part of the letter or a mark after it."""
    if letter in _accented():
        return rf"[{letter}{_accented()[letter]}][\x{{300}}-\x{{36f}}]?"
    return {"*": r"[\pL\pM]*", "'": "['’]", "’": "['’]"}.get(letter) or (
        letter if letter.isalnum() else rf"\Q{letter}\E"
    )


def pattern(terms: Sequence[str]) -> str:
    """Any of the terms as whole words, whatever the case or accents. A * stands for any letters."""
    bounded: dict[tuple[bool, bool], list[str]] = defaultdict(list)
    for term in terms:
        bare = unicodedata.normalize(
            "NFC", regex.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", term.lower()))
        )
        words = regex.split(r"[\s\-]+", bare.strip())
        opens, closes = (not regex.match(r"\p{Han}", end) for end in (words[0][:1], words[-1][-1:]))
        bounded[opens, closes].append(BETWEEN_WORDS.join("".join(map(_letter, word)) for word in words))
    return "|".join(
        f"{f'(?:^|{EDGE})' * opens}(?i:{'|'.join(own)}){f'(?:$|{EDGE})' * closes}"
        for (opens, closes), own in bounded.items()
    )


class Keywords:
    def __init__(self, groups: Mapping[str, Sequence[str]]) -> None:
        self._patterns = [pattern(terms) for terms in groups.values()]
        self._sorted = False

    def __call__(self, articles: pa.Table) -> np.ndarray:
        """An article is a row. Its terms may stand in any of the columns."""
        if not self._sorted:
            sample = articles.slice(0, SAMPLED)
            self._patterns, self._sorted = sorted(self._patterns, key=lambda own: _holds(sample, own).sum()), True
        places, found = np.arange(len(articles)), np.zeros(len(articles), dtype=bool)
        for own in self._patterns:
            held = _holds(articles, own)
            articles, places = articles.filter(held), places[held]
        found[places] = True
        return found


def _holds(articles: pa.Table, wanted: str) -> np.ndarray:
    found = [pc.match_substring_regex(column, wanted).fill_null(False) for column in articles.columns]
    return np.asarray(np.any([own.to_numpy() for own in found], axis=0), dtype=bool)
