"""The DataModule of the corporate sentiment index: labelled texts to learn from, and letters to score."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import pandas as pd
from pydantic import Field, PositiveInt

from ..contracts import Fold
from ..errors import InputError, listed
from ..ledger import Ledger
from ..readers import catalogue
from ..readers.columns import ColumnNames
from ..readers.conventions import Conventions, DecimalMark, Language, conventions_for
from ..readers.dates import DateOrder
from ..readers.labels import OTHER, LabelNames
from ..readers.letters import from_table, read_letters
from ..readers.paths import Given
from ..readers.periods import Frequency
from ..readers.series import read_series
from ..readers.tables import Source, read_tables
from ..samples import letters as sample
from ..stats.splits import stratified_folds
from .feeding import Feeding
from .labelled import NO_ROWS, SplitRule, read_classes, split_labelled
from .letter_rows import on_time, paragraph_rows, select_letters

ROLES = ("labelled", "test", "letters", "series")


@dataclass(eq=False)
class LettersDataModule(Feeding):
    """The options are described in conf/data/letters.yaml."""

    labelled: Given
    test: Given
    letters: Given
    series: Given
    columns: ColumnNames
    label_names: LabelNames | None
    language: Language
    role: str | None
    year: Annotated[int, Field(ge=1900, le=2200)] | None
    frequency: Frequency
    date_order: DateOrder | None
    decimal: DecimalMark | None
    outer_folds: PositiveInt
    val_share: Annotated[float, Field(ge=0, lt=0.5)]
    test_share: Annotated[float, Field(gt=0, lt=0.5)]
    root: str | None
    seed: int

    def __post_init__(self) -> None:
        self.inputs: dict[str, pd.DataFrame] = {}

    @property
    def simulated(self) -> bool:
        return all(getattr(self, role) is None for role in ROLES)

    def load(self, ledger: Ledger) -> None:
        conventions = conventions_for(self.columns, None, None, self.date_order, self.decimal)
        catalogue.fetch_all((getattr(self, role) for role in ROLES), self.root)
        self.inputs, letters = {}, None
        if self.simulated:
            labelled, written = sample.simulate()
            texts = {"labelled": [Source("sample", labelled)]}
            letters = from_table(Source("sample", written), conventions, ledger)
        else:
            given = {role: paths for role in ("labelled", "test") if (paths := getattr(self, role)) is not None}
            texts = {role: read_tables(own, f"data.{role}", conventions.columns, ledger) for role, own in given.items()}
        if texts:
            self.inputs["labelled"] = self._labelled(texts, conventions, ledger)
        if self.letters is not None:
            letters = read_letters(self.letters, conventions, ledger)
        if letters is not None:
            letters = select_letters(letters, self.role, self.year, self.frequency, ledger)
            letters = letters if self.series is None else on_time(letters, ledger)
            self.inputs |= {"letters": letters.drop(columns="paragraphs"), "paragraphs": paragraph_rows(letters)}
        if self.series is not None:
            if letters is None or letters["period"].isna().all():
                raise InputError("data.series is tested against the index, which takes dated letters (data.letters).")
            self.inputs["series"] = read_series(self.series, self.frequency, conventions, ledger)
        conventions.columns.check_used(self.columns)

    def _labelled(self, sources: dict[str, list[Source]], conventions: Conventions, ledger: Ledger) -> pd.DataFrame:
        rows = read_classes(sources, self.label_names, conventions, ledger)
        if not (optimistic := rows["target"] == "positive").any():
            raise InputError(f"No labelled text is positive: the classes are {listed(rows['target'].unique())}.")
        rows = rows.assign(target=rows["target"].where(optimistic, OTHER), own_test=rows["split"] == "test")
        # Rows that a sweep chooses on must not be tested under any seed.
        draw = (0.0, 0) if self.outer_folds > 1 else (self.test_share, self.seed)
        rows = split_labelled(rows, SplitRule(self.val_share, draw[0], None, None, "UTC", draw[1]), ledger)
        if not (rows["split"] == "test").any():
            pool = rows[rows["split"] == "train"]
            if (fewest := pool.groupby("target")["group"].nunique()).min() < self.outer_folds:
                raise InputError(
                    f"{fewest.min()} {fewest.idxmin()} texts are too few for {self.outer_folds} outer folds."
                )
            rows["fold"] = stratified_folds(pool["group"], pool["target"], self.outer_folds, self.seed)
            rows["split"] = rows["split"].replace("train", "test")
        return rows

    def folds(self) -> Sequence[Fold]:
        """The last is `final`, which learns from every labelled row but the user's own test rows."""
        rows, paragraphs = self.inputs.get("labelled", NO_ROWS), self.inputs.get("paragraphs", NO_ROWS)
        train, val, test = (rows[rows["split"] == split] for split in ("train", "val", "test"))
        if "fold" in rows:
            held = [test["fold"] == number for number in range(self.outer_folds)]
            judged = [Fold(str(number), test[~own], val, test[own], NO_ROWS) for number, own in enumerate(held)]
        elif val.empty and (rows.empty or test["own_test"].all()):
            return [Fold("final", train, val, test, paragraphs)]
        else:
            judged = [Fold("0", train, val, test, NO_ROWS)]
        return [*judged, Fold("final", rows[~rows["own_test"]], NO_ROWS, NO_ROWS, paragraphs)]
