"""Taking sentences out of a report: those that give its grade away, and those that the last one had too."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
import regex

GRADE = (
    r"(?:A{1,3}|B{1,3}|C{2,3})[+\-–]|\b(?i:aaa|bbb|bb|ccc|(?:aa|baa|ba|caa|a|b)[123])\b|\bAA\b"
    r"|[\"“][ABCD][\"”.,]|(?<=rated|of|at|to|is|are) [A-D]\b"
)
# Cheap to find, and each then judged by its sentence.
HINTS = ("rating", "rated", "grade", "moody", "fitch", "poor", "s&p", "s & p", "junk")
# These are grades wherever they stand.
PLAINLY = regex.compile(r"[ABC](?<!\w\w)(?:(?:BB?|CC|AA?)\b|aa?[1-3]\b|aa\b|[+\-–](?!\w))")
SENTENCE_END = regex.compile(r"[.?!](?<!\b(?i:inc|corp|co|ltd|u\.s|no)\.)\s")
TELLS = regex.compile(
    r"(?i:moody|\bfitch|standard\W+(?:and\W+)?poors?|s ?& ?p\b(?!\W*\d00)|(?:investment|speculative)\W?grade|\bjunk\b)"
    r"|(?i:(?:up|down)graded.{0,80}\bratings?\b|\bratings?\b.{0,80}(?:up|down)graded)"
    rf"|(?i:\b(?:ratings?|rated)\b).{{0,80}}?(?:{GRADE})|(?:{GRADE}).{{0,40}}(?i:\b(?:ratings?|rated)\b)",
    regex.S,
)
BREAK = regex.compile(r"(?<=[.?!。]) +|\n")
# Characters. Some vendors strip the punctuation, and a sentence is then taken to reach so far each way.
REACH = 300


def without_ratings(text: str) -> tuple[str, int]:
    """Less each sentence that names an agency or a grade, and how many there were. Too many go, not too few."""
    lowered, kept, done = text.lower(), [], 0
    # Lowering changes the length of a few letters, and places must agree.
    lowered = lowered if len(lowered) == len(text) else "".join(letter.lower()[0] for letter in text)
    hints = [place for hint in HINTS for place in _places(lowered, hint)]
    for place in sorted([*hints, *(found.start() for found in PLAINLY.finditer(text))]):
        if place >= done:
            before, after = text[max(place - REACH, done) : place], text[place : place + REACH]
            start = place - len(SENTENCE_END.split(before)[-1])
            end = place + len(SENTENCE_END.split(after, maxsplit=1)[0]) + 1
            if PLAINLY.search(own := text[start:end]) or TELLS.search(own):
                kept.append(text[done:start])
                done = end
    return " ".join([*kept, text[done:]]), len(kept)


def _places(text: str, hint: str) -> Iterator[int]:
    place = text.find(hint)
    while place >= 0:
        # Or every "operating" would be looked at.
        if hint != "rating" or not text[place - 1 : place].isalpha():
            yield place
        place = text.find(hint, place + 1)


def sentence_keys(text: str) -> tuple[list[str], np.ndarray]:
    """Its sentences, and a key for each that is the same whatever its figures."""
    sentences = BREAK.split(text)
    wording = pd.Series(sentences, dtype="str").str.lower().str.replace(r"[^\pL]+", "", regex=True)
    return sentences, pd.util.hash_array(wording.to_numpy(object))


def only_new(text: str, earlier: Collection[int]) -> str:
    sentences, keys = sentence_keys(text)
    return "\n".join(own for own, known in zip(sentences, np.isin(keys, np.asarray(earlier)), strict=True) if not known)
