"""Letters as read to those that an index counts, each in its period, and to their paragraphs."""

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from ..readers.letter_names import has_role
from ..readers.periods import CODES, Frequency, as_periods
from ..stats.repeats import repeat_keys

SAME_LETTER = ["entity", "start", "year", "role"]


def select_letters(
    letters: pd.DataFrame, role: str | None, year: int | None, frequency: Frequency, ledger: Ledger
) -> pd.DataFrame:
    """With the `period` that each is about, and the period in which it became `known`."""
    empty = letters["paragraphs"].map(len) == 0
    letters = _leave_out(letters, empty, "no paragraph of prose (empty, or a scan that needs OCR)", ledger)
    if role and letters["role"].isna().all():
        ledger.note(f"No letter has a role, so data.role={role} left none out.")
    elif role:
        if not (wanted := has_role(letters["role"], role)).any():
            raise InputError(
                f"data.role={role} fits no letter. The roles are: {listed(letters['role'].dropna().unique())}."
            )
        letters = ledger.drop(letters, ~wanted, "letters", f"the author's role is not {role}")
    if letters["weight"].notna().any():
        letters = _leave_out(letters, ~(letters["weight"] > 0), "no positive weight", ledger)
    if year is not None:
        first, months = pd.Timestamp(year, 1, 1), letters["months"].mask(letters["start"].isna(), 12)
        letters = letters.fillna({"start": first, "year": first}).assign(months=months)
    if letters["start"].isna().all():
        ledger.note("The letters have no year or date, so they make one period. data.year would give them one.")
    else:
        letters = _leave_out(letters, letters["start"].isna(), "no year or date", ledger)
    letters = _merged(letters.assign(industry=_one_spelling(letters["industry"])), ledger)
    return _in_periods(letters.assign(weight=letters["weight"].fillna(1.0)), frequency, ledger)


def _leave_out(letters: pd.DataFrame, unwanted: pd.Series, reason: str, ledger: Ledger) -> pd.DataFrame:
    names = listed(letters.loc[unwanted, "id"] + " (" + letters.loc[unwanted, "entity"].fillna("no firm") + ")", 50)
    if unwanted.all():
        raise InputError(f"data.letters: every letter has {reason}: {names}.")
    if unwanted.any():
        ledger.note(f"Not scored, for having {reason}: {names}.")
    return ledger.drop(letters, unwanted, "letters", reason)


def _one_spelling(names: pd.Series) -> pd.Series:
    return names.groupby(names.str.casefold()).transform("min").reindex(names.index).astype("str")


def _merged(letters: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """A table may have a row for each paragraph. Without this, long letters would count for more."""
    text = letters["paragraphs"].map("\n".join)
    again = letters[SAME_LETTER].assign(text=text).duplicated()
    letters = ledger.drop(letters, again, "letters", "same firm, date, role and text as another")
    if (copied := text[letters.index].duplicated(keep=False) & (letters["paragraphs"].map(len) > 1)).any():
        ledger.note(f"These letters have the same text as another: {listed(letters.loc[copied, 'id'])}.")
    shortest = (
        letters.assign(size=letters["paragraphs"].map(len)).groupby(SAME_LETTER, dropna=False)["size"].transform("min")
    )
    single = (shortest == 1) & letters["named"] & letters["entity"].notna()
    first = letters[single].groupby(SAME_LETTER, dropna=False)["id"].transform("first").reindex(letters.index)
    ids = first.fillna(letters["id"])
    joined = letters["paragraphs"].groupby(ids).agg(lambda own: [each for part in own for each in part])
    letters = ledger.drop(letters, ids != letters["id"], "letters", "joined to a row of the same firm, date and role")
    return letters.assign(paragraphs=letters["id"].map(joined))


def _in_periods(letters: pd.DataFrame, frequency: Frequency, ledger: Ledger) -> pd.DataFrame:
    """A letter dated only by a year, quarter or month is taken to report on it, and so to come out after it."""
    dated = as_periods(letters.set_index("id"), frequency, "data.letters").set_axis(letters.index)
    period = letters["year"].dt.to_period(CODES[frequency]) if frequency == "year" else dated
    delay, days = letters["months"], letters.loc[letters["months"] == 0, "start"].dropna()
    if len(days) and days.dt.is_month_end.all():
        ledger.note("The letters' dates all end a month, so each is taken to come out three months later.")
        delay = delay.mask(delay == 0, 3)
    months = letters["start"].dt.to_period("M")
    known = (months + delay.astype(int)).dt.asfreq(CODES[frequency])
    return letters.assign(period=period, known=known).sort_values(["period", "entity", "id"], ignore_index=True)


def on_time(letters: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """In a forecast the index waits for its latest letter, so stragglers are better left out."""
    delay = letters["known"].astype("int64") - letters["period"].astype("int64")
    late = delay > delay.quantile(0.9, interpolation="higher")
    return _leave_out(letters, late, "a date later for its period than nine in ten have", ledger)


def paragraph_rows(letters: pd.DataFrame) -> pd.DataFrame:
    rows = letters[["id", "entity", "start", "paragraphs"]].explode("paragraphs", ignore_index=True)
    text, number = rows["paragraphs"].astype("str"), (rows.groupby("id").cumcount() + 1).astype("str")
    columns = {"id": rows["id"] + "#" + number, "letter": rows["id"], "entity": rows["entity"], "text": text}
    unlabelled = {"time": rows["start"].dt.tz_localize("UTC"), "target": pd.Series(dtype="str")}
    return pd.DataFrame(columns | unlabelled | {"group": repeat_keys(text)})
