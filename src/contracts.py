"""Where datamodules, models, tasks and the runner meet. None of the three imports another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, runtime_checkable

import pandas as pd

from .ledger import Ledger

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pytorch_lightning import LightningDataModule

# The runner saves this beside a predictor's own files: the `group`, `entity`, `time` and `split` of its training rows.
FITTED_ON = "fitted_on.parquet"
CHECKPOINT = "last.ckpt"
# Inside logs/MODEL-FOLD/.
CURVES = "metrics.csv"


@dataclass(frozen=True)
class Fold:
    """Rows with `id`, `entity`, `time`, `target`, `group` and the models' inputs. A group never crosses a split."""

    name: str
    train: pd.DataFrame
    val: pd.DataFrame
    test: pd.DataFrame
    predict: pd.DataFrame

    @property
    def unseen(self) -> pd.DataFrame:
        """The rows to predict, with their `split`."""
        parts = {"val": self.val, "test": self.test, "predict": self.predict}
        return pd.concat([rows.assign(split=split) for split, rows in parts.items()], ignore_index=True)


class Data(Protocol):
    """A datamodule. `load` reads and checks every input, so that faults surface before any training."""

    @property
    def simulated(self) -> bool: ...

    @property
    def columns(self) -> Mapping[str, Any]:
        """The column names that the user gave, by role. `predict` tries them on its input too."""

    @property
    def inputs(self) -> Mapping[str, pd.DataFrame]: ...

    def load(self, ledger: Ledger) -> None: ...

    def folds(self) -> Sequence[Fold]:
        """The model that is fitted on the last of them is served."""

    def feed(
        self,
        counts: tuple[int, int],
        collate: Callable[[list[int]], Any],
        batch_size: int,
        sizes: Sequence[int] | None = None,
    ) -> LightningDataModule:
        """Batches for Lightning, of so many training and then validation examples. `collate` gets their places.

        With `sizes`, a training batch holds examples of like size. Every rank gets a copy and sees the same batches.
        """


@runtime_checkable
class OwnReader(Protocol):
    """A datamodule whose models need more than the columns of a table, so that `predict` must read as it did."""

    @property
    def reader(self) -> Reader:
        """A dataclass whose fields can be saved as JSON."""


@dataclass(frozen=True)
class AlternativeReading:
    """Inputs as they would be if a guess about the files were wrong, in a way that changes no prediction."""

    inputs: Mapping[str, pd.DataFrame]
    # Complete the sentences "This result does not hold if ..." and "... to settle it".
    condition: str
    remedy: str


@runtime_checkable
class HasAlternativeReading(Protocol):
    """A datamodule that may have to guess at its files."""

    @property
    def alternative_reading(self) -> AlternativeReading | None: ...


class Reader(Protocol):
    def read(
        self, given: Any, prices: Any, named: Mapping[str, str], accelerator: str, ledger: Ledger
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The table to write out, and the model's inputs for those of its rows that have them, on its index."""


@dataclass(frozen=True)
class FitContext:
    # MODEL-FOLD, which names its curves in `logs` and at the tracker.
    name: str
    seed: int
    ledger: Ledger
    # A folder that outlasts a restart. A fit that finds a checkpoint there goes on from it.
    work: Path
    logs: Path
    track: Callable[[str, int, Mapping[str, float]], None]

    def part(self, name: str, seed: int) -> FitContext:
        """For one of several networks that make up a model."""
        return replace(self, name=f"{self.name}-{name}", seed=seed, work=self.work / name)


class Predictor(Protocol):
    """A fitted model."""

    @property
    def roles(self) -> tuple[str, ...]:
        """The columns that `predict` reads."""

    def predict(self, rows: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        """`prediction` and what goes with it, on the index of `rows`."""

    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path, accelerator: str, precision: str | None) -> Self:
        """With no `precision`, the one that it was fitted with."""


class Model(Protocol):
    """Settings that yield a fresh predictor for each fold."""

    def learns(self, fold: Fold) -> bool:
        """False for a model that is taken ready-made."""

    def check(self, fold: Fold) -> None:
        """Raise InputError for whatever would make `fit` fail or mislead, or Skipped if its input is lacking."""

    def fit(self, data: Data, fold: Fold, context: FitContext) -> Predictor: ...


@runtime_checkable
class Attentive(Protocol):
    """A predictor that can say which sentences of a call weighed in its forecast."""

    def attention(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`id`, the `sentence`'s place from 0, its `weight` (1 in all for a call) and its `effect` on the forecast."""


@runtime_checkable
class Stacked(Protocol):
    """A predictor made of heads. Each is judged on the labelled rows too, as the model MODEL_HEAD."""

    def predict_heads(self, rows: pd.DataFrame) -> Mapping[str, pd.DataFrame]: ...


@runtime_checkable
class Explained(Protocol):
    """A predictor that can show what it has learnt."""

    def explain(self) -> Sequence[Table]: ...


@runtime_checkable
class Relabelled(Protocol):
    """A predictor that may have learnt another column of the rows than `target`, and is judged by that."""

    @property
    def label(self) -> str: ...


@runtime_checkable
class Permutable(Protocol):
    """A predictor that can say how its forecasts depend on each of its named inputs."""

    def importance(self, rows: pd.DataFrame, repeats: int, seed: int) -> pd.Series:
        """By name, the fall in AUC when that input is shuffled among the rows."""

    def dependence(self, rows: pd.DataFrame, names: Sequence[str], points: int) -> pd.DataFrame:
        """A grid of these inputs' quantiles, and the mean `p_up` of the rows at each point."""


@runtime_checkable
class Dated(Protocol):
    """A predictor whose encoder may have been pre-trained here, on dated text."""

    @property
    def read_until(self) -> str | None:
        """The time of the latest document, in ISO form."""


@runtime_checkable
class Pretrained(Protocol):
    """A model that starts from files of its own."""

    def fetch(self) -> Mapping[str, str]:
        """Download what is missing. For each option that names such files, say exactly which they are."""


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    rows: pd.DataFrame
    # Long series go to tables/ alone; the report only names them.
    in_report: bool = True
    # One that quotes the user's texts goes to a tracker only on request.
    quotes: bool = False
    # Plain-text paragraphs that are typeset below the table in its .tex file.
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    figure: Figure


@dataclass
class Findings:
    """What a task found. `answer` is in plain words, its first sentence the verdict."""

    title: str
    answer: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    summary: pd.DataFrame | None = None
    evidence: list[Table | Chart] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    # The report opens with the last task's answer, unless another's is the experiment's own.
    leads: bool = False
    # Each "yes" in the answer, as a clause. All must also hold under the data's `AlternativeReading`, if it has one.
    claims: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RunView:
    """What a task may read. The runner hands each task its own copies."""

    seed: int
    # Empty in a run with no model.
    served: str
    predictions: pd.DataFrame
    # `group`, `entity`, `time` and `split` of the rows that the served model was trained or validated on, in this run
    # or in the one reused.
    fitted_on: pd.DataFrame
    inputs: Mapping[str, pd.DataFrame]
    predictors: Mapping[tuple[str, str], Predictor]
    tables: Mapping[str, pd.DataFrame]


class Skipped(Exception):
    """Raised by a task or a baseline whose input was not given, with the reason."""


class Task(Protocol):
    def run(self, view: RunView, ledger: Ledger) -> Findings: ...


@runtime_checkable
class Planned(Protocol):
    """A task that reads an earlier one's tables, or makes some for a later one."""

    def plan(self, offered: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        """Before any training: check the columns that earlier tasks offer, by table, and offer any of its own."""


@runtime_checkable
class Evaluation(Protocol):
    """A task that measures predictions, and so can give a sweep its objective."""

    @property
    def higher_is_better(self) -> Mapping[str, bool]:
        """For each metric."""

    def measure(self, rows: pd.DataFrame) -> Mapping[str, float]:
        """Every metric, on rows of the predictions table that come from one model."""
