"""Filers' errors in XBRL EPS, net income and share counts: repaired where the facts identify them, else excluded.

A filing is compared only with itself and with the previous year's filing, so no later filing changes its result.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy import sparse

from ..errors import listed
from ..ledger import Ledger
from .eps_facts import (
    ABSOLUTE_TOLERANCE,
    RELATIVE_TOLERANCE,
    SCALE,
    YearFacts,
    compare_scales,
    compute_ratio,
    find_majority,
)
from .panel import LAGS, Panel, remove_missing
from .xbrl import COVER_SHARES

REPAIRED_CONCEPTS = {"eps": "eps", "shares": "shares", "income": "net_income"}
EXCLUDED = "an EPS that net income and the share count do not support, so no EPS for that year"
INVALID_SHARES = "an invalid share count, which was removed"
# A smaller EPS can equal another fact by coincidence.
MIN_MISTAGGED_EPS = 100.0
# A count is compared with that of an adjacent year only if, in the same scale, they differ by less than this factor.
MAX_YEARLY_RATIO = 2.0

type Masks = dict[str, np.ndarray]


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def repair_eps(panel: Panel, ledger: Ledger) -> Panel:
    """Return `panel` with its standard EPS, share count and net income tags repaired, in all years of each filing.

    An excluded year loses its EPS and share counts. `ledger` receives the number of filings by type of error.
    """
    standard = replace(panel, named={})
    years = [YearFacts.from_panel(standard, lag) for lag in range(LAGS)]
    cover, outstanding, issued = map(
        standard.get_item, (COVER_SHARES, "CommonStockSharesOutstanding", "CommonStockSharesIssued")
    )
    balance = np.where(outstanding > 0, outstanding, issued)
    is_stable = _find_stable_factors(years)
    previous = panel.filings["previous"].to_numpy()
    affected: Masks = defaultdict(lambda: np.zeros(len(previous), dtype=bool))
    # Each firm's nth filing is processed after its predecessor, whose repaired share count is a reference.
    for rows in panel.filings.groupby(panel.filings.groupby("entity").cumcount()).indices.values():
        last_eps, last_shares, last_income = (
            np.where(previous[rows] >= 0, values[previous[rows]], np.nan)
            for values in (years[0].eps, years[0].shares, years[0].income)
        )
        # A factor that the previous filing did not have would enter the change in EPS between the two.
        is_stable[:, rows] &= ~(compute_ratio(last_eps * last_shares, last_income) < MAX_YEARLY_RATIO)
        for lag, year in enumerate(years):
            facts = year.select_rows(rows)
            if lag == 0:
                references = np.array([cover[rows], balance[rows], last_shares])
                exponent = _vote_on_share_scale(facts, references, years[1].shares[rows])
                # With no stated EPS, nothing shows which of two filings has its net income in the wrong scale.
                is_rescaled = np.abs(compare_scales(years[1].income[rows], last_income, 1.05)) > 0
                is_unsupported = is_rescaled & np.isnan(facts.eps) & (last_shares > 0) & (facts.shares > 0)
                facts.shares[is_unsupported] = np.nan
                affected[EXCLUDED][rows] |= is_unsupported
            else:
                later_shares = years[lag - 1].shares[rows]
                later_shares = np.where(np.isnan(later_shares), cover[rows], later_shares)
                references = np.array([later_shares, last_shares] if lag == 1 else [later_shares])
                exponent = find_majority(compare_scales(facts.shares, references, MAX_YEARLY_RATIO))
            for error, mask in _repair_year(facts, references, exponent, is_stable[lag, rows]).items():
                affected[error][rows] |= mask
            for name in REPAIRED_CONCEPTS:
                getattr(year, name)[rows] = getattr(facts, name)
    ledger.count("filings", EXCLUDED, affected.pop(EXCLUDED).sum())
    for error, mask in affected.items():
        if mask.any():
            ciks = listed(panel.filings["entity"][mask].unique())
            ledger.note(f"{mask.sum():,} of {len(mask):,} filings had {error} (CIK {ciks}).")
    return replace(panel, lags=[_write_repairs(standard, lag, year) for lag, year in enumerate(years)])


def _find_stable_factors(years: list[YearFacts]) -> np.ndarray:
    """Return a mask, `years` by filings: eps * shares / income equals an adjacent year's, as between share classes.

    The factors of an EPS in cents, and of net income in thousands under the EPS tag, are errors and do not count.
    """
    factors = np.array([year.eps * year.shares / year.income for year in years])
    is_equal = np.abs(factors[1:] / factors[:-1] - 1) < 0.1
    is_stable = np.pad(is_equal, [(0, 1), (0, 0)]) | np.pad(is_equal, [(1, 0), (0, 0)])
    is_income = np.array([compute_ratio(year.eps * SCALE, year.income) < 1.001 for year in years])
    return np.asarray(is_stable & ~is_income & ~(np.abs(factors / 100 - 1) < RELATIVE_TOLERANCE))


def _vote_on_share_scale(facts: YearFacts, references: np.ndarray, comparative_shares: np.ndarray) -> np.ndarray:
    """Return the power of SCALE that converts the current year's share count to units, or NaN without evidence.

    `references` has the cover page's count, the balance sheet's and the previous filing's.
    """
    same_year = compare_scales(facts.shares, references[:2])
    other_year = compare_scales(facts.shares, references[2], MAX_YEARLY_RATIO)
    # The comparative year usually has the current year's scale, right or wrong, so only a difference is evidence.
    comparative = compare_scales(facts.shares, comparative_shares, MAX_YEARLY_RATIO)
    other_year = np.where(np.isnan(other_year) & (comparative != 0), comparative, other_year)
    votes = np.vstack([same_year, other_year])
    exponent = find_majority(votes)
    # One reference does not show which of the two counts is wrong: accept it only if EPS gets nearer to 1.
    computed = facts.income / facts.shares
    is_worse = compute_ratio(computed, SCALE**exponent) > compute_ratio(computed, np.ones(1))
    return np.where(is_worse & ((votes == exponent).sum(axis=0) == 1), np.nan, exponent)


def _repair_year(facts: YearFacts, references: np.ndarray, exponent: np.ndarray, is_stable: np.ndarray) -> Masks:
    """Repair `facts` in place, and return a mask of the filings for each type of error.

    `references` has other share counts, and `exponent` the power of SCALE by which they differ from `facts.shares`.
    `is_stable` marks the filings in which eps * shares / income is the same in an adjacent year.
    """
    mistagged, is_unresolved = _repair_tags(facts, references)
    scaled, is_ambiguous = _repair_scales(facts, np.where(np.any([*mistagged.values()], axis=0), np.nan, exponent))
    signed, has_sign_conflict = _repair_signs(facts, references)
    is_far = facts.is_far(facts.shares) & np.isnan(facts.find_scale_exponent())
    has_wrong_shares = is_far & facts.is_consistent(facts.eps, references)
    # A constant factor, as between two share classes, changes no direction.
    is_contradicted = is_far & facts.is_far(np.vstack([facts.shares, references])) & ~is_stable
    is_excluded = is_unresolved | is_ambiguous | has_sign_conflict | is_contradicted
    facts.eps[is_excluded] = np.nan
    facts.shares[is_excluded | has_wrong_shares] = np.nan
    repairs = mistagged | scaled | signed
    repairs[INVALID_SHARES] |= has_wrong_shares
    return {error: mask & ~is_excluded for error, mask in repairs.items()} | {EXCLUDED: is_excluded}


def _repair_tags(facts: YearFacts, references: np.ndarray) -> tuple[Masks, np.ndarray]:
    """Repair values under each other's tags. Return the masks by error, and the mask of those with no certain value."""
    eps, shares = facts.eps.copy(), facts.shares.copy()
    is_large = np.abs(eps) >= MIN_MISTAGGED_EPS
    is_invalid = shares < 1
    is_swapped = is_large & (eps > 0) & (is_invalid | (shares % 1 != 0) & (shares < MIN_MISTAGGED_EPS))
    is_swapped &= facts.is_consistent(shares, eps) | facts.is_consistent(-shares, eps)
    reference_ratio = np.fmin.reduce(compute_ratio(eps, references))
    # A firm with one share has an EPS that does equal its net income.
    has_one_share = (shares == 1) | np.isnan(shares) & (references == 1).any(axis=0)
    is_income = is_large & (compute_ratio(facts.numerators, eps) < 1.001).any(axis=0) & ~has_one_share
    is_count = is_large & ((eps == shares) | np.isnan(shares) & (reference_ratio < 1.5))
    is_count &= ~facts.is_consistent(eps, eps)
    facts.shares[is_invalid] = np.nan
    is_replaced = (is_income | is_count) & ~is_swapped
    facts.eps[is_replaced] = (facts.income / facts.shares)[is_replaced]
    facts.eps[is_swapped], facts.shares[is_swapped] = shares[is_swapped], eps[is_swapped]
    is_rescaled = np.abs(find_majority(compare_scales(facts.shares, references))) > 0
    is_unresolved = (is_replaced | is_swapped) & (np.isnan(facts.eps) | is_rescaled)
    # Without a share count, an EPS above net income implies less than one share.
    is_unresolved |= (
        is_large & np.isnan(facts.shares) & (np.abs(eps) > 1.001 * np.fmax.reduce(np.abs(facts.numerators)))
    )
    return {
        "net income or a share count under the EPS tag, which was replaced by their quotient": is_replaced,
        "EPS and the share count under each other's tags, which were swapped": is_swapped,
        INVALID_SHARES: is_invalid & ~is_swapped,
    }, is_unresolved


def _repair_scales(facts: YearFacts, reference_exponent: np.ndarray) -> tuple[Masks, np.ndarray]:
    """Repair values that are off by a power of SCALE. Return the masks by error, and the mask of ambiguous filings."""
    exponent = facts.find_scale_exponent()
    # Cents times SCALE are a multiple of 10.
    may_be_scaled = (exponent < 0) & (facts.eps % 10 == 0)
    is_eps_scaled = may_be_scaled & (reference_exponent - exponent == 1)
    is_ambiguous = may_be_scaled & np.isnan(reference_exponent) & (np.abs(facts.eps) >= MIN_MISTAGGED_EPS)
    facts.eps[is_eps_scaled] /= SCALE
    # If the references confirm a count that looks too large, net income is in thousands and EPS is right.
    uses_references = is_eps_scaled | (exponent < 0) & (reference_exponent == 0)
    uses_references |= np.isnan(facts.eps) | (np.abs(facts.eps) < ABSOLUTE_TOLERANCE) & (reference_exponent > 0)
    exponent = np.nan_to_num(np.where(uses_references, reference_exponent, exponent))
    facts.shares *= SCALE**exponent
    return {
        "a share count that is off by a power of 1,000, which was rescaled": exponent != 0,
        "an EPS that is 1,000 times too large, which was rescaled": is_eps_scaled,
    }, is_ambiguous


def _repair_signs(facts: YearFacts, references: np.ndarray) -> tuple[Masks, np.ndarray]:
    """Restore the minus sign of losses. Return the masks by error, and the mask of unresolved sign conflicts."""
    counts = np.vstack([facts.shares, np.where(np.isnan(facts.shares), references, np.nan)])
    is_mirrored = facts.is_consistent(-facts.eps, counts)
    is_consistent = facts.is_consistent(facts.eps, counts)
    has_loss, has_profit = (facts.subtotals < 0).any(axis=0), (facts.subtotals > 0).any(axis=0)
    is_positive_loss = (facts.eps > 0) & (facts.income < 0) & ~is_consistent
    is_eps_unsigned = is_positive_loss & is_mirrored & (has_loss | ~has_profit)
    # Preferred dividends can turn a profit into a loss per share, so a negative EPS is never changed.
    is_negative_profit = (
        (facts.eps < 0) & (facts.income > 0) & is_mirrored & ~(facts.preferred_dividends > facts.income)
    )
    has_loss |= (compute_ratio(np.minimum(facts.numerators, 0), facts.income) < 1.05).any(axis=0)
    is_income_unsigned = is_negative_profit & has_loss
    has_conflict = is_positive_loss & ~is_eps_unsigned & ~(facts.numerators > 0).any(axis=0)
    is_exact = np.abs(facts.income / facts.shares + facts.eps) <= ABSOLUTE_TOLERANCE / 2
    has_conflict |= is_negative_profit & is_exact & ~is_consistent & has_profit & ~has_loss
    facts.eps[is_eps_unsigned] *= -1
    facts.income[is_income_unsigned] *= -1
    return {
        "a loss per share without its minus sign, which was restored": is_eps_unsigned,
        "a net loss without its minus sign, which was restored": is_income_unsigned,
    }, has_conflict


def _write_repairs(panel: Panel, lag: int, facts: YearFacts) -> sparse.csc_array:
    """Return `panel.lags[lag]` with `facts`. A concept's other tags get the same repair if they have the same error."""
    matrix = panel.lags[lag].copy()
    for name, concept in REPAIRED_CONCEPTS.items():
        original, repaired = panel.concept(concept, lag), getattr(facts, name)
        is_changed = ~np.isnan(original) & (original != repaired)
        for index, _ in panel.find(concept):
            cells = slice(*matrix.indptr[index : index + 2])
            rows, values = matrix.indices[cells], matrix.data[cells]
            ratio = np.where(values == original[rows], 1, values / original[rows])
            has_error = is_changed[rows] & ((ratio > 0.5) & (ratio < 2) | np.isnan(repaired[rows]))
            matrix.data[cells] = np.where(has_error, repaired[rows] * ratio, values)
    return remove_missing(matrix)
