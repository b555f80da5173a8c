"""Filings and dates of failure to rows that are labelled by whether a failure soon followed."""

from datetime import date

import pandas as pd

from ..errors import InputError, listed
from ..ledger import Ledger


def firm_quarters(
    reports: pd.DataFrame, failed: pd.Series, months: int, observed_until: date | None, ledger: Ledger
) -> pd.DataFrame:
    """A row for each firm and quarter in which it filed, on the day of its last filing. `failed` is by firm."""
    rows = reports.dropna(subset="date")
    _check_matched(failed.index, rows["group"], ledger)
    rows = rows.assign(entity=rows["group"].str.upper(), failed=failed.reindex(rows["group"]).to_numpy())
    rows = ledger.drop(rows, rows["date"] >= rows["failed"], "documents", "filed on or after the failure")
    rows = rows.sort_values(["date", "id"])
    rows = rows[~rows.assign(quarter=rows["date"].dt.to_period("Q")).duplicated(["group", "quarter"], keep="last")]
    end, until = rows["date"] + pd.DateOffset(months=months), pd.Timestamp(observed_until or failed.max())
    ledger.note(f"Failures are taken as known up to {until:%Y-%m-%d} (data.observed_until).")
    rows = rows.assign(bad=rows["failed"] <= end, label_time=end.dt.tz_localize("UTC"), industry=pd.Series(dtype="str"))
    rows = ledger.drop(rows, end > until, "firm-quarters", "its horizon runs past the last known failure date")
    target = rows["bad"].map({True: "failed", False: "survived"}).astype("str")
    return rows.assign(notch=rows["bad"] * 1.0, target=target)


def _check_matched(failed: pd.Index, filers: pd.Series, ledger: Ledger) -> None:
    if len(unmatched := failed.difference(filers)):
        ledger.count("failures", "no document is of that firm", len(unmatched))
        fault = (
            f"{len(unmatched)} of the {len(failed)} failed firms have no document: {listed(unmatched)}. If they "
            "filed under another name, as a holding company does, they count as survivors."
        )
        if len(unmatched) > len(failed) / 2:
            raise InputError(f"{fault} Give their CIKs or another identifier of the documents, or list only filers.")
        ledger.note(fault)
