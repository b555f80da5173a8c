"""Matching documents, one at a time, to the firms of a table by typed identifiers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import regex
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .columns import Columns, plain
from .entities import is_compatible_market, parse_ticker, read_entities
from .identifiers import MATCHED_TYPES, PERMANENT_TYPES, TICKER_PATTERN, find_identifier_columns, read_identifier_column
from .links import UNTYPED
from .tables import Source

LEGAL_FORM = regex.compile(
    r"(?i)(\W+(inc|incorporated|corp|corporation|co|company|ltd|llc|l\.?p|plc|(?<=[/\\])\w\w))+\W*$|^the\s"
)
# In order of precedence.
ALIAS_TYPES = (*MATCHED_TYPES, UNTYPED, "name")


class Alias(NamedTuple):
    """A normalized identifier `value` of one of ALIAS_TYPES, and the `market` that a ticker states."""

    type: str
    value: str
    market: str = ""

    @property
    def label(self) -> str:
        return self.value + plain(self.market)


def build_aliases(**identifiers: object) -> tuple[Alias, ...]:
    """Return the aliases of one row, in order of precedence. The keywords are ALIAS_TYPES; non-strings are skipped."""
    aliases = []
    for alias_type in ALIAS_TYPES:
        if not isinstance(text := identifiers.get(alias_type), str):
            continue
        is_ticker_like = TICKER_PATTERN.fullmatch(text.upper() if text.islower() else text)
        if alias_type == "ticker" or (alias_type == UNTYPED and is_ticker_like):
            code, market = parse_ticker(text.upper())
            aliases.append(Alias(alias_type, plain(code), (market or "").removesuffix("US")))
        else:
            aliases.append(Alias(alias_type, plain(LEGAL_FORM.sub("", text)).lstrip("0")))
    return tuple(alias for alias in aliases if alias.value)


def read_aliases(source: Source, columns: Columns) -> pd.Series:
    """Return the aliases of each row of `source`."""
    headers = find_identifier_columns(source, columns)
    typed_headers = {name: header for name, header in headers.items() if name in ALIAS_TYPES}
    cells = {name: read_identifier_column(source.rows, header, headers) for name, header in typed_headers.items()}
    if "entity" not in headers:
        cells[UNTYPED] = read_entities(source, columns)
    elif headers["entity"] not in typed_headers.values():
        cells[UNTYPED] = read_identifier_column(source.rows, headers["entity"], headers)
    elif headers["entity"] == typed_headers.get("name"):
        # A lone company column may hold tickers or numbers.
        cells[UNTYPED] = cells["name"].where(cells["name"].str.fullmatch(TICKER_PATTERN.pattern))
    records = pd.DataFrame(cells).to_dict("records")
    return pd.Series([build_aliases(**record) for record in records], source.rows.index, dtype=object)


def group_aliases(rows: Sequence[tuple[Alias, ...]]) -> list[str | None]:
    """Return a name for each of `rows`, the same for rows that are connected by any shared alias."""
    rows = _complete_markets(rows)
    aliases = sorted({alias for row in rows for alias in row}, key=lambda alias: (alias.label, alias.type))
    indices = {alias: index for index, alias in enumerate(aliases)}
    edges = np.array([(indices[row[0]], indices[alias]) for row in set(rows) for alias in row], int).reshape(-1, 2)
    graph = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), (len(aliases),) * 2)
    components = connected_components(graph, directed=False)[1]
    first_aliases = pd.DataFrame([(alias.type, alias.label) for alias in aliases], columns=["type", "label"])
    first_aliases = first_aliases.groupby(components).first()
    names = first_aliases["label"]
    names = names.mask(names.duplicated(), names + " (" + first_aliases["type"] + ")").to_dict()
    return [names[components[indices[row[0]]]] if row else None for row in rows]


def _complete_markets(rows: Iterable[tuple[Alias, ...]]) -> list[tuple[Alias, ...]]:
    """Return `rows` with a market on each bare code that the other rows state on exactly one market."""
    rows, markets = list(rows), defaultdict(set)
    for alias in {alias for row in rows for alias in row if alias.market}:
        markets[Alias(alias.type, alias.value)].add(alias)
    completed = {bare: stated.pop() for bare, stated in markets.items() if len(stated) == 1}
    return [tuple(completed.get(alias, alias) for alias in row) for row in rows]


class FirmIndex:
    """The firms of a table whose rows have `aliases` and `dates`.

    Rows that share an alias are one firm, except that a ticker or name never joins different permanent identifiers.
    `row_firms` has the firm of each row.
    """

    def __init__(self, aliases: Iterable[tuple[Alias, ...]], dates: Iterable[pd.Timestamp]) -> None:
        rows = _complete_markets(aliases)
        permanent_rows = [tuple(alias for alias in row if alias.type in PERMANENT_TYPES) for row in rows]
        owners = defaultdict(set)
        for row, owner in zip(rows, group_aliases(permanent_rows), strict=True):
            for alias in row if owner else ():
                owners[alias].add(owner)
        self.row_firms = group_aliases([tuple(alias for alias in row if len(owners[alias]) < 2) or row for row in rows])
        self.types = [name for name in ALIAS_TYPES if any(alias.type == name for row in rows for alias in row)]
        # By alias value: for each alias and firm, the first and last date on which it is used.
        self._dates: dict[str, dict[tuple[Alias, str], list[pd.Timestamp]]] = defaultdict(lambda: defaultdict(list))
        self._permanent_types: dict[str, set[str]] = defaultdict(set)
        for row, firm, date in zip(rows, self.row_firms, dates, strict=True):
            if firm is not None:
                self._register(firm, row, date)

    def find_firms(self, aliases: Sequence[Alias], date: pd.Timestamp) -> list[str]:
        """Return the firms that match the first of `aliases` that has any; of several, those nearest to `date`."""
        compared_types: set[str] = set()
        for alias in aliases:
            distances = {
                firm: _compute_distance(date, dates)
                for (known, firm), dates in self._dates.get(alias.value, {}).items()
                if (known.type == alias.type or UNTYPED in (known.type, alias.type))
                and is_compatible_market(known.market, alias.market)
                and not compared_types & self._permanent_types[firm]
            }
            if distances:
                return [firm for firm, distance in distances.items() if distance == min(distances.values())]
            compared_types.add(alias.type)
        return []

    def add_firm(self, aliases: Sequence[Alias], date: pd.Timestamp) -> str:
        """Add a firm that has `aliases` on `date`, and return its name."""
        name = next((alias for alias in aliases if alias.type in ("ticker", UNTYPED)), aliases[0]).label
        while name in self._permanent_types:
            name += f" ({aliases[0].type} {aliases[0].value})"
        self._register(name, aliases, date)
        return name

    def add_aliases(self, firm: str, aliases: Iterable[Alias], date: pd.Timestamp) -> None:
        """Record that `firm` has `aliases` on `date`."""
        for alias in aliases:
            dates = self._dates[alias.value][alias, firm]
            if pd.notna(date):
                dates[:] = min([date, *dates]), max([date, *dates])

    def _register(self, firm: str, aliases: Sequence[Alias], date: pd.Timestamp) -> None:
        self._permanent_types[firm].update(alias.type for alias in aliases if alias.type in PERMANENT_TYPES)
        self.add_aliases(firm, aliases, date)


def _compute_distance(date: pd.Timestamp, period: Sequence[pd.Timestamp]) -> int:
    """Return the days from `date` to the first and last date in `period`; 0 within it, or if either is unknown."""
    return max((period[0] - date).days, (date - period[1]).days, 0) if period and pd.notna(date) else 0
