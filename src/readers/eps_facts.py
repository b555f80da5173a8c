"""The facts that validate EPS, and the rules that compare them. Each array has one value per filing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .panel import Panel

SCALE = 1000.0
# EPS is rounded to cents, and differs from net income / shares by preferred dividends and participating securities.
ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE = 0.01, 0.15
# Share classes and part-year periods explain differences up to this factor.
MAX_EPS_RATIO = 10.0


@dataclass
class YearFacts:
    """One year's facts in each filing. `eps`, `shares` and `income` are repaired in place."""

    eps: np.ndarray
    shares: np.ndarray
    income: np.ndarray
    # Possible numerators of EPS, by filings: each net income tag, before and after preferred dividends.
    numerators: np.ndarray
    # Pre-tax and operating income, by filings.
    subtotals: np.ndarray
    preferred_dividends: np.ndarray

    @classmethod
    def from_panel(cls, panel: Panel, lag: int) -> Self:
        """Return the facts of `panel` for the year `lag` years before each filing's own."""
        eps, shares, income = (panel.concept(concept, lag) for concept in ("eps", "shares", "net_income"))
        incomes = np.array([income, *(panel.get_column(index, lag) for index, _ in panel.find("net_income"))])
        preferred_dividends = np.abs(panel.concept("preferred_dividends", lag))
        numerators = np.vstack([incomes, incomes - preferred_dividends])
        subtotals = np.array([panel.concept(concept, lag) for concept in ("pretax_income", "operating_income")])
        return cls(eps, shares, income, numerators, subtotals, preferred_dividends)

    def select_rows(self, rows: np.ndarray) -> YearFacts:
        """Return a copy with only the filings at the indices `rows`."""
        return YearFacts(**{name: values[..., rows] for name, values in vars(self).items()})

    def is_consistent(self, eps: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """Return whether `eps` equals any numerator / `shares`, within the tolerances and with the same sign.

        `shares` may have several rows of counts, of which any can match.
        """
        computed = self.numerators[:, None] / np.atleast_2d(shares)
        is_close = np.abs(computed - eps) <= ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * np.abs(eps)
        return np.asarray((is_close & (computed * eps >= 0)).any(axis=(0, 1)))

    def is_far(self, shares: np.ndarray) -> np.ndarray:
        """Return whether EPS differs by over MAX_EPS_RATIO from every numerator / every row of `shares`."""
        computed = self.numerators[:, None] / np.atleast_2d(shares)
        magnitudes = (np.maximum(np.abs(values), ABSOLUTE_TOLERANCE / 2) for values in (computed, self.eps))
        return np.asarray(np.fmin.reduce(compute_ratio(*magnitudes), axis=(0, 1)) > MAX_EPS_RATIO)

    def find_scale_exponent(self) -> np.ndarray:
        """Return k where |eps| = |net income| / (shares * SCALE**k), or NaN if no integer k fits."""
        exponent = np.full(len(self.eps), np.nan)
        for candidate in (-2, 2, -1, 1, 0):
            shares = self.shares * SCALE**candidate
            # Any EPS under a cent is within the absolute tolerance of a quotient that is SCALE times too small.
            is_similar = (compute_ratio(self.numerators / shares, self.eps) < 2.5).any(axis=0) | (candidate == 0)
            is_match = self.is_consistent(self.eps, shares) | self.is_consistent(-self.eps, shares)
            exponent[is_match & is_similar] = candidate
        return exponent


def compute_ratio(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the larger of the magnitudes of `first` and `second` divided by the smaller."""
    return np.asarray(np.exp(np.abs(np.log(np.abs(first / second)))))


def compare_scales(values: np.ndarray, references: np.ndarray, max_ratio: float = 4.0) -> np.ndarray:
    """Return k where `values` * SCALE**k is within `max_ratio` of `references`, or NaN if no integer k fits.

    0 is returned whenever it is the nearest k, whatever `max_ratio` is.
    """
    exponent = np.round(np.log(references / values) / np.log(SCALE))
    is_match = compute_ratio(values * SCALE**exponent, references) < max_ratio
    return np.where((is_match | (exponent == 0)) & (np.abs(exponent) <= 2), exponent, np.nan)


def find_majority(exponents: np.ndarray) -> np.ndarray:
    """Return the most frequent value in each column of `exponents`: the nearest to 0 in a tie, NaN if it has none."""
    candidates = np.array([0, 1, -1, 2, -2])
    counts = (exponents == candidates[:, None, None]).sum(axis=1)
    return np.where(counts.any(axis=0), candidates[counts.argmax(axis=0)], np.nan)
