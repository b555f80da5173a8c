"""This run's figures beside those that a paper prints."""

from dataclasses import dataclass

import pandas as pd

from ..contracts import Findings, RunView, Skipped, Table
from ..ledger import Ledger


@dataclass(frozen=True)
class Published:
    """The options are described in conf/task/published.yaml."""

    metrics: dict[str, list[str]]
    printed: dict[str, dict[str, list[float]]]
    data: str
    caveats: list[str]

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        caption = f"This run beside the paper. Its data differ, so the levels need not agree. {self.data}"
        tables = [
            Table(f"paper_{name}", caption, self._beside(name, view.tables[name]))
            for name in self.printed
            if name in view.tables
        ]
        if not tables:
            raise Skipped("none of the paper's tables could be made")
        summary = tables[0].rows.iloc[:, :3]
        return Findings("Beside the paper", [], self.caveats, summary, [*tables])

    def _beside(self, name: str, rows: pd.DataFrame) -> pd.DataFrame:
        """With several entities, the mean of their figures."""
        ours = rows.pivot(index="model", columns="metric", values="value") if "metric" in rows else rows
        ours = ours.groupby("model")[self.metrics[name]].mean()
        paper = pd.DataFrame.from_dict(self.printed[name], orient="index", columns=self.metrics[name])
        both = paper.add_prefix("paper_").join(ours, how="outer").loc[paper.index.union(ours.index, sort=False)]
        columns = [own for metric in self.metrics[name] for own in (metric, f"paper_{metric}")]
        return both[columns].rename_axis("model").reset_index()
