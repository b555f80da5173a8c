"""Adjustment of closes for splits and dividends, from a file's factors, previous closes or returns."""

import numpy as np
import pandas as pd
import regex

from ..errors import listed
from ..ledger import Ledger
from .columns import plain
from .split_moves import multiply_later_rows

ADJUSTED_NAME = regex.compile(r"(?<!un|not|non)adj|(?<!no|sin)ajustado|(?<![不未])复权|[qh]fq")
# The log-likelihood ratio at which the closes decide whether they include their factor.
DECISIVE_LOG_LIKELIHOOD = 5
# The bounds of the Laplace scale that is assumed for daily log returns.
MIN_RETURN_SCALE, MAX_RETURN_SCALE = 0.005, 0.03
# Smaller changes of a factor are rounding noise.
MIN_LOG_FACTOR_CHANGE = 1e-3


def is_adjusted_name(column_name: str) -> bool:
    """Return whether `column_name` states that its prices are adjusted."""
    return bool(ADJUSTED_NAME.search(plain(column_name)))


def adjust_closes(prices: pd.DataFrame, ledger: Ledger) -> pd.Series:
    """Return the adjusted `close` of `prices`, which is sorted by `entity` and date.

    A row is adjusted by its `gross_return`, else by its `multiplier`, else by its `previous_close`, which Chinese
    vendors restate on an ex-date. `ledger` names the securities whose closes already include their multiplier.
    """
    close, entities = prices["close"], prices["entity"]
    if prices["multiplier"].notna().any():
        includes_multiplier = _detect_included_multiplier(prices) & prices["multiplier"].notna()
        if includes_multiplier.any():
            ledger.note(
                "These closes already include their adjustment factor, so it was not applied again: "
                f"{listed(entities[includes_multiplier].unique())}."
            )
        close = close * prices["multiplier"].mask(includes_multiplier).fillna(1.0)
    restated = (close / prices["gross_return"]).fillna(prices["previous_close"].where(prices["multiplier"].isna()))
    if restated.isna().all():
        return close
    return close * multiply_later_rows(restated / close.groupby(entities).shift(), entities)


def _detect_included_multiplier(prices: pd.DataFrame) -> pd.Series:
    """Return True for securities whose closes do not jump when `multiplier` changes, as in Tushare's qfq and hfq bars.

    The `previous_close` of an ex-date decides: it differs from the last close only in unadjusted bars. The closes
    themselves decide where there is none, and overrule a `previous_close` that is only the last close repeated.
    """
    entities = prices["entity"]
    logs = np.log(prices[["close", "multiplier", "previous_close"]])
    last_logs = logs.groupby(entities).shift()
    move, factor_change = logs["close"] - last_logs["close"], logs["multiplier"] - last_logs["multiplier"]
    factor_change = factor_change.where(factor_change.abs() > MIN_LOG_FACTOR_CHANGE)

    def compare_fit(log_changes: pd.Series) -> pd.Series:
        """Positive where `log_changes` is nearer to zero without the factor than with it."""
        return (log_changes + factor_change).abs() - log_changes.abs()

    scale = move.abs().groupby(entities).transform("median").clip(MIN_RETURN_SCALE, MAX_RETURN_SCALE)
    row_evidence = compare_fit(move) / scale
    evidence = row_evidence.groupby(entities).transform("sum")
    restatement = compare_fit(logs["previous_close"] - last_logs["close"]).groupby(entities).transform("mean")
    # A security with only small dividends follows the rest of the input.
    is_continuous = (
        evidence.where(evidence.abs() > DECISIVE_LOG_LIKELIHOOD, row_evidence.sum()) > DECISIVE_LOG_LIKELIHOOD
    )
    return is_continuous.where(restatement.isna(), (restatement > 0) & (evidence > -DECISIVE_LOG_LIKELIHOOD))
