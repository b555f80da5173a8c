"""Tables of ratings with their ratios, and of failures."""

from collections.abc import Sequence

import pandas as pd
import regex

from ..errors import InputError, listed
from ..ledger import Ledger
from .conventions import Conventions
from .entities import read_entities, require_entity_column
from .firms import read_aliases
from .grades import FIRST_SPECULATIVE, read_notches
from .identifiers import find_identifier_columns
from .measured import check_excluded, measured_columns, unify_headers
from .periods import column_spans, dating_columns, row_spans
from .tables import Source
from .values import as_code

RATIO = "ratio:"
OF_THE_GRADE = regex.compile(r"(?i)(?<![a-z])(ratings?|grades?|notch|junk|speculative|ig)(?![a-z])")
AS_GOOD_AS_ALWAYS = 0.98


def read_event_dates(source: Source, conventions: Conventions, ledger: Ledger) -> pd.Series:
    """Return the date of each rating or failure in `source`. A year or a month counts from its first day.

    A table with no date of the event is dated by its period end, such as Compustat's `datadate`, or its filing date.
    """
    columns = conventions.columns
    roles = ["rated", "filed"] if columns.given("filed") else ["rated"]
    if dating_columns(source, conventions, roles).keys() & {*roles, "date", "time"}:
        return row_spans(source, conventions, ledger, roles)["start"]
    if header := columns.find(source.rows, "period_end", source.name) or columns.find(
        source.rows, "filed", source.name
    ):
        ledger.note(f"{source.name} is dated by column {header!r}.")
        return column_spans(source, header, conventions, ledger)["start"]
    return row_spans(source, conventions, ledger)["start"]


def firm_rows(source: Source, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    rows, industry = source.rows, conventions.columns.find(source.rows, "industry", source.name)
    return pd.DataFrame(
        {
            "id": f"{source.name}:" + rows.index.astype("str"),
            "entity": read_entities(source, conventions.columns),
            "aliases": read_aliases(source, conventions.columns),
            "date": read_event_dates(source, conventions, ledger),
            "industry": as_code(rows[industry]).str.casefold() if industry else pd.Series(dtype="str"),
        },
        index=rows.index,
    )


def read_ratios(source: Source, skipped: Sequence[str], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    roles = ("entity", "cik", "date", "rated", "year", "month", "quarter", "industry", "grade", "period_end", "filed")
    named = [name for role in roles for name in conventions.columns.find_all(source.rows, role)]
    named += find_identifier_columns(source, conventions.columns).values()
    return measured_columns(source, [*named, *skipped], conventions, ledger).add_prefix(RATIO)


def read_ratings(
    sources: Sequence[Source], exclude: Sequence[str], conventions: Conventions, ledger: Ledger
) -> pd.DataFrame:
    """The columns of `firm_rows`, the `notch`, and each ratio under the prefix RATIO."""
    check_excluded(sources, exclude)
    parts = []
    for source in sources:
        # Without it, a firm's ratings would fall on both sides of a split.
        require_entity_column(source, conventions.columns)
        name = conventions.columns.require(source.rows, "grade", source.name)
        notches = read_notches(source.rows[name], f"{source.name}, column {name!r}")
        parts.append(
            firm_rows(source, conventions, ledger)
            .assign(notch=notches)
            .join(read_ratios(source, exclude, conventions, ledger))
        )
    rows = pd.concat(unify_headers(parts), ignore_index=True)
    rows = ledger.drop(
        rows,
        rows[["entity", "notch"]].isna().any(axis=1) | (rows["aliases"].map(len) == 0),
        "ratings",
        "no firm or no grade",
    )
    if leaking := [
        name for name in rows.filter(like=RATIO) if OF_THE_GRADE.search(name) or _restates(rows[name], rows["notch"])
    ]:
        ledger.note(
            f"Not predictors, since they restate the grade: {listed(name.removeprefix(RATIO) for name in leaking)}."
        )
    rows = rows.drop(columns=leaking)
    ledger.note(
        f"The ratios are: {listed((name.removeprefix(RATIO) for name in rows.filter(like=RATIO)), 30) or 'none'}."
    )
    return rows


def _restates(values: pd.Series, notches: pd.Series) -> bool:
    """The grade all but settles it, or it alone orders the two sides of investment grade all but perfectly."""
    values, notches = values.dropna(), notches[values.notna()]
    if values.nunique() < 2 or len(values) < 5 * notches.nunique():
        return False
    settled = values.groupby([notches, values]).size().groupby(level=0).max().sum() / len(values)
    sides = values.rank(pct=True).groupby(notches >= FIRST_SPECULATIVE).mean()
    # The gap between two sides' mean ranks is the AUC less a half.
    return bool(
        settled >= AS_GOOD_AS_ALWAYS > values.value_counts(normalize=True).max()
        or sides.max() - sides.min() + 0.5 >= AS_GOOD_AS_ALWAYS
    )


def read_failures(sources: Sequence[Source], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """A firm with no date has not failed."""
    rows = pd.concat([firm_rows(source, conventions, ledger) for source in sources], ignore_index=True)
    for source in sources:
        if len(source.rows) > 1:
            require_entity_column(source, conventions.columns)
    rows = ledger.drop(rows, rows["aliases"].map(len) == 0, "failures", "no firm")
    if rows["date"].isna().all():
        raise InputError("data.failures has no dates. Name their column with data.columns.date=NAME.")
    return ledger.drop(rows, rows["date"].isna(), "failures", "no date, so taken not to have failed")
