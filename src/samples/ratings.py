"""The built-in samples of ratings and failures: invented reports, whose topics tell what the ratios do not."""

import numpy as np
import pandas as pd

from ..readers.grades import SCALE

TOPICS = {
    "strain": "covenant waiver forbearance lenders refinancing liquidity shortfall impairment losses restructuring",
    "comfort": "dividend buyback surplus record expansion investment leadership brands returns stable",
    "retail": "stores customers merchandise seasonal online pricing promotions inventory shoppers malls",
    "energy": "wells drilling reserves pipeline crude gas barrels basin refinery output",
    "routine": "directors meeting audit controls policies employees offices report statements committee",
}
WORDS = np.array([own.split() for own in TOPICS.values()])


def _report(strain: float, trade: int, random: np.random.Generator, sentences: int = 14) -> str:
    weights = np.array([np.exp(0.6 * strain), np.exp(-0.6 * strain), 2 * (trade == 0), 2 * (trade == 1), 3])
    topics = random.choice(len(TOPICS), sentences, p=weights / weights.sum())
    return " ".join(" ".join(random.choice(WORDS[topic], 7)).capitalize() + "." for topic in topics)


def ratings(seed: int = 7) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A grade is half what the ratios show and half what only the reports do. Each report also states the grade."""
    random, rated, reports = np.random.default_rng(seed), [], []
    for firm in range(150):
        (shown, told), trade = random.standard_normal(2), int(random.integers(2))
        for year in (2018, 2019, 2020):
            grade = SCALE.split()[int(np.clip(9 + 2.2 * shown + 2.2 * told + random.normal(0, 1), 0, 18))]
            ratios = random.normal([0.5 + 0.1 * shown, 0.06 - 0.02 * shown, 1.5], [0.04, 0.015, 0.3])
            rated.append((f"SIM{firm:03}", f"{year}-06-15", grade, *ratios))
            reports.append(
                (f"SIM{firm:03}", f"{year}-02-20", f"{_report(told, trade, random)} Our debt is rated {grade} by S&P.")
            )
    columns = ["ticker", "date", "rating", "debt to capital", "return on assets", "current ratio"]
    return pd.DataFrame(rated, columns=columns), pd.DataFrame(reports, columns=["ticker", "date", "text"])


def failures(seed: int = 7) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Strain shows in a bank's 8-Ks in the year before it fails, and hardly in its 10-Ks."""
    random, failed, reports = np.random.default_rng(seed), [], []
    for bank in range(140):
        end, name = pd.Timestamp("2009-01-01") + pd.Timedelta(days=int(random.integers(1100))), f"SIM{bank:03}"
        if fails := bank % 4 == 0:
            failed.append((name, end))
        for day in pd.date_range("2008-03-01", "2011-03-01", freq="6MS"):
            strain = random.normal(0, 0.6) + 2 * (fails and (end - day).days < 400)
            reports.append((name, day, "8-K", _report(strain, bank % 2, random)))
            if day.month == 3:
                reports.append((name, day, "10-K", _report(0.15 * strain, bank % 2, random)))
    return pd.DataFrame(failed, columns=["ticker", "date"]), pd.DataFrame(
        reports, columns=["ticker", "date", "form", "text"]
    )
