"""Agencies' grades to one scale of notches, from 0 for AAA."""

import pandas as pd

from ..errors import InputError, listed
from .values import as_code

SCALE = "AAA AA+ AA AA- A+ A A- BBB+ BBB BBB- BB+ BB BB- B+ B B- CCC+ CCC CCC- CC C D"
MOODYS = "AAA AA1 AA2 AA3 A1 A2 A3 BAA1 BAA2 BAA3 BA1 BA2 BA3 B1 B2 B3 CAA1 CAA2 CAA3 CA C"
NOTCHES = {name: notch for scale in (MOODYS, SCALE) for notch, name in enumerate(scale.split())}
NOTCHES |= {"BAA": 8, "BA": 11, "CAA": 17, "CC+": 19, "CC-": 19, "SD": 21, "RD": 21, "DD": 21, "DDD": 21}
LETTERS = [name.rstrip("+-") for name in SCALE.split()]
FIRST_SPECULATIVE = NOTCHES["BB+"]
UNRATED = ("NR", "WR", "WD", "NA", "N/A", "N.R.", "N.M.", "NOTRATED", "WITHDRAWN")


def read_notches(cells: pd.Series, where: str) -> pd.Series:
    """Missing where there is no rating. Outlooks, watches and marks such as (P) or u are passed over."""
    text = as_code(cells).str.upper().str.replace("[–—‐]", "-", regex=True).str.replace(r"\(HIGH\)", "+", regex=True)
    text = text.str.replace(r"\(LOW\)", "-", regex=True).str.replace(r"\(.*?\)|\s", "", regex=True)
    text = text.mask(text.isin(UNRATED))
    bare = text.str.replace(r"[/*,;].*$|(STABLE|POSITIVE|NEGATIVE|U|PI|SF)$", "", regex=True)
    notches = bare.map(NOTCHES).astype(float)
    if len(unknown := cells[text.notna() & notches.isna()]):
        raise InputError(
            f"{where}, row {unknown.index[0]}: {listed(map(repr, unknown.unique()), 5)} is no long-term grade of S&P, "
            "Fitch or Moody's. Correct it, or name another column with data.columns.grade=NAME."
        )
    return notches
