"""Labelled filings to folds that go forward in time."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from ..contracts import Fold
from ..errors import InputError

Scheme = Literal["calendar", "rolling"]

FEWEST_TRAINING, FEWEST_TESTED = 100, 20
# Before the month's last close, at which the first trades on the new model are made.
REFIT_DAY = 25
YEAR = pd.DateOffset(years=1)


@dataclass(frozen=True)
class Walk:
    scheme: Scheme
    refit_months: list[int]
    test_from: int | None
    test_to: int | None
    val_year: bool

    def folds(self, labelled: pd.DataFrame, unlabelled: pd.DataFrame) -> list[Fold]:
        """Rows that are not `judged` serve only to train. The last fold, `final`, learns from every label."""
        judged = labelled[labelled["judged"]]
        test = judged[judged["year"].isin(self._test_years(labelled, judged))]
        folds = self._calendar(labelled, test) if self.scheme == "calendar" else self._rolling(labelled, test)
        for fold in folds:
            if len(fold.train) < FEWEST_TRAINING or fold.train["target"].nunique() < 2:
                raise InputError(
                    f"Fold {fold.name} has {len(fold.train)} labelled filings to learn from, where {FEWEST_TRAINING} "
                    "of both kinds are needed. Set a later data.test_from."
                )
        return [*folds, Fold("final", labelled, labelled[:0], labelled[:0], unlabelled)]

    def _test_years(self, labelled: pd.DataFrame, judged: pd.DataFrame) -> list[int]:
        """By default, those with a fair number of rows, once a fair share of the labels is known."""
        counts = judged["year"].value_counts().sort_index().loc[self.test_from : self.test_to]
        years = [int(year) for year in counts.index]
        if self.test_from is None:
            needed = max(FEWEST_TRAINING, len(labelled) // 10)
            ready = [year for year in years if self._learnt_by(labelled, judged[judged["year"] == year]) >= needed]
            years = [year for year in years if ready and year >= ready[0] and counts[year] >= FEWEST_TESTED]
            years = years[self.val_year :]
        if not years:
            found = ", ".join(f"{year}: {count}" for year, count in judged["year"].value_counts().sort_index().items())
            if counts.empty and found:
                raise InputError(
                    f"data.test_from and data.test_to leave no year to test. Labelled filings by fiscal year: {found}."
                )
            raise InputError(
                f"No year can be tested: that takes {FEWEST_TESTED} labelled filings, and {FEWEST_TRAINING} earlier "
                "ones to learn from. A label needs EPS for five years and the next. By fiscal year there are: "
                f"{found or 'none'}. To forecast a few firms with a fitted model, use predict.py."
            )
        return years

    def _learnt_by(self, labelled: pd.DataFrame, year: pd.DataFrame) -> int:
        if self.scheme == "rolling":
            return int((year["year"].iloc[0] - labelled["year"]).isin([2, 3]).sum())
        return int((labelled["label_date"] < self._refits(year["date"]).min()).sum())

    def _refits(self, dates: pd.Series) -> pd.Series:
        """The last refit by each date."""
        years = range(dates.min().year - 1, dates.max().year + 1)
        days = pd.DatetimeIndex(
            sorted(pd.Timestamp(year, month, REFIT_DAY) for year in years for month in self.refit_months)
        )
        return pd.Series(days[days.searchsorted(dates, side="right") - 1], dates.index)

    def _calendar(self, labelled: pd.DataFrame, test: pd.DataFrame) -> list[Fold]:
        refits, none = self._refits(test["date"]), test[:0]
        # A few stragglers at the end are not worth a refit, and an older model cannot look ahead.
        counts = refits.value_counts()
        refits = refits.clip(upper=counts.index[counts >= counts.max() / 10].max())
        folds = [
            Fold(f"{day:%Y-%m}", labelled[labelled["label_date"] < day], none, own, none)
            for day, own in test.groupby(refits)
        ]
        # For a sweep: the year before, as far as its labels were out by the first test's refit.
        first = refits.min()
        val = labelled[labelled["judged"] & (labelled["date"] >= first - YEAR) & (labelled["label_date"] < first)]
        train = labelled[labelled["label_date"] < first - YEAR]
        return (
            [Fold("val", train, val, none, none), *folds]
            if len(val) >= FEWEST_TESTED and len(train) >= FEWEST_TRAINING
            else folds
        )

    def _rolling(self, labelled: pd.DataFrame, test: pd.DataFrame) -> list[Fold]:
        """By fiscal year, as published, so a firm whose year ends early is forecast with labels from after its date."""
        folds = []
        for year, own in test.groupby("year"):
            ago = year - labelled["year"]
            folds.append(
                Fold(str(year), labelled[ago.isin([2, 3])], labelled[(ago == 1) & labelled["judged"]], own, own[:0])
            )
        return folds
