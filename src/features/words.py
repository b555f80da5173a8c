"""Texts to words, for the classifiers that have no encoder."""

import re

# Chinese has no spaces, so each character counts as a word.
WORD = r"[^\W\u4e00-\u9fff]+|\S"


def words_of(text: str) -> list[str]:
    return re.findall(WORD, text.lower())
