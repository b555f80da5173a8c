"""A user's own EPS and analysts' forecasts, by firm and fiscal year."""

from collections.abc import Collection

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from .columns import plain
from .conventions import Conventions
from .entities import IDENTIFIER_COLUMNS, read_identifiers
from .firm_years import ANNUAL, yearly_originals
from .identifiers import PERMANENT_TYPES
from .links import link_unique_entities
from .panel import fiscal_years
from .paths import Paths
from .periods import column_spans
from .tables import Source, read_tables
from .values import as_code, read_numbers

# By role, the description and the patterns of the rows to keep; the first pattern that matches any row is used.
# I/B/E/S codes fiscal years as FPI 1 to 5, and quarters as 6 to 9. Its measure GPS is EPS under GAAP.
ROW_FILTERS = {
    "span": ("a fiscal year", ("|".join(ANNUAL) + r"|year(?:ly)?|(?:fy ?)?\d{4}|fy ?\d\d?",)),
    "forecast_period": ("a fiscal year", ("[1-5]",)),
    "measure": ("EPS", ("eps", r".*(?:\beps\b|earnings per share).*", "gps")),
}


def read_estimates(
    paths: Paths,
    option: str,
    role: str,
    firms: Collection[str] | pd.DataFrame,
    conventions: Conventions,
    ledger: Ledger,
) -> pd.DataFrame:
    """Return `entity`, the fiscal `year` of the figure, its `value`, and the `date` of a forecast if there is one.

    `role` is the role of the value column. `firms` holds the filings with their identifiers and `year`, or only their
    entities. Rows of other firms are excluded.
    """
    name = option.removeprefix("data.")
    sources = read_tables(paths, option, conventions.columns, ledger)
    sources = [_select_annual_eps(source, name, conventions, ledger) for source in sources]
    rows = pd.concat([_one_file(source, role, conventions, ledger) for source in sources], ignore_index=True)
    rows = ledger.drop(rows, rows[["entity", "year", "value"]].isna().any(axis=1), name, "no firm, year or figure")
    if rows.empty:
        raise InputError(f"{option}: no row has a firm, a fiscal year and a value.")
    filings = firms if isinstance(firms, pd.DataFrame) else pd.DataFrame({"entity": list(firms), "year": 2000})
    estimate_keys, filing_keys = (
        table.filter(IDENTIFIER_COLUMNS).assign(
            date=pd.to_datetime(table["year"].astype(int).astype("str"), format="%Y")
        )
        for table in (rows, filings)
    )
    entities = link_unique_entities(estimate_keys, filing_keys, (name, "filings"), ledger)
    if entities.isna().all():
        raise InputError(
            f"{option} has {listed(rows['entity'].unique(), 5)}, and the filings "
            f"{listed(filings['entity'].unique(), 5)}: no firm is in both."
        )
    rows = ledger.drop(rows.assign(entity=entities), entities.isna(), name, "matches no firm of the filings")
    is_ambiguous = rows.groupby(["entity", "year"])["vendor_code"].transform("nunique") > 1
    if is_ambiguous.any():
        ledger.note(
            f"{option}: several I/B/E/S TICKER codes match each of {listed(rows['entity'][is_ambiguous].unique())} in "
            "one year. OFTIC is not unique across countries: export one country, such as the rows with USFIRM=1."
        )
    rows = ledger.drop(rows, is_ambiguous, name, "several I/B/E/S TICKER codes match one firm")
    return rows[["entity", "year", "value", "date"]].astype({"year": int}).drop_duplicates()


def _select_annual_eps(source: Source, name: str, conventions: Conventions, ledger: Ledger) -> Source:
    """Return the rows of `source` that hold EPS for a fiscal year. The others are counted under `name`."""
    rows = yearly_originals(source, conventions, name, ledger).rows
    for role, (description, patterns) in ROW_FILTERS.items():
        if header := conventions.columns.find(rows, role, source.name):
            codes = as_code(rows[header]).str.lower()
            matches = (codes.str.fullmatch(pattern) for pattern in patterns)
            if (is_selected := next((match for match in matches if match.any()), None)) is None:
                raise InputError(
                    f"{source.name}: no row is for {description}. Column {header!r} has "
                    f"{listed(rows[header].dropna().unique())}. Export annual EPS, or remove that column."
                )
            rows = ledger.drop(rows, ~is_selected & codes.notna(), name, f"{header} is not {description}")
    headers = set(map(plain, rows))
    if headers & {"fpedats", "pends"} and "ticker" in headers and not headers & {"oftic", *PERMANENT_TYPES}:
        ledger.note(
            f"{source.name}: TICKER in I/B/E/S is a vendor code that can differ from the exchange ticker. Add the "
            "column OFTIC to match firms reliably."
        )
    return Source(source.name, rows)


def _one_file(source: Source, role: str, conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
    columns, rows = conventions.columns, source.rows

    def dates(name: str | None) -> pd.Series:
        return column_spans(source, name, conventions, ledger)["start"]

    end = None if columns.find(rows, "year", source.name) else columns.find(rows, "period_end", source.name)
    year = fiscal_years(dates(end)) if end else dates(columns.require(rows, "year", source.name)).dt.year
    # The I/B/E/S detail file has each forecast in VALUE.
    header = columns.find(rows, role, source.name) or next((name for name in rows if plain(name) == "value"), None)
    cells = rows[header or columns.require(rows, role, source.name)]
    value = read_numbers(cells, source.name, role, conventions.decimal, ledger)
    made = columns.find(rows, "made", source.name) if role == "forecast" else None
    headers = {plain(name): name for name in rows}
    vendor_code = as_code(rows[headers["ticker"]]) if {"oftic", "ticker"} <= headers.keys() else None
    identifiers = read_identifiers(source, columns)
    return pd.DataFrame({**identifiers, "vendor_code": vendor_code, "year": year, "value": value, "date": dates(made)})
