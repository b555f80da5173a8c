"""A filing as EDGAR serves it (HTML, inline XBRL or a full submission) to its prose, firm and date."""

import calendar
import html
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import regex

from .files import read_text
from .limits import check_document, check_length
from .markup import html_text
from .paragraphs import recover_paragraphs
from .tables import reading

DATE = rf"(?i:\b(?:{'|'.join(calendar.month_name[1:])})\s+\d\d?\s*,\s*\d{{4}})"
SIGNED = regex.compile(r"(?i)duly\s+caused\s+this\s+(?:\w+\s+){0,5}to\s+be\s+signed")
ITEM = regex.compile(r"(?im)^[^\S\n]*(?:part\s+i+\W+)?items?[^\S\n]*(\d\d?[ABC]?)(?![\d,]|\.\d|\p{Ll}{2})[^\n]{0,150}$")
NO_VALUE = regex.compile(r"(?i)n/?a|none|no\b.*(symbol|trading).*|not .*|true|false|\W*")
# An item that is this short and says so stands in another document.
POINTER, LONGEST_POINTER = regex.compile(r"(?i)by\s+reference"), 800
HEADER = {
    "cik": "CENTRAL INDEX KEY",
    "name": "COMPANY CONFORMED NAME",
    "form": "CONFORMED SUBMISSION TYPE",
    "date": "FILED AS OF DATE",
}
TAGGED = {
    "cik": "EntityCentralIndexKey",
    "name": "EntityRegistrantName",
    "form": "DocumentType",
    "entity": "TradingSymbol",
}
COVER = {
    "name": r"(?i)([^\s_\-][^\n]*?)[\s_\-]*\(exact\s+name\s+of",
    "form": r"(?i)\bform\s+(10-K|8-K|10-Q)",
}


@dataclass(frozen=True)
class Filing:
    text: str
    # `cik`, `name`, `form`, `date` and the ticker as `entity`, as far as it says.
    facts: dict[str, str]


def read_filing(path: Path, items: Sequence[str]) -> Filing:
    """With `items`, a 10-K is narrowed to those, and has no text if it lacks them all."""
    with reading(path):
        check_document(path, plain_text=False)
        raw = read_text(path)
    header, _, documents = raw.partition("<DOCUMENT>")
    # The first document is the report, and the rest are its exhibits.
    main = documents.partition("</DOCUMENT>")[0].partition("<TEXT>")[2] or raw
    is_html = regex.search(r"(?i)<(html|div|p|font)\b", main[:200_000])
    text = (
        html_text(main)
        if is_html
        else regex.sub(r"(?s)<TABLE>.*?</TABLE>|</?[A-Z]+>", "\n", main.replace("<PAGE>", "\f"))
    )
    check_length(len(text), path)
    facts = _from_text(text, path) | _tagged(main)
    facts |= {
        fact: found[1].strip()
        for fact, label in HEADER.items()
        if documents and (found := regex.search(f"{label}:(.+)", header))
    }
    if items and facts.get("form", "").upper().startswith("10-K"):
        text = _narrowed(text, items)
    return Filing("\n".join(recover_paragraphs(_without_cover(text)).paragraphs), facts)


def _tagged(markup: str) -> dict[str, str]:
    found = {
        fact: regex.search(rf"""(?s)name=["']dei:{tag}["'][^>]*>(.*?)</ix:""", markup) for fact, tag in TAGGED.items()
    }
    facts = {fact: html.unescape(regex.sub("<[^>]*>", "", own[1])).strip() for fact, own in found.items() if own}
    return {fact: own for fact, own in facts.items() if not NO_VALUE.fullmatch(own)}


def _from_text(text: str, path: Path) -> dict[str, str]:
    """A bare report does not say when it was filed. It was signed that day or just before."""
    facts = {fact: found[1].strip() for fact, form in COVER.items() if (found := regex.search(form, text[:20_000]))}
    signatures = [text[found.end() : found.end() + 3000] for found in SIGNED.finditer(text)]
    if signatures and "name" not in facts and (found := regex.search(r"authorized\.\s+([^\n]+)", signatures[0])):
        facts["name"] = found[1].strip()
    named = regex.findall(r"(?<!\d)(?:19|20)\d\d-\d\d-\d\d(?!\d)", path.name)
    dates = pd.to_datetime(
        [*named, *(" ".join(own.split()) for each in signatures for own in regex.findall(DATE, each)[:1])],
        format="mixed",
        errors="coerce",
    ).dropna()
    return facts | ({"date": f"{dates.max():%Y%m%d}"} if len(dates) else {})


def _without_cover(text: str) -> str:
    """From the first item to the signatures, which exhibits may follow. Statements after those are left out too."""
    first, signed = ITEM.search(text) or regex.search(r"(?im)^\W*item\s*\d", text), SIGNED.search(text)
    start = first.start() if first else 0
    return text[start : text.rfind("\n\n", 0, signed.start()) if signed and signed.start() > start else None]


def _narrowed(text: str, items: Sequence[str]) -> str:
    """The table of contents has each heading too, so the longest stretch under it is the item."""
    marks = [(found[1].upper(), found.start()) for found in ITEM.finditer(text)]
    # Some repeat the heading on every page.
    marks = [mark for last, mark in zip([("", 0), *marks], marks, strict=False) if mark[0] != last[0]]
    stretches = [
        (item, text[start:end]) for (item, start), (_, end) in zip(marks, [*marks[1:], ("", len(text))], strict=False)
    ]
    found = (max((own for item, own in stretches if item == wanted.upper()), key=len, default="") for wanted in items)
    return "\n\n".join(
        own for own in found if not (POINTER.search(own) and len(" ".join(own.split())) < LONGEST_POINTER)
    )
