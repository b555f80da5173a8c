"""Linking filings to the securities of a price table."""

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger
from ..readers.entities import IDENTIFIER_COLUMNS
from ..readers.links import link_unique_entities


def link_filings_to_prices(rows: pd.DataFrame, monthly: pd.DataFrame, ledger: Ledger) -> pd.Series:
    """Return the `entity` in `monthly` of each filing in `rows` on its forecast date, or NaN if there is none."""
    filings = rows.filter(IDENTIFIER_COLUMNS).assign(date=rows["date"].dt.to_period("M").dt.start_time)
    prices = monthly.assign(date=monthly["month"].dt.start_time)
    securities = link_unique_entities(filings, prices, ("filings", "prices"), ledger)
    if securities.isna().all():
        raise InputError(
            f"No firm has both filings and prices. The filings have {listed(rows['entity'].unique(), 5)}; the prices "
            f"have {listed(monthly['entity'].unique(), 5)}. The SEC's files are identified by CIK: name the CIK column "
            "of the prices with data.columns.entity=NAME."
        )
    return securities
