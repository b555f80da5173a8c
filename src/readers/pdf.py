"""A PDF's text, with a blank line wherever its layout starts a paragraph and a form feed between pages."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2 as pdfium
import regex

from ..errors import InputError
from .files import open_bytes

# PDFium joins a line that ends in a hyphen to the next, and leaves one of these marks.
LINE = regex.compile(r"[^\r\n\ufffe\x02]*[^\s\ufffe\x02][^\r\n\ufffe\x02]*([\ufffe\x02])?")
# In the usual distance from one line to the next.
GAP, INDENT = 1.25, 0.8


@dataclass(frozen=True)
class Placed:
    text: str
    left: float
    baseline: float


def pdf_text(path: Path) -> str:
    try:
        with open_bytes(path) as file, pdfium.PdfDocument(file.read()) as document:
            pages = [_lines(page.get_textpage()) for page in document]
    except pdfium.PdfiumError as error:
        raise InputError(f"{path} cannot be read as a PDF: {error}") from error
    return "\f".join(map(_page, pages))


def _lines(page: Any) -> list[Placed]:
    lines = []
    for found in LINE.finditer(page.get_text_range()):
        text = found[0].rstrip("\ufffe\x02") + ("-" if found[1] else "")
        place = pdfium.raw.FPDFText_GetCharIndexFromTextIndex(page, found.start() + len(text) - len(text.lstrip()))
        left, bottom, *_ = page.get_charbox(max(place, 0), loose=True)
        lines.append(Placed(text.strip(), left, bottom))
    return lines


def _page(lines: list[Placed]) -> str:
    drops = [last.baseline - line.baseline for last, line in pairwise(lines) if len(last.text) > 20]
    # A low quantile, since on a page of short paragraphs most distances are between them.
    leading = float(np.quantile([drop for drop in drops if drop > 3] or [np.inf], 0.25, method="lower"))
    parts = [line.text for line in lines[:1]]
    for last, line in pairwise(lines):
        indented = line.left - last.left > INDENT * leading and last.text.endswith((".", "?", "!", "”", "。"))
        drop = last.baseline - line.baseline
        parts += ["", line.text] if drop > GAP * leading or (indented and drop > 0) else [line.text]
    return "\n".join(parts)
