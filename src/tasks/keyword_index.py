"""The index of Baker, Bloom and Davis (2016), from counts of matching articles by outlet and period."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import pandas as pd
from pydantic import Field, PositiveInt

from ..contracts import Findings, RunView, Table
from ..errors import InputError, listed
from ..ledger import Ledger
from .index_charts import history_chart

Month = Annotated[str, Field(pattern=r"^\d{4}(-(0[1-9]|1[0-2])(-\d\d)?|Q[1-4])?$")]

ALL = "all"
FEWEST_IN_BASE = 12
# Of the usual number of articles.
THIN = 0.1
COLUMNS = ("period", "group", "score", "outlets", "articles", "matches", "known")


@dataclass(frozen=True)
class KeywordIndex:
    """The options are described in conf/task/keyword_index.yaml."""

    base_from: Month | None
    base_to: Month | None
    before_forecasts: PositiveInt | None

    def plan(self, offered: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        return {"index": COLUMNS}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        findings = Findings("How much do the outlets write of uncertainty?")
        counts = _without_stubs(view.inputs["counts"], findings, ledger)
        counts = counts.assign(share=counts["matches"] / counts["articles"])
        shares = counts.pivot(index="period", columns="outlet", values="share")
        base = self._base(shares.index, view.inputs.get("series"), findings)
        deviations = shares.loc[base].std().where(shares.loc[base].count() >= min(FEWEST_IN_BASE, len(base) / 2))
        flat = deviations.index[~(deviations > 0)]
        cause = (
            f"in the base period, {base[0]} to {base[-1]}, their share is mostly missing or does not vary "
            "(tasks.index.base_from and base_to)"
        )
        if len(flat) == len(deviations):
            raise InputError(f"The outlets cannot be scaled: {cause}.")
        if len(flat):
            findings.warnings.append(f"Left out {listed(flat)}: {cause}.")
            ledger.count(
                "news", "its outlet cannot be scaled", counts.loc[counts["outlet"].isin(flat), "articles"].sum()
            )
        scaled = (shares / deviations).drop(columns=flat)
        mean = scaled.mean(axis=1).dropna()
        totals = counts[~counts["outlet"].isin(flat)].groupby("period")[["articles", "matches"]].sum()
        index = totals.assign(group=ALL, score=100 * mean / mean.reindex(base).mean(), outlets=scaled.count(axis=1))
        index = index.assign(period=index.index.astype("str"), known=index.index.astype("str")).reset_index(drop=True)
        if index["outlets"].nunique() > 1:
            findings.warnings.append(
                "Not every outlet has articles in every period. The index can step where one joins or leaves."
            )

        last, peak = index.iloc[-1], index.loc[index["score"].idxmax()]
        findings.answer = [
            f"The index stands at {last['score']:.0f} in {last['period']}, where {base[0]} to {base[-1]} averages 100.",
            f"Its peak is {peak['score']:.0f}, in {peak['period']}. Of {index['articles'].sum():,} articles, "
            f"{index['matches'].sum():,} hold a term from every group.",
        ]
        findings.metrics = {"index/last": float(last["score"]), "index/peak": float(peak["score"])}
        findings.evidence = [history_chart(index, ALL), *_tables(index, counts, deviations, view.inputs["terms"])]
        return findings

    def _base(self, periods: pd.PeriodIndex, series: pd.DataFrame | None, findings: Findings) -> pd.PeriodIndex:
        """The deviations weigh the outlets. Taken from the future, they would look ahead in a forecast."""
        base = periods
        if self.base_from:
            base = base[base.start_time >= pd.Period(self.base_from).start_time]
        if self.base_to:
            base = base[base.start_time <= pd.Period(self.base_to).end_time]
        if series is not None and self.before_forecasts:
            learnt = periods[periods >= series.index[0]][: self.before_forecasts]
            if len(learnt) and not self.base_to and (base <= learnt[-1]).sum() > 1:
                base = base[base <= learnt[-1]]
            elif len(learnt) and len(base) and base[-1] > learnt[-1]:
                findings.warnings.append(
                    f"Look-ahead: the base period ends after {learnt[-1]}, when the forecasts begin."
                )
        if len(base) < 2:
            raise InputError(
                f"The base period needs two periods or more. The articles run from {periods[0]} to {periods[-1]}."
            )
        return base


def _without_stubs(counts: pd.DataFrame, findings: Findings, ledger: Ledger) -> pd.DataFrame:
    """An archive often stops a day into a period, whose share is then noise. Thin periods within it are named."""
    thin = counts["articles"] < THIN * counts.groupby("outlet")["articles"].transform("median")
    stub = thin & counts["period"].isin(counts["period"].agg(["min", "max"]))
    names = counts["outlet"] + " in " + counts["period"].astype("str")
    for own, fate in ((stub, "Left out"), (thin & ~stub, "Kept, though noisy")):
        if own.any():
            findings.warnings.append(f"{fate}, with under a tenth of the usual articles: {listed(names[own])}.")
    ledger.count("news", "in a first or last period that is barely covered", counts.loc[stub, "articles"].sum())
    return counts[~stub]


def _tables(index: pd.DataFrame, counts: pd.DataFrame, deviations: pd.Series, terms: pd.DataFrame) -> list[Table]:
    counts = counts.assign(period=counts["period"].astype("str"))
    outlets = counts.groupby("outlet").agg(
        first=("period", "min"), last=("period", "max"), articles=("articles", "sum"), matches=("matches", "sum")
    )
    return [
        Table("index", "The index in each period.", index[list(COLUMNS)], in_report=False),
        Table("terms", "An article counts if it holds a term from every group.", terms),
        Table(
            "outlets",
            "Each outlet's share is divided by its standard deviation in the base period.",
            outlets.assign(deviation=deviations).reset_index(),
        ),
        Table("index_outlets", "Each outlet's share of matching articles.", counts, in_report=False),
    ]
