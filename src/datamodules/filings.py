"""The data of the earnings experiment: annual filings, and the returns that follow them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import pandas as pd
from pydantic import Field

from ..contracts import Fold, Reader
from ..errors import InputError
from ..ledger import Ledger
from ..readers import catalogue
from ..readers.columns import ColumnNames
from ..readers.conventions import Conventions, DecimalMark
from ..readers.dates import DateOrder
from ..readers.estimates import read_estimates
from ..readers.filings import read_filings
from ..readers.paths import Given, find_files
from ..readers.returns import read_monthly
from ..readers.size_deciles import read_size_deciles
from ..readers.tables import Source, read_tables
from ..samples import filings as sample
from .filing_folds import Scheme, Walk
from .filing_returns import holding_returns
from .filing_rows import FilingReader, with_assets, with_forecasts

ROLES = ("filings", "prices", "size_deciles", "eps", "forecasts")
# A firm's last filing is still worth a forecast for so long before the panel's last.
CURRENT = pd.DateOffset(months=15)


@dataclass(eq=False)
class Filings:
    """The options are described in conf/data/filings.yaml."""

    filings: Given
    prices: Given
    size_deciles: Given
    eps: Given
    forecasts: Given
    columns: ColumnNames
    exclude: list[str]
    date_order: DateOrder | None
    decimal: DecimalMark | None
    drift: bool
    short_histories: bool
    scheme: Scheme
    refit_months: Annotated[list[Annotated[int, Field(ge=1, le=12)]], Field(min_length=1)]
    test_from: int | None
    test_to: int | None
    val_year: bool
    root: str | None
    adjusted: bool = False

    def __post_init__(self) -> None:
        self.inputs: dict[str, pd.DataFrame] = {}
        self._reader = FilingReader(self.columns, self.drift, self.date_order, self.decimal, self.eps is not None)

    @property
    def simulated(self) -> bool:
        return all(getattr(self, role) is None for role in ROLES)

    @property
    def reader(self) -> Reader:
        return self._reader

    def load(self, ledger: Ledger) -> None:
        conventions, given, prices = self._reader.conventions(self.columns, "data.columns"), self.filings, []
        catalogue.fetch_all((getattr(self, role) for role in ROLES), self.root)
        if self.simulated:
            given, monthly = sample.simulate()
            prices = [Source("sample", monthly)]
        elif given is None:
            raise InputError("There is nothing to forecast from. Give data.filings too.")
        elif self.prices is not None:
            prices = read_tables(self.prices, "data.prices", conventions.columns, ledger)
        panel = read_filings(
            given, "data.filings", self._reader.concepts(self.columns), self.exclude, conventions, ledger
        )
        firms = panel.filings
        rows = self._reader.rows(panel, self._own_eps(firms, conventions, ledger))
        if self.forecasts is not None:
            forecasts = read_estimates(self.forecasts, "data.forecasts", "forecast", firms, conventions, ledger)
            rows = with_forecasts(rows, forecasts, ledger)
        elif "forecast" in rows and rows["forecast"].isna().all():
            rows = rows.drop(columns="forecast")
        self.inputs = {"filings": self._labelled(with_assets(rows, ledger), ledger)}
        if prices:
            monthly = read_monthly(prices, conventions, ledger, self.adjusted)
            self.inputs["returns"] = holding_returns(self.inputs["filings"], monthly, self._deciles(ledger), ledger)
        conventions.columns.check_used(conventions.columns.named)

    def _own_eps(self, firms: pd.DataFrame, conventions: Conventions, ledger: Ledger) -> pd.DataFrame | None:
        if self.eps is None:
            return None
        own = read_estimates(self.eps, "data.eps", "own_eps", firms, conventions, ledger)[["entity", "year", "value"]]
        if len(twice := own[own.duplicated(["entity", "year"])]):
            raise InputError(f"data.eps has several figures for {twice['entity'].iloc[0]} in {twice['year'].iloc[0]}.")
        return own

    def _deciles(self, ledger: Ledger) -> tuple[pd.DataFrame, pd.DataFrame] | None:
        if self.size_deciles is None:
            return None
        name, path = next(iter(find_files(self.size_deciles, "data.size_deciles").items()))
        ledger.read(path, "data.size_deciles", name)
        return read_size_deciles(path)

    def _labelled(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        """Mark the rows that are `learnt` from, and those that can be `judged` too."""
        usable, whole = pd.Series(True, rows.index), rows["whole_drift"] | (not self.drift)
        for lacking, reason in (
            (rows["next_change"].isna(), "no EPS for its year and the next, so no label"),
            (rows["drift"].isna(), "no earlier EPS, so no drift"),
            (rows["label_date"] <= rows["date"], "the next year was out already at its forecast date"),
        ):
            ledger.count("filings", reason, (lacking & usable).sum())
            usable &= ~lacking
        fate = "learnt from but never tested" if self.short_histories else "no label"
        ledger.count("filings", f"under five years of EPS, so {fate}", (usable & ~whole).sum())
        return rows.assign(learnt=usable & (whole | self.short_histories), judged=usable & whole)

    def folds(self) -> Sequence[Fold]:
        rows = self.inputs["filings"]
        latest = rows[~rows["entity"].duplicated(keep="last") & (rows["date"] > rows["date"].max() - CURRENT)]
        walk = Walk(self.scheme, self.refit_months, self.test_from, self.test_to, self.val_year)
        return walk.folds(rows[rows["learnt"]], latest[~latest["learnt"]])
