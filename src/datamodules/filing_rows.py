"""A panel to one row a filing, with its label and its place among the predictors."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..features.eps import CHANGES, eps_history, reported_eps
from ..features.predictors import Predictors
from ..ledger import Ledger
from ..readers.concepts import CONCEPTS
from ..readers.conventions import Conventions, DecimalMark, conventions_for
from ..readers.dates import END_OF_DAY, DateOrder
from ..readers.filings import read_filings
from ..readers.panel import LAGS, Panel

UP, DOWN = "up", "down"
SHOWN = ["id", "entity", "year", "period_end", "filed", "date", "eps", "drift"]
# Of assets a share, so that a firm whose EPS never moved still has a unit.
LEAST_SWING = 0.002


@dataclass(frozen=True)
class FilingReader:
    """The options are those of conf/data/filings.yaml. A run saves them, to read new filings as its own were."""

    columns: dict[str, Any]
    drift: bool
    date_order: DateOrder | None
    decimal: DecimalMark | None
    own_eps: bool

    def conventions(self, named: Mapping[str, Any], option: str) -> Conventions:
        roles = {role: name for role, name in named.items() if role not in CONCEPTS}
        return conventions_for(roles, None, None, self.date_order, self.decimal, option)

    @staticmethod
    def concepts(named: Mapping[str, Any]) -> dict[str, list[str]]:
        return {role: [own] if isinstance(own, str) else own for role, own in named.items() if role in CONCEPTS and own}

    def read(
        self, given: Any, prices: Any, named: Mapping[str, str], accelerator: str, ledger: Ledger
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        if prices is not None:
            raise InputError("This run's model reads filings, and takes no prices.")
        if self.own_eps:
            ledger.note("The model learnt from your own EPS. These filings' history is of the EPS that they report.")
        every = self.columns | dict(named)
        conventions = self.conventions(every, "columns")
        panel = read_filings(given, "input", self.concepts(every), [], conventions, ledger)
        conventions.columns.check_used(named.keys() - CONCEPTS.keys())
        rows = self.rows(panel, None)
        if short := int((~rows["whole_drift"] & ~rows["entity"].duplicated(keep="last")).sum()):
            ledger.note(
                f"{short:,} firms have under five years of EPS. Their earlier filings would give a better forecast."
            )
        return rows[SHOWN], with_assets(rows, ledger)

    def rows(self, panel: Panel, own_eps: pd.DataFrame | None) -> pd.DataFrame:
        filings = panel.filings
        eps, split = reported_eps(panel), filings["split"].to_numpy()
        shares = as_filed = _shares(panel, eps[:, 0])
        if own_eps is not None:
            # Vendors restate theirs for every split, so they need no chaining.
            given = filings[["entity", "year"]].merge(own_eps, "left")["value"].to_numpy()
            eps, split = np.pad(given[:, None], [(0, 0), (0, LAGS - 1)], constant_values=np.nan), np.ones(len(split))
            shares = as_filed * _later_splits(filings)
        if np.isnan(eps).all():
            raise InputError("The filings have no EPS, nor net income and shares. Name it with data.columns.eps=NAME.")
        history = eps_history(panel, eps, split)
        assets_a_share = pd.Series(panel.concept("assets") / shares).where(lambda own: own > 0)
        history = history.assign(
            hurdle=history["drift"] if self.drift else 0.0,
            assets_a_share=assets_a_share,
            swing=(history[CHANGES] ** 2).mean(axis=1) ** 0.5 + LEAST_SWING * assets_a_share.fillna(0),
        )
        rows = filings.join(history).assign(assets=panel.concept("assets"), shares=as_filed)
        ids = rows["entity"] + rows["period_end"].dt.strftime(":%Y-%m-%d")
        return rows.assign(
            id=ids,
            group=ids,
            market_value=panel.concept("market_value"),
            time=_known(rows["date"]),
            label_time=_known(rows["label_date"]),
            target=_direction(rows["next_change"] - rows["hurdle"]),
            unadjusted=_direction(rows["next_change"]),
            predictors=[Predictors.of(panel, history)] * len(rows),
            place=np.arange(len(rows)),
        )


@np.errstate(divide="ignore", invalid="ignore")
def _shares(panel: Panel, eps: np.ndarray) -> np.ndarray:
    shares = np.where(panel.concept("shares") > 0, panel.concept("shares"), panel.concept("net_income") / eps)
    return np.asarray(np.where(np.isfinite(shares) & (shares > 0), shares, np.nan))


def _later_splits(filings: pd.DataFrame) -> np.ndarray:
    """From each filing's shares to those of the firm's last. It cancels out of every ratio."""
    splits = filings["split"].fillna(1).groupby(filings["entity"])
    return np.asarray(splits.transform("prod") / splits.cumprod())


def _known(dates: pd.Series) -> pd.Series:
    return (dates + END_OF_DAY).dt.tz_localize("UTC").dt.as_unit("us")


def _direction(change: pd.Series) -> pd.Series:
    # Cents do not add up exactly in binary, and a tie is no rise.
    return (change.round(9) > 0).map({True: UP, False: DOWN}).where(change.notna()).astype("str")


def with_assets(rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    return ledger.drop(rows, ~(rows["assets"] > 0), "filings", "no total assets")


def with_forecasts(rows: pd.DataFrame, forecasts: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
    """The analysts' `forecast` of the next year: the mean of those made on the last day before the forecast date."""
    pairs = (
        rows[["id", "entity", "date"]]
        .assign(year=rows["year"] + 1)
        .merge(forecasts, on=["entity", "year"], suffixes=("", "_made"))
    )
    if pairs["date_made"].isna().any():
        ledger.note("Analysts' forecasts with no date were taken as made by the forecast date.")
    pairs = ledger.drop(pairs, pairs["date_made"] > pairs["date"], "forecasts", "made after the forecast date")
    latest = pairs[~(pairs["date_made"] < pairs.groupby("id")["date_made"].transform("max"))]
    forecast = rows["id"].map(latest.groupby("id")["value"].mean())
    # Vendors offer forecasts as made, or adjusted for every later split. The firms that split show which these are.
    factor = rows.get("split_factor", pd.Series(np.nan, rows.index)).fillna(pd.Series(_later_splits(rows), rows.index))
    as_made, adjusted = ((own - rows["eps"]).abs()[factor != 1].median() for own in (forecast, forecast * factor))
    if adjusted < as_made:
        ledger.note("The analysts' forecasts are adjusted for later splits, which was undone.")
    return rows.assign(forecast=forecast * factor if adjusted < as_made else forecast)
