"""A transcript to sentences, each with its speaker and section where the text gives them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import regex
from sentencex import segment

from .files import read_text
from .limits import check_document, check_length
from .speakers import ROLE_ALONE, Speakers

PREPARED, QUESTIONS = "prepared remarks", "Q&A"
SECTIONS = {
    PREPARED: regex.compile(r"(?i)(prepared remarks|presentation|management discussion( section)?)\W*"),
    QUESTIONS: regex.compile(r"(?i)(questions?[ -](and|&)[ -]answers?|q ?(&|and) ?a)([ -](session|section))?\W*"),
}
# Lists of names, which nobody speaks.
ROSTER = regex.compile(r"(?i)((company|corporate|(conference )?call) participants|executives|analysts|contents)\W*")
ENDED = regex.compile(r"[.?!。？！][\"'”’)\]]*$")
WIDEST_WRAP = 120


@dataclass(frozen=True, eq=False)
class Call:
    """One entry a sentence. A speaker or section that is not known is empty, and a missing measure is NaN."""

    sentences: tuple[str, ...]
    speakers: tuple[str, ...]
    sections: tuple[str, ...]
    measures: np.ndarray | None = None


def read_lines(path: Path) -> list[str]:
    """For the layouts that have a sentence on each line. Empty lines stay, since a row of measures may go with one."""
    check_document(path, plain_text=True)
    check_length(len(text := read_text(path)), path)
    return [line.strip() for line in regex.split(r"\r\n?|\n", text.rstrip())]


def as_listed(lines: list[str]) -> Call:
    return Call(tuple(lines), ("",) * len(lines), ("",) * len(lines))


def parse_transcript(lines: list[str], language: str) -> Call:
    rows = [
        (sentence.strip(), speaker, section)
        for paragraph, speaker, section in _paragraphs([" ".join(line.split()) for line in lines])
        for sentence in segment(language, paragraph)
        if regex.search(r"[\p{L}\p{N}]", sentence)
    ]
    sentences, speakers, sections = zip(*rows, strict=True) if rows else ((), (), ())
    if QUESTIONS in sections:
        sections = tuple(section or PREPARED for section in sections)
    return Call(sentences, speakers, sections)


def _paragraphs(lines: list[str]) -> Iterator[tuple[str, str, str]]:
    speaker = section = ""
    speakers, roster, just_named = Speakers(lines), False, False
    for line in _unwrapped(lines, speakers):
        # Some vendors give the role on the line under the name.
        if (just_named and ROLE_ALONE.fullmatch(line)) or not regex.search(r"[\p{L}\p{N}]", line):
            just_named = False
            continue
        label = speakers.label(line)
        just_named = label is not None and not label[1]
        if heading := next((name for name, form in SECTIONS.items() if form.fullmatch(line)), None):
            section, roster = heading, False
        elif ROSTER.fullmatch(line):
            roster = True
        elif label:
            speaker, roster = label[0], roster and just_named
            yield label[1], speaker, section
        elif not roster or ENDED.search(line):
            roster = False
            yield line, speaker, section


def _is_heading(line: str, speakers: Speakers) -> bool:
    named = (label := speakers.label(line)) is not None and not label[1]
    return named or any(form.fullmatch(line) for form in (ROLE_ALONE, ROSTER, *SECTIONS.values()))


def _unwrapped(lines: list[str], speakers: Speakers) -> Iterator[str]:
    """Join what hard line breaks have cut. Elsewhere a line's end is a sentence's, with or without a full stop."""
    width = max(map(len, lines), default=0)
    wrapped = width <= WIDEST_WRAP and any(line[:1].islower() for line in lines)
    held = ""
    for last, line in zip(["", *lines], lines, strict=False):
        # A wrapped line is one that had no room for the next word.
        full = wrapped and len(last) + len(line.partition(" ")[0]) >= 0.9 * width
        runs_on = full or (line[:1].islower() and not ENDED.search(last))
        if (
            last
            and line
            and runs_on
            and not (_is_heading(last, speakers) or _is_heading(line, speakers) or speakers.label(line))
        ):
            held = f"{held} {line}"
        else:
            yield from filter(None, [held])
            held = line
    yield from filter(None, [held])
