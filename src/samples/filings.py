"""The built-in sample of the earnings experiment: invented firms whose order backlog tells of next year's earnings."""

import numpy as np
import pandas as pd

FIRMS, YEARS = 300, range(2012, 2020)
PLANTED = "Order Backlog"


def simulate(seed: int = 7) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A wide table of firm-years and monthly prices, as a user would bring them. Prices learn of the backlog late."""
    random, shape = np.random.default_rng(seed), (FIRMS, len(YEARS))
    assets = np.exp(random.normal(21, 1.2, (FIRMS, 1)) + random.normal(0.04, 0.06, shape).cumsum(1))
    backlog = random.standard_normal(shape)
    # Profitability has a lasting part, which the backlog foretells, and a passing one.
    lasting = (0.008 * np.roll(backlog, 1, axis=1) + 0.006 * random.standard_normal(shape)).cumsum(1)
    income = assets * (0.06 + lasting + 0.008 * random.standard_normal(shape))
    shares = assets[:, :1] / random.uniform(10, 60, (FIRMS, 1)) * np.ones(shape)
    usual = {"Revenue": 0.9, "Cost of Revenue": 0.6, "Depreciation": 0.04, "Interest Expense": 0.01, "Cash": 0.1,
             "Receivables": 0.12, "Inventory": 0.1, "Current Assets": 0.4, "Current Liabilities": 0.2,
             "Long Term Debt": 0.25, "Equity": 0.45}  # fmt: skip
    items = {name: assets * share * random.lognormal(0, 0.15, shape) for name, share in usual.items()}
    items |= {"Total Assets": assets, "Net Income": income, "Shares": shares, PLANTED: assets * (0.5 + 0.1 * backlog)}
    names = [f"SIM{firm:03}" for firm in range(FIRMS)]
    filings = pd.DataFrame(
        {"ticker": np.repeat(names, len(YEARS)), "period_end": [f"{year}-12-31" for year in YEARS] * FIRMS}
    )
    filings["filed"] = [f"{year + 1}-02-20" for year in YEARS] * FIRMS

    months = pd.date_range(f"{YEARS[0] + 1}-04-01", periods=12 * len(YEARS), freq="ME")
    returns = 0.004 * np.repeat(backlog, 12, axis=1) + random.normal(0.005, 0.06, (FIRMS, len(months)))
    levels = assets[:, :1] / shares[:, :1] * np.exp(returns.cumsum(1))
    prices = pd.DataFrame(
        {"ticker": np.repeat(names, len(months)), "date": np.tile(months, FIRMS), "adj_close": levels.ravel()}
    )
    return filings.assign(**{name: own.ravel() for name, own in items.items()}), prices
