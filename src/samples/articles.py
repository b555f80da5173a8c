"""The built-in sample of the keyword index: invented articles, and activity that falls a month after uncertainty."""

import numpy as np
import pandas as pd

MONTHS = pd.period_range("2005-01", "2022-12", freq="M")
# Articles a month, and the usual share that are about uncertain policy.
OUTLETS = {"Sim Herald": (120, 0.10), "Sim Ledger": (60, 0.20), "Sim Post": (90, 0.05)}
MATCHING = (
    "Uncertainty over the deficit is weighing on the economy.",
    "The Federal Reserve calls the economic outlook uncertain.",
    "New regulation has left the economy in uncertainty.",
)
# Each lacks a group.
OTHERS = (
    "The economy grew last quarter.",
    "Congress debates an economic package.",
    "The result of the final is uncertain.",
    "Uncertainty hangs over the White House dinner.",
    "An uneconomic mine faces uncertain regulation.",
)


def simulate(seed: int = 7) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Articles as a user would bring them, and activity by month."""
    random, level = np.random.default_rng(seed), np.zeros(len(MONTHS))
    for step in range(1, len(MONTHS)):
        level[step] = 0.7 * level[step - 1] + 0.3 * random.standard_normal()
    parts = []
    for outlet, (articles, share) in OUTLETS.items():
        month = np.repeat(np.arange(len(MONTHS)), articles)
        matching = random.random(len(month)) < share * np.exp(level[month])
        text = np.where(matching, random.choice(MATCHING, len(month)), random.choice(OTHERS, len(month)))
        date = MONTHS.start_time[month] + pd.to_timedelta(random.integers(28, size=len(month)), unit="D")
        parts.append(pd.DataFrame({"outlet": outlet, "date": date, "text": text}))
    growth = 0.002 - 0.012 * np.append(0, level[:-1]) + 0.008 * random.standard_normal(len(MONTHS))
    return pd.concat(parts, ignore_index=True), pd.DataFrame({"activity": 100 * np.exp(growth.cumsum())}, index=MONTHS)
