"""Long-short portfolios, and what chance alone would have earned with them."""

import numpy as np
import pandas as pd

CELLS_AT_ONCE = 4_000_000


def random_hedges(returns: np.ndarray, sizes: np.ndarray, draws: int, random: np.random.Generator) -> np.ndarray:
    """Draws by portfolios: the mean return of so many longs less that of so many shorts, drawn with replacement.

    A portfolio of n stocks is the first n of one long draw, so every size comes from the same running sums.
    """
    longest, hedges = int(sizes.max()), []
    for part in np.array_split(range(draws), 1 + draws * longest // CELLS_AT_ONCE):
        long, short = (
            returns[random.integers(len(returns), size=(len(part), own.max()), dtype=np.int32)].cumsum(1)[:, own - 1]
            / own
            for own in sizes.T
        )
        hedges.append(long - short)
    return np.concatenate(hedges)


def rank_weights(signals: pd.DataFrame) -> pd.DataFrame:
    """Dates by stocks: one unit long and one short, in proportion to rank. A stock on its own goes by its sign."""
    if signals.shape[1] == 1:
        return np.sign(signals).fillna(0)
    ranks = signals.rank(axis=1)
    ranks = ranks.sub(ranks.mean(axis=1), axis=0)
    return (2 * ranks.div(ranks.abs().sum(axis=1), axis=0)).fillna(0)


def held_weights(returns: pd.DataFrame) -> pd.DataFrame:
    """An equal sum in each stock when it first appears, left to drift."""
    worth = (1 + returns.fillna(0)).cumprod().shift(fill_value=1).where(returns.notna(), 0)
    return worth.div(worth.sum(axis=1), axis=0)


def traded(weights: pd.DataFrame, returns: pd.DataFrame, cost: float) -> pd.DataFrame:
    """Each period's return before and after costs, and its turnover: all that was bought and sold."""
    gross = (weights * returns).sum(axis=1)
    drifted = (weights * (1 + returns.fillna(0))).div(1 + gross, axis=0).shift(fill_value=0)
    turnover = (weights - drifted).abs().sum(axis=1)
    return pd.DataFrame({"gross": gross, "net": gross - cost * turnover, "turnover": turnover})


def sharpe_ratio(returns: pd.Series, periods_a_year: float) -> float:
    return float(returns.mean() / returns.std() * np.sqrt(periods_a_year)) if returns.std() > 0 else np.nan


def growth(returns: pd.Series) -> pd.Series:
    return (1 + returns).clip(lower=0).cumprod()


def max_drawdown(returns: pd.Series) -> float:
    worth = growth(returns)
    return float((1 - worth / worth.cummax().clip(lower=1)).max())
