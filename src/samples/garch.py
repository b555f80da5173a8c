"""Returns whose volatility clusters."""

import numpy as np
import pandas as pd


def garch_noise(length: int, random: np.random.Generator, alpha: float = 0.1, beta: float = 0.85) -> np.ndarray:
    """GARCH(1, 1) with variance 1, driven by Student's t with 6 degrees of freedom."""
    noise: np.ndarray = random.standard_t(6, length) / np.sqrt(6 / 4)
    variance = 1.0
    for step in range(length):
        noise[step] *= np.sqrt(variance)
        variance = 1 - alpha - beta + alpha * noise[step] ** 2 + beta * variance
    return noise


def planted_returns(signal: np.ndarray, noise: np.ndarray, share: float, lag: int = 1) -> np.ndarray:
    """Daily returns of which the lagged signal explains `share` of the variance."""
    lagged = np.append(np.zeros(lag), signal[:-lag]) / signal.std()
    return np.asarray(0.015 * (np.sqrt(share) * lagged + np.sqrt(1 - share) * noise))


def garch_returns(
    days: int, random: np.random.Generator, share: float, lag: int = 1, clustered: bool = False
) -> pd.DataFrame:
    """Returns and sentiment. `clustered` sentiment is louder after large moves, which fools the classical F test."""
    noise, sentiment = garch_noise(days, random), random.standard_normal(days)
    if clustered:
        sentiment *= np.sqrt(pd.Series(noise**2).ewm(alpha=0.15).mean().to_numpy())
    return pd.DataFrame({"return": planted_returns(sentiment, noise, share, lag), "sentiment": sentiment})


def factor_panel(entities: int, days: int, random: np.random.Generator, share: float) -> list[pd.DataFrame]:
    """Returns that share a market factor. Sentiment lingers, shares a mood, and recaps the day's return."""
    market, mood = garch_noise(days, random), random.standard_normal(days)
    noise = random.uniform(0.5, 1.5, (entities, 1)) * market + random.standard_t(6, (entities, days))
    news = pd.DataFrame((random.standard_normal((entities, days)) + mood + noise / 2).T)
    return [
        pd.DataFrame({"return": planted_returns(tone, own / own.std(), share), "sentiment": tone})
        for tone, own in zip(news.ewm(halflife=2).mean().to_numpy().T, noise, strict=True)
    ]
