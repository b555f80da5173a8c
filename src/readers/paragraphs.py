"""A document's text to its paragraphs of prose, however its lines were broken."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import regex

HAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}，。、；：]")
WORD = regex.compile(r"[\p{L}--\p{Han}]+(?:[-'’][\p{L}--\p{Han}]+)*", regex.V1)
ENDED = regex.compile(r"[.?!:…。？！：][\"'”’»)\]）*]*$")
BULLET = regex.compile(r"(?:[•·▪●◦■\uf0a7\uf0b7]|[-–*] |\(?[a-z1-9]\) )")
RULE = regex.compile(r"^(?:[*=_-] ?){5,}")
LEADERS = regex.compile(r"(?:\. ?){6}")
FIGURE = regex.compile(r"[^\p{L}]+|\(?(?:US|R)?[$€£]?[\d.,]+(?:bn|m|x|pp|bps)\)?")
PAGE_NUMBER = regex.compile(
    r"(?i)[-–— ]*(?:page|p[aá]g(?:ina)?\.?|p\.|第)? ?\d{1,3}(?: ?(?:of|de|/) ?\d{1,3})? ?页?[-–— ]*"
)
FOOTNOTE = regex.compile(r"\*|\(\d\)|(?:Notes?|Notas?|Source|Fuente|注)[:：]")

SENTENCE_END = regex.compile(r"(?<=[\p{Ll}\d%)]{2}[.?!][\"”’]?)(?= [\p{Lu}\"“¿¡])|(?<=[。？！])")

# In words.
USUAL_PARAGRAPH, LONGEST_PARAGRAPH = 70, 400
WIDEST_WRAP = 200
# Letters of a proportional font vary in width, so a full line may hold this share of its neighbours' characters.
FULL = 0.8
FEWEST_WORDS, FEWEST_UNFINISHED = 5, 14
LONGEST_HEADER = 120


@dataclass(frozen=True)
class Line:
    text: str
    indent: int
    # What stood between it and the line before.
    blanks: int
    after_page: bool
    figures: bool


@dataclass(frozen=True)
class Prose:
    paragraphs: list[str]
    # Counts, by what they were.
    left_out: Counter[str]
    # Whether some had lost their breaks, and were cut by length.
    divided: bool


def recover_paragraphs(text: str) -> Prose:
    """A form feed in the text is a page break."""
    left_out: Counter[str] = Counter()
    lines = list(_body(_tidy(text).split("\n"), left_out))
    spellings = _spellings(text)
    paragraphs: dict[str, None] = {}
    after_table = False
    blocks = [(_joined(block, spellings), block[0].figures) for block in _blocks(lines)]
    longest = LONGEST_PARAGRAPH if len(lines) > 1 else LONGEST_PARAGRAPH // 2
    pieces = [
        piece
        for own, is_row in blocks
        for piece in ([(part, _is_row(part)) for part in _divided(own)] if _length(own) > longest else [(own, is_row)])
    ]
    for own, is_row in pieces:
        if is_row or _is_figures(own, 0.6 if _is_prose(own) else 0.4) or (after_table and FOOTNOTE.match(own)):
            left_out["part of a table of figures"] += 1
            after_table = True
        elif own in paragraphs:
            left_out["a paragraph printed twice, as a pull quote is"] += 1
        elif _is_prose(own):
            paragraphs[own] = None
            after_table = False
        else:
            left_out["a heading, greeting or signature"] += 1
    return Prose(list(paragraphs), left_out, len(pieces) > len(blocks))


def _length(text: str) -> float:
    """In words, of which Chinese has one to about two characters."""
    return len(WORD.findall(text)) + len(HAN.findall(text)) / 2


def _divided(text: str) -> Iterator[str]:
    held = ""
    for sentence in SENTENCE_END.split(text):
        if _length(held := held + sentence) >= USUAL_PARAGRAPH:
            yield held.strip()
            held = ""
    yield from filter(None, [held.strip()])


def _tidy(text: str) -> str:
    text = regex.sub(r"\r*\n|[\r\v\x85\u2028]", "\n", text).replace("\f", "\n\f\n").replace("\u2029", "\n\n")
    # A soft hyphen between spaces is what some converters make of a dash.
    text = regex.sub(r"\xad *\n *(?=\p{Ll})(?<=\p{L}\xad *\n *)", "", text.replace(" \xad ", " – "))
    return regex.sub(r"[\xad\u200b\ufeff]", "", text).replace("\xa0", " ").expandtabs()


def _body(raw: list[str], left_out: Counter[str]) -> Iterator[Line]:
    """The lines that are not page numbers or running headers."""
    turns = _page_turns(raw)
    blanks, page = 0, False
    for place, line in enumerate(raw):
        text = " ".join(line.split())
        if place in turns:
            left_out["a page number or running header"] += bool(text)
            page = True
        elif own := RULE.sub("", text):
            indent = len(line) - len(line.lstrip())
            yield Line(own, indent, blanks + 2 * (own != text), page, _is_row(line.strip()))
            blanks, page = 0, False
        else:
            blanks += 1


def _page_turns(raw: list[str]) -> set[int]:
    """A running header is a short line that comes back, but for its numbers, at the edges of pages or many times."""
    filled = [place for place, line in enumerate(raw) if line.strip(" ")]
    marks = {place for place in filled if raw[place] == "\f" or PAGE_NUMBER.fullmatch(raw[place].strip())}
    forms = {
        place: regex.sub(r"\d+", "0", " ".join(raw[place].split()))
        for place in filled
        if place not in marks and len(raw[place].strip()) <= LONGEST_HEADER and not _is_prose(raw[place].strip())
    }
    edges = {
        place
        for rank, place in enumerate(filled)
        if place in forms
        and (rank in (0, 1, len(filled) - 1) or marks.intersection(filled[max(rank - 2, 0) : rank + 3]))
    }
    at_edges, anywhere = Counter(forms[place] for place in edges), Counter(forms.values())
    return marks | {
        place
        for place, form in forms.items()
        if not form[0].islower()
        and ((place in edges and at_edges[form] > 1) or (anywhere[form] > 2 and not ENDED.search(form)))
        and not _is_row(raw[place].strip())
    }


def _is_figures(text: str, share: float) -> bool:
    if len(HAN.findall(text)) > len(text) * share:
        return False
    cells = [cell for cell in text.split() if cell not in "-–—"]
    return sum(bool(FIGURE.fullmatch(cell)) for cell in cells) > share * len(cells)


def _is_row(line: str) -> bool:
    """A wrapped line of prose may be full of figures too, but it does not set them in columns."""
    last = line.rsplit(None, 2)[-2:]
    side_by_side = len(last) == 2 and all(regex.fullmatch(r"[^\p{L}]*\d[^\p{L}]*(?<![,.;])", cell) for cell in last)
    in_columns = regex.search(r"\S {3,}[$€£(]* *\d[^\p{L}]*$", line) and not ENDED.search(line)
    return bool(LEADERS.search(line) or in_columns or (side_by_side and _is_figures(line, 0.3)))


def _is_prose(text: str) -> bool:
    words = WORD.findall(text)
    count = _length(text)
    # Names, posts and headings are in capitals.
    plain = sum(word[0].isupper() for word in words) < 0.6 * count
    if ENDED.search(text) and not text.endswith((":", "：")):
        return count >= FEWEST_UNFINISHED or (count >= FEWEST_WORDS and plain)
    return count >= FEWEST_UNFINISHED and plain


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    long = [line.text for line in lines if _width(line.text) > 30 and not line.figures]
    cut = sum(_width(text) <= WIDEST_WRAP and not ENDED.search(text) for text in long)
    # The points of a list have no full stop either, but they open with capitals.
    wrapped = cut > 0.5 * len(long) and sum(text[0].islower() or bool(HAN.match(text)) for text in long) > 0.15 * cut
    # In a double-spaced text, one blank line says nothing.
    spacing = int(wrapped and len(long) > 3 and all(line.blanks for line in lines[1:] if not line.after_page))
    start = 0
    for place in range(1, len(lines)):
        around = [_width(line.text) for line in lines[max(place - 4, 0) : place + 3] if not line.figures]
        if not _runs_on(lines[place - 1], lines[place], max([30, *around]) if wrapped else None, spacing):
            yield lines[start:place]
            start = place
    yield from filter(None, [lines[start:]])


def _width(text: str) -> int:
    return len(text) + len(HAN.findall(text))


def _runs_on(last: Line, line: Line, wrap: int | None, spacing: int) -> bool:
    ended, gap = ENDED.search(last.text), line.blanks > spacing and not line.after_page
    # A wrapped line may happen to open with a dash.
    if last.figures or line.figures or (BULLET.match(line.text) and (ended or gap or line.text[0] != "–")):
        return False
    if line.text[0].islower() and not (ended and (gap or line.after_page)):
        return True
    if gap:
        return False
    if wrap is None:
        return not ended and _is_prose(last.text)
    following = 2 if HAN.match(line.text) else len(line.text.partition(" ")[0])
    full = _width(last.text) + last.indent + following >= FULL * wrap
    if ended:
        heading = _width(line.text) < wrap / 2 and not ENDED.search(line.text)
        return full and not (line.after_page or heading or line.indent > last.indent)
    return full or (last.indent > line.indent and last.text.rsplit(None, 1)[-1][0].islower())


def _joined(block: list[Line], spellings: set[str]) -> str:
    parts = [block[0].text]
    for line in block[1:]:
        cut = regex.search(r"(?r)(\p{L}+)-$", parts[-1])
        if (
            cut
            and (rest := regex.match(r"\p{Ll}+", line.text))
            and not _is_compound(cut[1].lower(), rest[0], spellings)
        ):
            parts[-1] = parts[-1][:-1]
        parts += ["" if cut or HAN.match(parts[-1][-1]) or HAN.match(line.text) else " ", line.text]
    return "".join(parts)


def _spellings(text: str) -> set[str]:
    """Its words, and the halves of its compounds with their hyphens."""
    words = set(WORD.findall(text.lower()))
    halves = (word.partition("-") for word in words if "-" in word)
    return words | {half for first, _, second in halves for half in (f"{first}-", f"-{second}")}


def _is_compound(first: str, second: str, spellings: set[str]) -> bool:
    """The document's own spelling elsewhere tells long-term from com-pany. Failing that, the hyphen goes."""
    kin = f"{first}-" in spellings or f"-{second}" in spellings
    return f"{first}-{second}" in spellings or (kin and first + second not in spellings)
