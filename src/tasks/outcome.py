"""An index beside the user's own series, in the form that the VAR reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..contracts import Findings, RunView, Skipped, Table
from ..errors import InputError, did_you_mean
from ..ledger import Ledger
from .training_overlap import EXCLUDED, OUT_OF_SAMPLE_INDEX


@dataclass(frozen=True)
class Outcome:
    """The options are described in conf/task/outcome.yaml."""

    name: str
    group: str | None
    column: Literal["score", "probability"]
    change: Literal["auto", "log", "difference", "none"]

    def plan(self, offered: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        if self.column not in (columns := offered.get("index", ())):
            raise InputError(
                f"No earlier task makes an index with a {self.column}.{did_you_mean(self.column, columns)}"
            )
        return {"index_series": (self.name, "change", "value")}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        if "series" not in view.inputs:
            raise Skipped("no series was given to test the index against (data.series)")
        series, index = (
            view.inputs["series"],
            view.tables[OUT_OF_SAMPLE_INDEX if OUT_OF_SAMPLE_INDEX in view.tables else "index"],
        )
        group = self.group or index["group"].iloc[0]
        if (group_rows := index[index["group"] == group]).empty:
            raise InputError(f"The index has no group {group}.{did_you_mean(group, index['group'].unique())}")
        group_rows = group_rows.set_index(pd.PeriodIndex(group_rows["known"], freq=series.index.freq))
        scores = group_rows[self.column]
        if (group_rows["known"] != group_rows["period"]).any():
            latest = group_rows.iloc[-1]
            ledger.note(f"The VAR has the index of {latest['period']} at {latest['known']}, when it was known.")
        shared = series.index[(series.index >= scores.index.min()) & (series.index <= scores.index.max())]
        if shared.empty:
            raise Skipped(f"the series ({series.index[0]} to {series.index[-1]}) shares no period with the index")
        dates = {"date": shared.end_time.normalize(), "next_date": (shared + 1).end_time.normalize()}
        exclusions = {}
        if EXCLUDED in group_rows:
            # A label may be the outcome of its own period or of the next.
            labelled = group_rows.index[group_rows[EXCLUDED]]
            exclusions[EXCLUDED] = shared.isin(labelled.union(labelled + 1))
            # An excluded period serves as a lag, at the mean of the periods before it.
            scores = scores.mask(group_rows[EXCLUDED])
            scores = scores.fillna(scores.expanding().mean())
        table = pd.concat(
            pd.DataFrame(
                {
                    "entity": name,
                    **dates,
                    self.name: scores,
                    "change": self._change(values, ledger),
                    "value": values,
                    **exclusions,
                },
                index=shared,
            )
            for name, values in series.items()
        )
        # A random walk forecasts no change. To repeat the last change would be far easier to beat.
        table = table if self.change == "none" else table.assign(random_walk_change=0.0)
        caption = "The index as it was known, beside each series and its change."
        evidence = Table("index_series", caption, table.reset_index(drop=True), in_report=False)
        return Findings("The index beside the series", evidence=[evidence])

    def _change(self, values: pd.Series, ledger: Ledger) -> pd.Series:
        positive = bool((values.dropna() > 0).all())
        if self.change == "log" and not positive:
            raise InputError(
                f"{values.name} is not always positive, so it has no log. Set tasks.outcome.change=difference."
            )
        if self.change == "none":
            return values
        log = positive and self.change != "difference"
        ledger.note(
            f"The change of {values.name} is its {'log change' if log else 'difference'} (tasks.outcome.change)."
        )
        return (np.log(values) if log else values).diff()
