"""How a table's values are written for people: on screen, in the report and in LaTeX."""

import re
from collections.abc import Sequence
from functools import cache

import pandas as pd

SMALL = 0.001
# P-values, and columns whose rows are each in units of their own.
ALWAYS_EXACT = re.compile(
    r"p_value|p_holm|coefficient|std_error|^(value|low|high|mean|sd|lowest|highest|r?mse|mae|forecast)$"
)
# C0 and C1 controls other than tab and newline, line separators, lone surrogates, and noncharacters.
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
MIN_NOTE_WIDTH = "20em"
LATEX_ESCAPES = str.maketrans(
    {mark: rf"\{mark}" for mark in "&%$#_{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "\n": " ", "\t": " "}
    # pdflatex has no definition for these characters.
    | {"−": "$-$", "≤": r"$\leq$", "≥": r"$\geq$", "≈": r"$\approx$"}
)


def replace_control_characters(text: str) -> str:
    """Return `text` with a space in place of each character that LaTeX, XML or HTML rejects."""
    return CONTROL_CHARACTERS.sub(" ", text)


def _numbers(cells: pd.Series) -> pd.Series:
    """Among ordinary numbers of one kind, a tiny one is as good as nought."""
    exact = bool(ALWAYS_EXACT.search(str(cells.name))) or not cells.abs().median() >= SMALL

    def number(value: float) -> str:
        if exact and 0 < abs(value) < SMALL:
            return f"{value:.1e}"
        return f"{value:.2f}" if abs(value) >= 100 else f"{value:z.4f}"

    return cells.map(number, na_action="ignore")


def _column(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "M":
        text = cells.dt.strftime("%Y-%m-%d")
    elif cells.dtype.kind == "b":
        text = cells.map({True: "yes", False: "no"})
    else:
        text = _numbers(cells.astype(float)) if cells.dtype.kind == "f" else cells
    return text.astype("str").fillna("")


def written(table: pd.DataFrame) -> list[tuple[str, ...]]:
    return list(zip(*(_column(cells).tolist() for _, cells in table.items()), strict=True))


def numeric(table: pd.DataFrame) -> list[bool]:
    """Which columns to align to the right."""
    return [dtype.kind in "iuf" for dtype in table.dtypes]


def _as_maths(numbers: pd.Series) -> pd.Series:
    """With a true minus sign, and powers of ten."""
    signed = numbers.str.replace("^-", "$-$", regex=True)
    return signed.str.replace(r"e-0?(\d+)$", r"$\\times 10^{-\1}$", regex=True)


def _escape_latex(text: str) -> str:
    return replace_control_characters(text).translate(LATEX_ESCAPES)


def _append_notes(tabular: list[str], notes: Sequence[str]) -> list[str]:
    """Return the lines of one box, valid inside \\resizebox, in which `notes` wrap at the width of `tabular`."""
    return [
        r"{\sbox0{%",
        *tabular[:-1],
        tabular[-1] + "}%",
        rf"\ifdim\wd0<{MIN_NOTE_WIDTH}\sbox0{{\makebox[{MIN_NOTE_WIDTH}]{{\usebox0}}}}\fi",
        r"\parbox{\wd0}{\usebox0\par\footnotesize\raggedright",
        *(rf"\smallskip {_escape_latex(note)}\par" for note in notes),
        "}}",
    ]


def latex(table: pd.DataFrame, notes: Sequence[str] = ()) -> str:
    """Format `table` as a tabular that requires only the booktabs package, with one paragraph per item of `notes`."""
    escaped = cache(_escape_latex)
    columns = [
        _as_maths(_column(cells)).tolist() if right else map(escaped, _column(cells).tolist())
        for (_, cells), right in zip(table.items(), numeric(table), strict=True)
    ]
    names = map(escaped, table.columns.astype("str"))
    header, *rows = (" & ".join(row) + r" \\" for row in [names, *zip(*columns, strict=True)])
    alignment = "".join("r" if right else "l" for right in numeric(table))
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
    lines.append(r"\end{tabular}")
    return "\n".join(_append_notes(lines, notes) if notes else lines) + "\n"
