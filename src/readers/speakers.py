"""Telling the lines of a transcript that name a speaker from those that are spoken."""

from collections import Counter
from collections.abc import Iterable

import regex

_WORD = r"\p{Lu}[\p{L}'’.&-]*"
_NAME = rf"{_WORD}(?: (?:{_WORD}|van|von|de|del|la|der|\d\d?)){{0,3}}"
# A role or a firm: capitalised words and what joins them, so that no sentence can pass for one.
_ROLE = rf"{_WORD}(?:(?:,? | [-–—]+ )(?:{_WORD}|of|and|the|for|&))*"
_LABEL = rf"(?:[QA] ?[-–—] )?(?P<name>{_NAME})(?:(?: [-–—]+ |, | ?\()(?P<role>{_ROLE})\)?)?(?: \[\d+\])?"
ALONE = regex.compile(rf"{_LABEL}:?")
LEADING = regex.compile(rf"{_LABEL}: (?P<rest>[\"“]?[\p{{Lu}}\p{{N}}].*)")
ROLE_ALONE = regex.compile(rf"(?=.*\b(?:Officer|Analyst|President|Director|Chair\w*|Relations|C[EFO]O)\b){_ROLE}")
# A full stop that ends a firm's or a person's name, and no sentence.
ENDED = regex.compile(r"(?<!\b(?:Inc|Co|Corp|Ltd|Jr|Sr|L\.L\.C|L\.P|S\.A|N\.V))\.$")
NO_NAME = regex.compile(
    r"\b(?:In|On|At|For|From|To|The|Our|We|And|But|So|Now|Thank|Thanks|Good|Yes|Hi|Hello|North|South|Europe|Asia|America"
    r"|Statements?|Results?|Quarter|Year|Revenues?|Sales|Outlook|Guidance|Highlights|Earnings|Margins?|Note|Slide)\b"
)


class Speakers:
    def __init__(self, lines: Iterable[str]) -> None:
        self._leading = Counter(found["name"] for line in lines if (found := LEADING.fullmatch(line)))

    def label(self, line: str) -> tuple[str, str] | None:
        """Who speaks and the rest of the line, for `Ann Lee: Hello.`, or `Ann Lee -- CEO` on a line of its own."""
        found = LEADING.fullmatch(line) or (None if ENDED.search(line) else ALONE.fullmatch(line))
        if not found or NO_NAME.search(name := found["name"]):
            return None
        rest = found.groupdict().get("rest") or ""
        # One word, as in `Tim:` or `EPS:`, is a name only if it keeps coming back with something to say.
        named = " " in name or name == "Operator" or (self._leading[name] > 1 and rest[:1].isalpha())
        return (name, rest) if named else None
