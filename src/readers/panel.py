"""Annual filings and their items, from whichever source."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import regex
from scipy import sparse

from .columns import plain
from .concepts import CONCEPTS, OUTFLOWS

# The drift takes five years of EPS: a filing's own and four before.
LAGS = 5
PREFIX = regex.compile(r"^[A-Za-z]{2}: ")
# Days from one year's end to the next. A 53-week year has 371.
YEAR_DAYS = (350, 380)


@dataclass(frozen=True, eq=False)
class Panel:
    """`filings` is in order of `entity` and `period_end`. It also has the fiscal `year`, the date when it was `filed`,
    the forecast `date`, and the place of the `previous` year's filing (-1 if that was not out by then).

    `items` has each `name`, its `statement`, and its `unit`: money, shares, per share or pure.
    """

    filings: pd.DataFrame
    items: pd.DataFrame
    # Filings by items: the year's values, then those of the years before as the same filing gives them. A stored zero
    # is a zero, and no cell is a missing value.
    lags: list[sparse.csc_array]
    # The user's names for concepts, which go before the usual ones.
    named: Mapping[str, list[str]]

    @cached_property
    def _places(self) -> dict[str, int]:
        names = list(enumerate(self.items["name"]))[::-1]
        return {plain(form): place for place, name in names for form in (PREFIX.sub("", name), name)}

    def find(self, concept: str) -> list[tuple[int, int]]:
        """The place and sign of each item that may stand for it."""
        names = [name for name in self.named.get(concept) or CONCEPTS[concept] if plain(name) in self._places]
        return [(self._places[plain(name)], -1 if name.startswith("-") else 1) for name in names]

    def concept(self, concept: str, lag: int = 0) -> np.ndarray:
        """From the first item that each filing has for its own year, so that two years are never of two items."""
        values, settled = np.full(len(self.filings), np.nan), np.zeros(len(self.filings), dtype=bool)
        for place, sign in self.find(concept):
            own = ~np.isnan(self.get_column(place, 0)) & ~settled
            values[own], settled = sign * self.get_column(place, lag)[own], settled | own
        return np.abs(values) if concept in OUTFLOWS else values

    @np.errstate(divide="ignore", invalid="ignore")
    def compute_eps(self, lag: int = 0) -> np.ndarray:
        """Return the EPS `lag` years before each filing's own year: net income / shares if the filing states none."""
        computed = self.concept("net_income", lag) / self.concept("shares", lag)
        eps = np.where(np.isnan(self.concept("eps")), computed, self.concept("eps", lag))
        return np.where(np.isfinite(eps), eps, np.nan)

    def get_item(self, name: str) -> np.ndarray:
        """Return each filing's current value of the item `name`, or NaN where it is missing."""
        index = self._places.get(plain(name))
        return np.full(len(self.filings), np.nan) if index is None else self.get_column(index, 0)

    def get_column(self, index: int, lag: int) -> np.ndarray:
        """Return the values of the item at `index` for the year `lag` years before each filing's own."""
        column = np.full(len(self.filings), np.nan)
        if lag < len(self.lags):
            cells = slice(*self.lags[lag].indptr[index : index + 2])
            column[self.lags[lag].indices[cells]] = self.lags[lag].data[cells]
        return column

    def before(self, values: np.ndarray) -> np.ndarray:
        """For each filing, the value of the previous year's."""
        return np.asarray(np.append(values, np.nan)[self.filings["previous"].to_numpy()])


def remove_missing(matrix: sparse.csc_array) -> sparse.csc_array:
    """Return `matrix` without its NaN cells. Stored zeros remain."""
    is_present = ~np.isnan(matrix.data)
    if is_present.all():
        return matrix
    pointers = np.append(0, is_present.cumsum())[matrix.indptr].astype(matrix.indptr.dtype)
    return sparse.csc_array((matrix.data[is_present], matrix.indices[is_present], pointers), matrix.shape)


def forecast_dates(period_end: pd.Series, filed: pd.Series) -> pd.Series:
    """Three months after the year's end, or the filing date if that is later."""
    due = period_end + pd.DateOffset(months=3)
    due = due.mask(period_end.dt.is_month_end, due + pd.offsets.MonthEnd(0))
    return due.mask(filed > due, filed)


def fiscal_years(period_end: pd.Series) -> pd.Series:
    """As at Compustat, a year that ends by May is called after the calendar year before."""
    return (period_end - pd.Timedelta(days=160)).dt.year


def follows(filings: pd.DataFrame) -> pd.Series:
    """Whether each row is the year after the row above."""
    same_firm = filings["entity"] == filings["entity"].shift()
    return same_firm & filings["period_end"].diff().dt.days.between(*YEAR_DAYS)


def linked(filings: pd.DataFrame) -> pd.DataFrame:
    known = follows(filings) & (filings["filed"].shift() <= filings["date"])
    return filings.assign(previous=np.where(known, np.arange(len(filings)) - 1, -1))
