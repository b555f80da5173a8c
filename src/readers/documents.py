"""A document on disk to its text and its paragraphs."""

from pathlib import Path

import pandas as pd

from ..ledger import Ledger
from . import files
from .columns import Columns
from .limits import check_document, check_length
from .paragraphs import recover_paragraphs
from .paths import ending
from .tables import reading

PAGES = (".html", ".htm", ".xhtml")
DOCUMENTS = (".txt", ".md", ".pdf", *PAGES)


def is_document(path: Path, columns: Columns) -> bool:
    """A spreadsheet's Unicode Text export ends in .txt too, and has a header with tabs."""
    if ending(path) != ".txt":
        return ending(path) in DOCUMENTS
    with reading(path), files.open_bytes(path) as file:
        header = files.decode(file.read(4096), errors="ignore").lstrip().partition("\n")[0]
    return columns.recognised(header.split("\t")) < 2


def read_document(path: Path) -> str:
    with reading(path):
        check_document(path, plain_text=ending(path) not in (".pdf", *PAGES))
        text = _text_of(path) if path.stat().st_size else ""
    check_length(len(text), path)
    return text


def _text_of(path: Path) -> str:
    """Each format's library is imported only where it is needed."""
    if ending(path) == ".pdf":
        from .pdf import pdf_text

        return pdf_text(path)
    if ending(path) in PAGES:
        from .markup import html_text

        return html_text(files.read_text(path))
    return files.read_text(path)


def paragraphs_of(text: str, ledger: Ledger) -> list[str]:
    prose = recover_paragraphs(text)
    for what, count in prose.left_out.items():
        ledger.count("lines of documents", what, count)
    if prose.divided:
        ledger.note("Text with no paragraph breaks was divided at the ends of sentences, about every 80 words.")
    return prose.paragraphs


def paragraph_table(name: str, path: Path, ledger: Ledger) -> pd.DataFrame:
    """`file`, `paragraph` and `text`. A document with no prose keeps one empty row."""
    texts = paragraphs_of(read_document(path), ledger) or [""]
    return pd.DataFrame({"file": name, "paragraph": range(1, len(texts) + 1), "text": texts})
