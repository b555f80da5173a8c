"""Share splits between one year's filing and the next, as new shares for each old one."""

from dataclasses import replace

import numpy as np

from ..ledger import Ledger
from .panel import LAGS, Panel, remove_missing

USUAL = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 15, 20, 25, 30, 40, 50, 100])
# No share issue multiplies a count by more in a year: it is a change of units or a recapitalization.
MAX_SHARE_GROWTH = 300
# The largest fraction of its shares that a firm is assumed to repurchase in the year of a split.
MAX_BUYBACK = 0.1
# A share issue is the likelier cause of smaller growth in the count.
MIN_BUYBACK_RATIO = 1.85
# Assets or equity that change by a larger factor indicate a merger or a share issue.
MAX_STEADY_GROWTH = 1.35
# The smallest ratio of an unadjusted share count to the previous year's that is reported, and the largest for a fall.
MIN_REPORTED_RISE, MAX_REPORTED_FALL = 1.5 * (1 - MAX_BUYBACK), 1 / 1.75


def _nearest_usual(ratios: np.ndarray, tolerance: float, least: float) -> np.ndarray:
    """Or 1, where no split or reverse split is near."""
    usual = np.outer([1, -1], np.log(USUAL[least <= USUAL])).ravel()
    gaps = np.abs(np.log(np.where(ratios > 0, ratios, 1))[:, None] - usual)
    return np.asarray(np.where(gaps.min(1) < tolerance, np.exp(usual[gaps.argmin(1)]).round(10), 1.0))


@np.errstate(divide="ignore", invalid="ignore")
def restated_splits(panel: Panel) -> np.ndarray:
    """From last year's figures as given then and now. A split moves shares and EPS, and a restatement EPS alone."""
    by_shares = panel.concept("shares", 1) / panel.before(panel.concept("shares"))
    by_eps = panel.before(panel.compute_eps()) / panel.compute_eps(1)
    # Filers slip between units and thousands of shares, which moves no EPS.
    agreed = (np.abs(np.log(by_shares)) > 0.015) & (np.abs(np.log(by_eps / by_shares)) < np.abs(np.log(by_eps)))
    by_income = panel.before(panel.concept("net_income")) / panel.concept("net_income", 1)
    alone = _nearest_usual(by_eps / np.where(by_income > 0, by_income, 1), 0.02, least=1.5)
    return np.asarray(np.where(agreed, by_shares, np.where(by_shares > 0, 1.0, alone)))


@np.errstate(divide="ignore", invalid="ignore")
def assign_restated_splits(panel: Panel, ledger: Ledger) -> Panel:
    """Return `panel`, read from SEC filings, with a `split` column and no EPS history across a recapitalization.

    A subsidiary with 100 shares that goes public does not restate its earlier EPS, which is then in another unit.
    The EPS and share counts of those comparative years are removed, `split` is NaN, and `ledger` counts the filing.
    """
    shares = np.array([panel.concept("shares", lag) for lag in range(LAGS)])
    is_earlier = np.logical_or.accumulate(shares[:-1] / shares[1:] > MAX_SHARE_GROWTH)
    reason = f"a share count that grew over {MAX_SHARE_GROWTH}-fold in a year, so no change in EPS across that year"
    ledger.count("filings", reason, is_earlier[-1].sum())
    filings = panel.filings.assign(split=np.where(is_earlier[0], np.nan, restated_splits(panel)))
    lags = panel.lags[:1]
    for is_removed, original in zip(is_earlier, panel.lags[1:], strict=True):
        matrix = original.copy()
        for index, _ in panel.find("eps") + panel.find("shares"):
            cells = slice(*matrix.indptr[index : index + 2])
            matrix.data[cells][is_removed[matrix.indices[cells]]] = np.nan
        lags.append(remove_missing(matrix))
    return replace(panel, filings=filings, lags=lags)


@np.errstate(divide="ignore", invalid="ignore")
def apparent_splits(panel: Panel) -> np.ndarray:
    """Return the split ratios of a table that states none: jumps in shares by a common ratio, at a steady size."""
    ratio = _compute_share_growth(panel)
    splits = _nearest_usual(ratio, 0.05, least=2)
    # Repurchases leave the count below the split ratio. Unlike a share issue of that size, they add no equity.
    next_ratio = USUAL[np.minimum(USUAL.searchsorted(ratio), len(USUAL) - 1)]
    is_buyback = (ratio > MIN_BUYBACK_RATIO) & (ratio < next_ratio) & (ratio > (1 - MAX_BUYBACK) * next_ratio)
    equity = panel.concept("equity")
    has_issued = equity - panel.before(equity) > (MAX_STEADY_GROWTH - 1) * np.abs(panel.before(equity))
    has_issued |= panel.before(has_issued) == 1
    splits = np.where((splits == 1) & is_buyback & ~has_issued, next_ratio, splits)
    # A count that changes to thousands is chained like a split.
    is_rescaled = np.abs(np.log(ratio)) > np.log(MAX_SHARE_GROWTH)
    units = 1000.0 ** np.round(np.log10(np.where(is_rescaled & np.isfinite(np.log(ratio)), ratio, 1)) / 3)
    splits = np.where((splits < 1) | _can_split(panel), splits, 1.0) * units
    return np.where(_is_eps_unaffected(panel, splits), 1.0, splits)


def _is_eps_unaffected(panel: Panel, splits: np.ndarray) -> np.ndarray:
    """Return the mask of filings whose stated EPS does not reflect `splits`, so that it must not be chained by them.

    That is the case if EPS is already restated for a split, or if only the share count or net income changes units.
    """
    eps, income = panel.concept("eps"), panel.concept("net_income")
    eps_ratio, income_ratio = (np.abs(panel.before(values) / values) for values in (eps, income))
    is_rescaled = np.abs(np.log(splits)) > np.log(MAX_SHARE_GROWTH)
    # A change of units dwarfs any change in earnings, and may be in net income itself.
    log_growth = np.log(np.where(is_rescaled, eps_ratio, eps_ratio / income_ratio))
    return np.asarray(np.abs(log_growth) < np.abs(log_growth - np.log(splits)))


@np.errstate(divide="ignore", invalid="ignore")
def find_unexplained_jumps(panel: Panel) -> np.ndarray:
    """Return the mask of the filings in `panel` whose share count jumps as in a split, but whose `split` is 1."""
    ratio = _compute_share_growth(panel)
    is_jump = (ratio > MIN_REPORTED_RISE) & _can_split(panel) | (ratio > 0) & (ratio < MAX_REPORTED_FALL)
    return np.asarray(is_jump & np.isfinite(ratio) & (panel.filings["split"] == 1))


def _compute_share_growth(panel: Panel) -> np.ndarray:
    shares = panel.concept("shares")
    shares = np.where(np.isnan(shares), panel.concept("net_income") / panel.concept("eps"), shares)
    return np.asarray(shares / panel.before(shares))


def _can_split(panel: Panel) -> np.ndarray:
    """Return the mask of filings with a profit in the previous year and steady assets."""
    # Firms that multiply their shares by issuing them mostly make losses, and those that split them do not.
    is_profitable = (panel.before(panel.concept("net_income")) > 0) | (panel.before(panel.concept("eps")) > 0)
    # A merger late in one year raises the mean number of shares in the next.
    assets = panel.concept("assets")
    growth = np.abs(np.log(assets / panel.before(assets)))
    return np.asarray(is_profitable & (np.fmax(growth, panel.before(growth)) < np.log(MAX_STEADY_GROWTH)))
