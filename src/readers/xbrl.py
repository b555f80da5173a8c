"""XBRL facts to a panel that holds only what had been filed by each forecast date."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ..errors import InputError
from ..ledger import Ledger
from .concepts import CONCEPTS
from .panel import LAGS, Panel, fiscal_years, forecast_dates, linked
from .statements import statement_of_tag, unit_of

ANNUAL_FORMS = ("10-K", "10-K/A", "10-K405", "10-K405/A")
UNITS = {"USD": "money", "USD/shares": "per share", "shares": "shares", "pure": "pure"}
COVER_SHARES = "EntityCommonStockSharesOutstanding"
# Cover page tags. Their dates are up to half a year from the period end, so they are assigned to the filing's year.
COVER_TAGS = ("EntityPublicFloat", COVER_SHARES)
# EPS and the concepts that validate it are read for all LAGS years, and other tags for two.
HISTORY_CONCEPTS = ("eps", "shares", "net_income", "preferred_dividends", "pretax_income", "operating_income")
HISTORY_TAGS = [tag for concept in HISTORY_CONCEPTS for tag in CONCEPTS[concept]]
# How far a year's end may wander, as those of 52 and 53 weeks do.
SLACK_DAYS = 20
CELL = ["filing", "item", "value"]


@dataclass(frozen=True)
class Submitted:
    """Annual reports and their amendments, with nothing yet chosen among them."""

    # `entity`, `period_end` and `filed`.
    reports: pd.DataFrame
    # The `report`'s place, `item`, `lag` in years and `value`.
    facts: pd.DataFrame
    # `name`, `unit`, `at_a_date`, and the `statement` if the source says.
    items: pd.DataFrame
    left_out: Counter[str]


def submitted(reports: pd.DataFrame, facts: pd.DataFrame, left_out: Counter[str]) -> Submitted:
    """`reports` is indexed by accession. `facts` has `accession`, `item`, `unit`, `end`, `at_a_date` and `value`."""
    place = reports.index.get_indexer(facts["accession"])
    facts, place = facts[place >= 0], place[place >= 0]
    days = (reports["period_end"].to_numpy()[place] - facts["end"].to_numpy()) / np.timedelta64(1, "D")
    days[facts["item"].isin(COVER_TAGS)] = 0
    lag = np.round(days / 365.25)
    deepest = np.where(facts["item"].isin(HISTORY_TAGS), LAGS - 1, 1)
    kept = (np.abs(days - 365.25 * lag) <= SLACK_DAYS) & (lag >= 0) & (lag <= deepest) & facts["value"].notna()
    facts = facts[kept]
    items = facts.drop_duplicates("item").rename(columns={"item": "name"})
    compact = {"report": place[kept].astype(np.int32), "item": pd.Categorical(facts["item"].astype("str"))}
    return Submitted(
        reports.reset_index(drop=True),
        pd.DataFrame(compact | {"lag": lag[kept].astype(np.int8), "value": facts["value"].to_numpy(float)}),
        items.reindex(columns=["name", "unit", "at_a_date", "statement"]),
        left_out,
    )


def as_filed(parts: Iterable[Submitted], named: Mapping[str, list[str]], ledger: Ledger) -> Panel:
    reports, facts, items = _joined(parts, ledger)
    reports = _first_forecast(reports.sort_values(["entity", "period_end", "filed"]))
    late = reports["filed"] > reports["date"]
    reports = ledger.drop(reports, late, "filings", "an amendment filed after the forecast date")
    ledger.count(
        "filings", "merged with another version filed by the forecast date", reports["filing"].duplicated().sum()
    )
    filings = linked(reports.groupby("filing").last().reset_index(drop=True))
    filings = filings.assign(year=fiscal_years(filings["period_end"]), cik=filings["entity"])

    lags = [_matrix(facts, lag, reports, items["name"]) for lag in range(LAGS)]
    return Panel(filings, items, lags, named)


def _matrix(facts: list[pd.DataFrame], lag: int, reports: pd.DataFrame, names: pd.Series) -> sparse.csc_array:
    """Part by part, to spare memory. Where two versions give a fact, the later stands."""
    known = reports[["filing", "filed"]].assign(amended=reports["filing"].duplicated(keep=False))
    places, plain, amended = pd.Index(names), [], []
    for part in facts:
        own = part[part["lag"] == lag].join(known, on="report", how="inner")
        columns = places.get_indexer(own["item"].cat.categories)[own["item"].cat.codes]
        own = (
            own.assign(item=columns).astype({"filing": np.int32, "item": np.int32}).drop_duplicates(["report", "item"])
        )
        plain.append(own.loc[~own["amended"], CELL])
        amended.append(own[own["amended"]])
    latest = pd.concat(amended).sort_values("filed", kind="stable").drop_duplicates(["filing", "item"], keep="last")
    cells = pd.concat([*plain, latest[CELL]], ignore_index=True)
    plain.clear()
    return sparse.csc_array(
        (cells["value"], (cells["filing"], cells["item"])), (reports["filing"].max() + 1, len(names))
    )


def _joined(parts: Iterable[Submitted], ledger: Ledger) -> tuple[pd.DataFrame, list[pd.DataFrame], pd.DataFrame]:
    reports, facts, items, count = [], [], pd.DataFrame(), 0
    for part in parts:
        for reason, rows in part.left_out.items():
            ledger.count("filings", reason, rows)
        if len(part.facts):
            reports.append(part.reports)
            facts.append(part.facts.assign(report=part.facts["report"] + count))
            items, count = pd.concat([items, part.items]).drop_duplicates("name"), count + len(part.reports)
    if not facts:
        raise InputError("data.filings holds no 10-K with standard us-gaap facts.")
    items = items.sort_values("name", ignore_index=True)
    guessed = pd.Series(map(statement_of_tag, items["name"], items["at_a_date"], strict=True), dtype="str")
    # The data sets give amounts per share in plain dollars.
    unit = items["unit"].map(UNITS).mask(items["name"].map(unit_of) == "per share", "per share")
    items = items[["name"]].assign(unit=unit, statement=items["statement"].astype("str").fillna(guessed))
    return pd.concat(reports, ignore_index=True), facts, items


def _first_forecast(reports: pd.DataFrame) -> pd.DataFrame:
    """Number the firm-years. A year's first report sets its forecast `date`."""
    new = (reports["entity"] != reports["entity"].shift()) | (reports["period_end"].diff().dt.days > SLACK_DAYS)
    reports = reports.assign(filing=new.cumsum() - 1).sort_values(["filing", "filed"], kind="stable")
    first = reports.groupby("filing")[["period_end", "filed"]].transform("first")
    return reports.assign(period_end=first["period_end"], date=forecast_dates(first["period_end"], first["filed"]))
