"""Telling the notes and totals under a table from its last rows. In doubt, a line is a row."""

from collections.abc import Sequence

import regex

# In a table's attrs: how many such lines were left out.
BELOW_TABLE = "below_table"
MOST_NOTES = 12
# The last so many rows show what the table's own look like.
ROWS_COMPARED = 200
NOTE = regex.compile(
    r"(?i)(data |the )?(sources?|notes?|fuentes?|notas?|数据来源|资料来源|来源|备?注|说明|disclaimer) ?\d?[:：]"
    r"|(downloaded|exported|generated|retrieved) (on|from|by|at)\b|copyright (©|\(c\)|\d)|©|\*+ |# |```"
)
TOTAL = regex.compile(r"(?i)((grand )?totals?|totales|合计|总计):?")

Row = Sequence[str]


def footer_length(numbered: Sequence[tuple[int, Row]], opens_with_text: bool) -> int:
    """How many of these rows, each with its line and as long as it was written, are no data.

    Where the first column is one of texts, a note looks just like a row whose other cells are empty.
    """
    rows = [(line, row) for line, row in numbered if _filled(row)]
    gaps = [place for place in range(1, len(rows)) if _is_apart(rows[place - 1], rows[place][0])]
    end = len(rows)
    for first in range(max(end - MOST_NOTES, 2), end):
        # Where empty lines part the rows too, one before the last says nothing.
        body, notes = [row for _, row in rows[:first]], [row for _, row in rows[first:]]
        if _are_notes(notes, body, gaps[:1] == [first], opens_with_text):
            end = first
            break
    end -= end > 1 and _is_total(_filled(rows[end - 1][1]), _filled(rows[end - 2][1]))
    return sum(line >= rows[end][0] for line, _ in numbered) if end < len(rows) else 0


def _filled(row: Row) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _is_apart(above: tuple[int, Row], line: int) -> bool:
    return line - above[0] > 1 + sum(cell.count("\n") for cell in above[1])


def _are_notes(notes: Sequence[Row], body: Sequence[Row], apart: bool, opens_with_text: bool) -> bool:
    marked = [bool(NOTE.match(_filled(row)[0])) for row in notes]
    if not (apart or marked[0]):
        return False
    widths, fewest = set(map(len, body)), min(len(_filled(row)) for row in body)
    misshapen = [len(row) < min(widths) or (marked[0] and len(row) > max(widths)) for row in notes]
    lone = [len(_filled(row)) == 1 < fewest and bool(row[0].strip()) for row in notes]
    if opens_with_text and not all(misshapen):
        return apart and (all(marked) if widths == {1} else marked[0] and all(lone))
    return all(map(max, misshapen, lone, strict=True)) or (apart and all(marked) and not opens_with_text)


def _is_total(cells: Row, above: Row) -> bool:
    """Total is a firm too, but its row would have a date, or stand under those of other firms with nothing missing."""
    sums = len(cells) > 1 and all(regex.fullmatch(r"[-+(]?[^\p{L}/:-]+", cell) for cell in cells[1:])
    unlike = cells[0] != above[0] and (len(cells) < len(above) or above[0][0].isdigit())
    return sums and unlike and bool(TOTAL.fullmatch(cells[0]))
