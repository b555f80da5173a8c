"""What each filing's stock earned in the year after its forecast."""

from dataclasses import replace

import pandas as pd

from ..features.size_adjusted import Market, formation_months, size_adjusted_returns
from ..ledger import Ledger
from .filing_links import link_filings_to_prices

# Months for which a filing's count of shares still serves.
STALE = 18


def holding_returns(
    rows: pd.DataFrame, monthly: pd.DataFrame, deciles: tuple[pd.DataFrame, pd.DataFrame] | None, ledger: Ledger
) -> pd.DataFrame:
    spelt = link_filings_to_prices(rows, monthly, ledger)
    months = pd.period_range(monthly["month"].min(), monthly["month"].max())
    wide = {
        name: monthly.pivot(index="month", columns="entity", values=name).reindex(months)
        for name in ("level", "price", "cap", "split_ratio")
    }
    formed = formation_months(rows["date"], rows["filed"])

    def as_known(column: str) -> pd.DataFrame:
        known = rows[column].groupby([formed, spelt]).last().unstack()
        every = pd.period_range(min(months[0], formed.min()), months[-1])
        return known.reindex(every).ffill(limit=STALE).reindex(months, columns=wide["level"].columns)

    sizes = {
        "the prices' own column": wide["cap"],
        "the filings' market value": as_known("market_value"),
        "price times the filings' shares": wide["price"] * as_known("shares"),
    }
    # One source for all, since they may be in different units.
    source = max(sizes, key=lambda name: sizes[name].count().sum() * (1 if name.startswith("price") else 2))
    whose = "Fama and French's" if deciles else "built from this panel"
    ledger.note(f"Size is {source}, and the size deciles are {whose}.")
    market = Market(wide["level"].ffill(limit_area="inside"), sizes[source].where(sizes[source] > 0), deciles)
    split_ratios = wide["split_ratio"].fillna(1.0)
    returns = size_adjusted_returns(spelt, formed, market, split_ratios != 1)
    if (split_ratios != 1).any(axis=None):
        unadjusted = size_adjusted_returns(
            spelt, formed, replace(market, levels=market.levels / split_ratios.cumprod())
        )
        returns["excess_with_split_moves"] = unadjusted["stock"] - unadjusted["benchmark"]
    return returns.assign(id=rows["id"], formed=formed.astype("str"), excess=returns["stock"] - returns["benchmark"])
