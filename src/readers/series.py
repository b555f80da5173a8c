"""The series that an index is tested against, such as activity, investment or employment."""

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from .conventions import Conventions
from .paths import Paths, find_files
from .periods import Frequency, as_periods, date_cells, dating_columns, read_spans
from .tables import Source, read_table, sources_of
from .values import as_number, as_text, read_numbers


def read_series(paths: Paths, frequency: Frequency, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    """A column for each series, on an index of periods with none left out."""
    found = find_files(paths, "data.series")
    # Statistical offices put a series' components on later sheets. The note below says what was read.
    sources = sources_of(found, "data.series", ledger, lambda path: [read_table(path, conventions.columns, True)])
    table = pd.concat([_one_file(source, frequency, conventions, ledger) for source in sources], axis=1).sort_index()
    if len(twice := table.columns[table.columns.duplicated()]):
        raise InputError(f"data.series: several files have a column called {twice[0]!r}. Give each its own name.")
    ledger.note(f"The series of data.series are: {listed(table.columns)}.")
    return table.reindex(pd.period_range(table.index[0], table.index[-1]))


def _one_file(source: Source, frequency: Frequency, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    if not (dating := dating_columns(source, conventions)):
        conventions.columns.require(source.rows, "date", source.name)
    calendar = [
        name
        for role in ("year", "quarter", "month", "date")
        for name in conventions.columns.find_all(source.rows, role)
    ]
    named = conventions.columns.find_all(source.rows, "value")
    values = {}
    for name in named or source.rows.columns.difference([*dating.values(), *calendar], sort=False):
        # A column with no name is the row number that pandas and R write.
        if named or (name.strip() and as_number(source.rows[name], source.name, conventions.decimal).notna().any()):
            values[name.strip()] = read_numbers(source.rows[name], source.name, "value", conventions.decimal, ledger)
        elif name.strip():
            ledger.note(f"Column {name!r} of data.series is empty or not numeric, so it is not a series.")
    if not values:
        raise InputError(f"{source.name} has no column of numbers beside its dates: {listed(source.rows.columns)}.")
    table = pd.DataFrame(values)
    table = ledger.drop(table, table.isna().all(axis=1), "series", "no value")
    cells = date_cells(source.rows.loc[table.index], dating)
    # Spreadsheets write a month as Jan-15. Were those days, the check of the frequency would refuse them.
    months = pd.to_datetime(as_text(cells), format="%b-%y", errors="coerce")
    spans = read_spans(months.dt.strftime("%Y-%m") if months.notna().all() else cells, source.name, conventions, ledger)
    periods = as_periods(spans, frequency, source.name)
    periods = ledger.drop(periods, periods.isna(), "series", "no date")
    _check_frequency(periods, frequency, source.name)
    return table.loc[periods.index].set_axis(pd.PeriodIndex(periods))


def _check_frequency(periods: pd.Series, frequency: Frequency, source: str) -> None:
    advice = f"A series has one row a {frequency}, as the index has (data.frequency)."
    if len(twice := periods[periods.duplicated()]):
        raise InputError(f"{source}, row {twice.index[0]}: {twice.iloc[0]} has several rows. {advice}")
    if not (step := periods.astype("int64").sort_values().diff().median()) <= 1:
        raise InputError(f"{source}: its rows are {step:g} {frequency}s apart. {advice}")
