"""predict.py's work: files in, one scored file out."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from .. import ranks
from ..console import console
from ..errors import InputError
from ..ledger import Ledger
from ..readers.documents import DOCUMENTS, PAGES, paragraph_table
from ..readers.paths import Paths, ending, find_files
from ..readers.streams import stream_files
from .folder import CONTENTS
from .opening import import_class
from .output_file import write_pieces
from .saved import Run
from .scoring_options import files_of, target_of


def score_files(options: Mapping[str, Any]) -> None:
    """The options are described in conf/predict.yaml."""
    trainer = options["trainer"]
    run = Run(str(options["run"]), trainer["accelerator"], trainer["precision"], options["trust"])
    paths = list(map(str, given)) if isinstance(given := options["input"], list) else str(given)
    named = {role: str(name) for role, name in options["columns"].items() if name}
    _check_not_the_runs(target := target_of(options), run)
    if run.card.get("simulated"):
        console.print(
            "SIMULATED: this model learnt from the built-in sample, so its scores mean nothing.", style="bold"
        )
    # On every rank, so that all import the model's libraries at the same time.
    ranks.on_every_rank(partial(import_class, method="load", trust=run.trust), [run.card.get("class")] * ranks.size())
    ledger = Ledger()
    if "reader" in run.card or options["prices"] is not None:
        pieces: Iterable[pd.DataFrame] = [run.read_and_scored(paths, options["prices"], named, ledger)]
    else:
        pieces = _scored_texts(run, paths, named, options["paragraphs"], ledger)
    rows = write_pieces(pieces, target)
    for line in ledger.lines():
        console.print(line)
    console.print(f"Wrote {rows:,} rows to {target}")


def _check_not_the_runs(target: Path, run: Run) -> None:
    own = [run.model_folder, *(run.path / name for name in CONTENTS)]
    if target.exists() and any(target.resolve().is_relative_to(path.resolve()) for path in own):
        raise InputError(f"output={target} is one of the run's own files, which would be lost. Name another file.")


def _scored_texts(
    run: Run, paths: Paths, named: Mapping[str, str], paragraphs: bool, ledger: Ledger
) -> Iterator[pd.DataFrame]:
    if paragraphs or all(ending(path) in (".pdf", *PAGES) for path in files_of(paths, "input")):
        for name, path in find_files(paths, "input", DOCUMENTS).items():
            table = paragraph_table(name, path, ledger)
            yield run.scored(table, table[["text"]], ledger)
        return
    found = find_files(paths, "input")
    text_columns: dict[str, str] = {}
    for source in stream_files(found, "input", run.columns(named), ledger, verbatim=True):
        table = source.rows
        # A file's first chunk selects its text column, which may be empty in a later chunk.
        if text_columns.get(source.name) in table:
            inputs = run.inputs(table, {**named, "text": text_columns[source.name]}, source.name)
        else:
            inputs = run.inputs(table, named, source.name)
            text_columns[source.name] = run.columns(named).require(table, "text", source.name)
        # With a file a ticker, the name may be all that says whose rows they are.
        yield run.scored(
            table.assign(file=source.name) if len(found) > 1 and "file" not in table else table, inputs, ledger
        )
