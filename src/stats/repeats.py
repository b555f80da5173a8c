"""Keys by which a text's repeats are known."""

import hashlib
import unicodedata
from functools import cache

import pandas as pd
import regex

# Emoji stay, because on social media they can be the whole message.
NOT_WORDING = regex.compile(r"[^\p{L}\p{Extended_Pictographic}]+")


def _repeat_key(text: str) -> str:
    wording = NOT_WORDING.sub("", unicodedata.normalize("NFKD", text).casefold()) or text
    return hashlib.blake2b(wording.encode(), digest_size=8).hexdigest()


def repeat_keys(texts: pd.Series) -> pd.Series:
    """One key for texts that differ only in case, accents, spacing, punctuation or numbers.

    Numbers count for nothing because outlets round them differently when they run the same story.
    """
    return texts.map(cache(_repeat_key))


def content_keys(rows: pd.DataFrame) -> pd.Series:
    """One key for rows that are the same in every cell."""
    cells = zip(*(own.fillna("").tolist() for _, own in rows.items()), strict=True)
    keys = [hashlib.blake2b("\0".join(own).encode(), digest_size=12).hexdigest() for own in cells]
    return pd.Series(keys, rows.index, dtype="str")
