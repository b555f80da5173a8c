"""Running the tasks in turn, each on its own view of the run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..contracts import AlternativeReading, Findings, RunView, Skipped, Table, Task
from ..errors import InputError, listed
from ..ledger import Ledger
from .stages import Stages


class _TrackedTables(Mapping[str, pd.DataFrame]):
    """The tables of earlier tasks, with a record of those that were read."""

    def __init__(self, tables: Mapping[str, Table]) -> None:
        self._tables = dict(tables)
        self._copies = _copy_tables({name: table.rows for name, table in tables.items()})
        self.inherited_notes: list[str] = []

    def __getitem__(self, name: str) -> pd.DataFrame:
        self.inherited_notes += self._tables[name].notes
        return self._copies[name]

    def __contains__(self, name: object) -> bool:
        return name in self._tables

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def analyse(
    tasks: Mapping[str, Task], run: RunView, stages: Stages, skip: Callable[[str, str], None]
) -> list[Findings]:
    """Run `tasks` in order. Each table's notes get the warnings of its task, and those of the tables that it read."""
    results: list[Findings] = []
    tables: dict[str, Table] = {}
    for name, task in tasks.items():
        earlier_tables = _TrackedTables(tables)
        # pandas copies on write, so shallow copies are enough to keep one task's edits from the next.
        view = replace(
            run,
            predictions=run.predictions.copy(deep=False),
            fitted_on=run.fitted_on.copy(deep=False),
            inputs=_copy_tables(run.inputs),
            predictors=dict(run.predictors),
            tables=earlier_tables,
        )
        try:
            with stages.timed(f"task/{name}"):
                findings = task.run(view, stages.ledger)
        except Skipped as reason:
            skip(name, str(reason))
            continue
        results.append(add_table_notes(findings, [*earlier_tables.inherited_notes, *findings.warnings]))
        new_tables = {item.name: item for item in results[-1].evidence if isinstance(item, Table)}
        if duplicates := new_tables.keys() & tables.keys():
            raise InputError(f"tasks.{name} makes the table {min(duplicates)}, which an earlier task made too.")
        tables |= new_tables
    return results


def add_table_notes(findings: Findings, notes: Sequence[str]) -> Findings:
    """Return `findings` with `notes` before the notes of each of its tables."""
    evidence = [
        replace(item, notes=tuple(dict.fromkeys([*notes, *item.notes]))) if isinstance(item, Table) else item
        for item in findings.evidence
    ]
    return replace(findings, evidence=evidence)


def verify_claims(
    results: Sequence[Findings],
    tasks: Mapping[str, Task],
    run: RunView,
    reading: AlternativeReading,
    run_directory: Path,
    ledger: Ledger,
) -> None:
    """Run `tasks` on the inputs of `reading`, and raise InputError unless every claim of `results` holds there."""
    if not (claims := [claim for findings in results for claim in findings.claims]):
        return
    other_results = analyse(tasks, replace(run, inputs=reading.inputs), Stages(Ledger()), lambda name, reason: None)
    confirmed = {claim for findings in other_results for claim in findings.claims}
    if unconfirmed := [claim for claim in claims if claim not in confirmed]:
        raise InputError(
            f"The result that {listed(unconfirmed, 3)} does not hold if {reading.condition}, so there is no verdict. "
            f"{reading.remedy} to settle it. To reuse the trained model, add from_run={run_directory}."
        )
    ledger.note(f"Every significant result also holds if {reading.condition}.")


def _copy_tables(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {name: table.copy(deep=False) for name, table in tables.items()}
