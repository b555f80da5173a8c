"""The built-in BVANet sample: invented headlines and prices, with an effect planted in three of four tickers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .garch import garch_noise, planted_returns

# The share of each ticker's return variance that the previous day's tone explains. The last is a control.
PLANTED = {"SIM-A": 0.12, "SIM-B": 0.10, "SIM-C": 0.08, "SIM-D": 0.0}
FIRST_DAY, LAST_DAY = pd.Timestamp("2021-01-04"), pd.Timestamp("2022-12-30")
LABELLED_TEXTS = 900
# Labellers disagree, so no model can be perfect.
MISLABELLED = 0.12
CLASSES = ("negative", "neutral", "positive")

FIRMS = ("Arvane", "Belmora", "Corvix", "Dunleaf", "Elstrom", "Farlow", "Gantry Bay", "Halvex", "Istrel", "Jorvan",
         "Kelder", "Lumeth", "Marrow Hill", "Norvell", "Ostrane", "Pellam")  # fmt: skip
GOOD = ("profit", "revenue", "sales", "orders", "margins", "cash flow", "market share", "exports", "earnings")
BAD = ("costs", "losses", "debt", "complaints", "delays", "defaults")
UP = ("rise", "jump", "surge", "climb", "grow", "double", "soar")
DOWN = ("fall", "drop", "slump", "shrink", "slide", "plunge", "decline")
EVENTS = {
    "positive": ("wins a major contract", "raises its dividend", "beats forecasts", "is upgraded to buy",
                 "lifts its outlook", "gets approval for a new product", "returns to profit", "hits a record high"),
    "negative": ("loses a key customer", "cuts its dividend", "misses forecasts", "is downgraded to sell",
                 "issues a profit warning", "faces a fraud probe", "recalls a product", "fails to win approval"),
    "neutral": ("sets a date for results", "holds its annual meeting", "names a new director", "moves its head office",
                "files its annual report", "keeps its outlook unchanged", "to present at a conference",
                "renames a division", "to comment on {good}", "will report {good} next week", "sees flat {good}"),
}  # fmt: skip
ENDINGS = ("", "", "", " in Asia", " in Europe", " this quarter", ", sources say", " after review", ", filing shows",
           " as markets wobble", " amid talks", " on Monday")  # fmt: skip


@dataclass(frozen=True)
class NewsSample:
    """Tables as a user would bring them."""

    labelled: pd.DataFrame
    news: pd.DataFrame
    prices: pd.DataFrame


def simulate(sessions: pd.DataFrame, seed: int = 7) -> NewsSample:
    """`sessions` has the `date` and `close` of trading days from FIRST_DAY to LAST_DAY at least."""
    random = np.random.default_rng(seed)
    days = sessions[sessions["date"].between(FIRST_DAY, LAST_DAY)]
    tones = random.integers(3, size=LABELLED_TEXTS)
    texts = [_headline(str(random.choice(FIRMS)), tone, random) for tone in tones]
    labels = np.where(random.random(len(tones)) < MISLABELLED, random.integers(3, size=len(tones)), tones)
    labelled = pd.DataFrame({"text": texts, "label": np.array(CLASSES)[labels]})
    news, prices = zip(*(_ticker(ticker, days, random) for ticker in PLANTED), strict=True)
    return NewsSample(labelled, pd.concat(news, ignore_index=True), pd.concat(prices, ignore_index=True))


def corpus(documents: int = 600, seed: int = 7) -> pd.DataFrame:
    """Dated stories of two or three sentences, each about one firm."""
    random = np.random.default_rng(seed)
    texts = [
        " ".join(f"{_headline(firm, tone, random)}." for _ in range(random.integers(2, 4)))
        for firm, tone in zip(random.choice(FIRMS, documents), random.integers(3, size=documents), strict=True)
    ]
    return pd.DataFrame({"date": pd.date_range(end=FIRST_DAY - pd.Timedelta(days=1), periods=documents), "text": texts})


def _headline(firm: str, tone: int, random: np.random.Generator) -> str:
    if CLASSES[tone] == "neutral" or random.random() < 0.5:
        event = random.choice(EVENTS[CLASSES[tone]]).format(good=random.choice(GOOD))
    else:
        # Rising costs are bad news, so the words alone do not settle the tone.
        good = random.random() < 0.65
        rising = good == (CLASSES[tone] == "positive")
        event = f"sees {random.choice(GOOD if good else BAD)} {random.choice(UP if rising else DOWN)}"
    return f"{firm} {event}{random.choice(ENDINGS)}"


def _ticker(ticker: str, days: pd.DataFrame, random: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    day = np.repeat(np.arange(len(days)), random.poisson(1.5, len(days)))
    tones = random.integers(3, size=len(day))
    # Up to 17 hours before the close: after the last close, and often on the calendar day before.
    times = days["close"].array[day] - pd.to_timedelta(random.integers(1, 17 * 60, len(day)), unit="min")
    texts = [_headline(f"Sim {ticker[-1]} Corp", tone, random) for tone in tones]
    news = pd.DataFrame({"ticker": ticker, "time": times + pd.Timedelta(seconds=30), "text": texts})

    tone = np.bincount(day, weights=tones - 1, minlength=len(days))
    returns = planted_returns(tone, garch_noise(len(days), random), PLANTED[ticker])
    return news, _prices(returns, np.random.default_rng(list(ticker.encode()))).assign(
        ticker=ticker, date=days["date"].array
    )


def _prices(returns: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    """A third of each day's move comes overnight, where no trade can catch it. Large moves bring volume."""
    close, overnight = 100 * np.exp(returns.cumsum()), returns / 3 + random.normal(0, 0.006, len(returns))
    volume = 1e6 * np.exp(20 * np.abs(returns) + random.normal(0, 0.3, len(returns)))
    return pd.DataFrame({"adj_open": close * np.exp(overnight - returns), "adj_close": close, "volume": volume.round()})
