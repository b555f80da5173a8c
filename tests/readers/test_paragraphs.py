import textwrap

import pytest
from helpers import REAL_DATA, needs_real_data, write, write_pdf

from tonecast.errors import InputError
from tonecast.readers.documents import read_document
from tonecast.readers.paragraphs import recover_paragraphs

PARAGRAPHS = [
    "Sales rose by 12% to $4.2 billion in 2020, and our long-term plan for the company is well ahead of its schedule. "
    "We opened nine stores in the United States. All of them are profitable.",
    "Costs were a different matter. Freight became dearer in every quarter, and we could pass on to our customers no "
    "more than a third of the increase, so that margins narrowed in Europe and Asia for the first time since the firm "
    "was founded. We are sorry for it.",
    "We expect a better year.",
    "The board proposes a dividend of 40 cents a share, as it did last year, and asks you to renew its authority to "
    "buy back shares at the annual meeting.",
]
TABLE = ["Revenue      4,200     3,750", "Net income     310      (12)"]
OPENING, CLOSING = ["Dear Shareholders:", ""], ["", "Yours sincerely,", "", "Chair of the Board", "March 1, 2021"]


def wrapped(width=70, indent="", between=("",)):
    return [line for text in PARAGRAPHS for line in (*textwrap.wrap(text, width, initial_indent=indent), *between)]


def paged(lines, size):
    pages = [lines[start : start + size] for start in range(0, len(lines), size)]
    return [["Arvane Inc. Annual Report 2020", "", *page, "", f"Page {number}"] for number, page in enumerate(pages, 1)]


LAYOUTS = {
    "a line each": "\n".join(PARAGRAPHS),
    "blank lines": "\n\n".join([OPENING[0], *PARAGRAPHS, *CLOSING]),
    "wrapped": "\n".join([*OPENING, *wrapped(), *TABLE, *CLOSING]),
    "narrow": "\r\n".join(wrapped(45)),
    "doubled returns": "\r\r\n".join(wrapped()),
    "indented": "\n".join(wrapped(indent="     ", between=())),
    "double spaced": "\n\n".join(wrapped()),
    "hyphenated": "\n".join(wrapped()).replace("company", "com-\npany").replace("profitable", "profit\xad\nable"),
    "pages": "\n".join(line for page in paged(wrapped(), 5) for line in page),
    "form feeds": "\f".join("\n".join(page[:-2]) for page in paged(wrapped(), 5)),
    "pull quote": "\n\n".join([*PARAGRAPHS, PARAGRAPHS[2]]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_paragraphs_are_the_same_however_the_lines_fall(layout):
    assert recover_paragraphs(LAYOUTS[layout]).paragraphs == PARAGRAPHS


def test_a_compound_keeps_its_hyphen():
    text = "Our long-term aim has not changed, and we will judge it by long-\nterm results and by no other mea-\nsure."
    assert recover_paragraphs(text).paragraphs == [text.replace("mea-\n", "mea").replace("\n", "")]


def test_chinese_lines_join_with_no_space():
    texts = [
        "过去一年，公司营业收入增长百分之十二，海外业务首次实现盈利，我们对未来的发展充满信心。",
        "感谢各位股东长期以来的信任与支持。",
    ]
    lines = [line for text in texts for line in textwrap.wrap(text, 18)]
    assert (
        recover_paragraphs("\n".join(["致股东的信", *lines[:2], "第 1 页", *lines[2:], "董事长"])).paragraphs == texts
    )


def test_pdf(tmp_path):
    pages = paged([*OPENING, *wrapped(), *TABLE, *CLOSING], 8)
    assert recover_paragraphs(read_document(write_pdf(tmp_path / "a.pdf", pages))).paragraphs == PARAGRAPHS
    with pytest.raises(InputError, match=r"b\.pdf cannot be read as a PDF"):
        read_document(write(tmp_path / "b.pdf", "not one"))


def test_html(tmp_path):
    first, second, third, fourth = (
        text.replace(" the ", "\n   the ").replace("a ", "<b>a</b>&nbsp;") for text in PARAGRAPHS
    )
    page = f"""<?xml version="1.0" encoding="utf-8"?><html><head><title>We make things for all of you.</title></head>
    <nav>Read all about what we do here.</nav><h1>To Our Shareholders</h1><p>{first}<!-- not this one -->
    <table><tr><td>Sales of goods and services in all of the regions</td><td>4,200</td><td>3,750</td></tr></table>
    <table><tr><td>{second}</td></tr></table><div>{third}<br><br>{fourth}</div>
    <p style="display: none">This is hidden from every reader.</p><script>var said = "nothing at all here.";</script>"""
    assert recover_paragraphs(read_document(write(tmp_path / "a.htm", page, "cp1252"))).paragraphs == PARAGRAPHS


@needs_real_data
def test_a_real_letter_reads_alike_as_pdf_and_as_text():
    pdf, text = (
        {"".join(filter(str.isalpha, own)) for own in recover_paragraphs(read_document(path)).paragraphs}
        for path in sorted((REAL_DATA / "letters/berkshire").glob("2021.*"))
    )
    assert len(pdf & text) >= 0.95 * max(len(pdf), len(text)) > 80
