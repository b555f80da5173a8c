"""A run folder, opened."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..contracts import FITTED_ON, Predictor, Reader
from ..errors import InputError, did_you_mean
from ..ledger import Ledger
from ..readers.columns import Columns
from ..readers.limits import check_length
from ..readers.mentions import UNNAMED, read_mentions
from ..readers.values import as_prose
from .folder import CARD, FORMAT_VERSION, LEADERBOARD, METRICS, RECORD, is_finished, read_json
from .opening import check_trusted, import_class, open_predictor, whole
from .result_tables import read_result_table

ROWS_AT_ONCE = 50_000


class Run:
    """Its results, and the model that it serves. The model is loaded when it is first needed."""

    def __init__(
        self, path: str | os.PathLike[str], accelerator: str = "auto", precision: str | None = None, trust: bool = False
    ) -> None:
        self.path = Path(path).expanduser().absolute()
        self._accelerator, self._precision, self.trust = accelerator, precision, trust
        # model/ also stands on its own, wherever it was copied.
        self.model_folder = self.path if (self.path / CARD).is_file() else self.path / "model"
        if not (marks := [own for own in (self.model_folder / CARD, self.path / RECORD) if own.is_file()]):
            if (self.path / LEADERBOARD).is_file():
                raise InputError(f"{path} is a sweep's folder. Name one of the runs in its {LEADERBOARD}, best first.")
            raise InputError(f"{path} is not a run folder with a fitted model: it has no model/{CARD}.")
        with whole(marks[0]):
            if (version := read_json(marks[0])["format_version"]) > FORMAT_VERSION:
                raise InputError(f"{path} was saved by a later Tonecast (format {version}). Upgrade.")

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @cached_property
    def card(self) -> dict[str, Any]:
        if (self.path / RECORD).is_file() and self.record["model"] is None:
            raise InputError(f"{self.path} is a run of {self.record['experiment']}, which has no model.")
        card = read_json(path := self.model_folder / CARD)
        with whole(path):
            # The name becomes that of a folder, and the reader goes on to any run that reuses the model.
            if Path(card["model"]).name != card["model"]:
                raise InputError(f"{path} names its model {card['model']!r}, which is a path.")
            if "reader" in card:
                check_trusted(card["reader"]["class"], "read", self.trust)
        return card

    @property
    def record(self) -> dict[str, Any]:
        return read_json(self.path / RECORD)

    @property
    def metrics(self) -> dict[str, float]:
        return read_json(self.path / METRICS)

    @property
    def predictions(self) -> pd.DataFrame:
        with whole(path := self.path / "predictions.parquet"):
            return pd.read_parquet(path)

    @property
    def fitted_on(self) -> pd.DataFrame:
        with whole(path := self.model_folder / FITTED_ON):
            return pd.read_parquet(path)

    def table(self, name: str) -> pd.DataFrame:
        names = [path.stem for path in (self.path / "tables").glob("*.csv")]
        if name not in names:
            raise InputError(f"This run has no table {name}.{did_you_mean(name, names)}")
        record = self.record if is_finished(self.path) else {}
        with whole(path := self.path / "tables" / f"{name}.csv"):
            return read_result_table(path, record.get("text_columns", {}).get(name, ()))

    @cached_property
    def predictor(self) -> Predictor:
        _ = self.card
        return open_predictor(self.model_folder, self._accelerator, self._precision, self.trust)

    def columns(self, named: Mapping[str, str] | None) -> Columns:
        """The names given now, else those that the run was given."""
        roles = [*self.predictor.roles, *(["entity"] if "about" in self.predictor.roles else [])]
        return Columns({role: self.card["columns"].get(role) for role in roles} | dict(named or {}), "columns")

    def predict(self, rows: Any, columns: Mapping[str, str] | None = None, prices: Any = None) -> pd.DataFrame:
        """The rows in their order, with the model's outputs added. A row with an empty input gets empty outputs.

        `rows` is a text, texts or a table. A model of calls takes their path or table, and that of their `prices`.
        """
        if "reader" in self.card or prices is not None:
            return self.read_and_scored(rows, prices, columns or {}, Ledger())
        if isinstance(rows, Mapping):
            rows = pd.DataFrame(rows)
        if not isinstance(rows, pd.DataFrame):
            texts = rows if isinstance(rows, pd.Series) else pd.Series([rows] if isinstance(rows, str) else list(rows))
            table = texts.to_frame("text")
            return self.scored(table, table, Ledger())
        return self.scored(rows, self.inputs(rows, columns, "The table"), Ledger())

    def read_and_scored(self, given: Any, prices: Any, named: Mapping[str, str], ledger: Ledger) -> pd.DataFrame:
        if "reader" not in self.card:
            raise InputError("This run's model reads texts, and takes no prices.")
        with whole(self.model_folder / CARD):
            saved = self.card["reader"]
            reader: Reader = import_class(saved["class"], "read", self.trust)(**saved["options"])
        table, rows = reader.read(_as_paths(given), _as_paths(prices), named, self._accelerator, ledger)
        return table.join(self.predictor.predict(rows, ledger))

    def inputs(self, table: pd.DataFrame, named: Mapping[str, str] | None, source: str) -> pd.DataFrame:
        """The model's input columns, under the names of their roles."""
        columns, table = self.columns(named), table.rename(columns=str)
        texts = as_prose(table[columns.require(table, "text", source)])
        inputs = pd.DataFrame({"text": texts})
        if "about" in self.predictor.roles:
            inputs["about"] = read_mentions(table, texts, columns, source).array
        columns.check_used(named or {})
        return inputs

    def scored(self, table: pd.DataFrame, inputs: pd.DataFrame, ledger: Ledger) -> pd.DataFrame:
        inputs = pd.DataFrame({role: as_prose(cells).array for role, cells in inputs.items()})
        lengths = inputs["text"].str.len().to_numpy()
        check_length(np.nanmax(lengths, initial=0), "A text")
        empty = np.isnan(lengths)
        rows = ledger.drop(inputs, empty, "input", "empty, so left unscored") if empty.any() else inputs
        if "about" in rows:
            ledger.count("input", UNNAMED, rows["about"].isna().sum())
        if len(rows) <= ROWS_AT_ONCE:
            outputs = self.predictor.predict(rows, ledger)
        else:
            parts = (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))
            outputs = pd.concat(self.predictor.predict(part, ledger) for part in parts)
        return _beside(table, outputs.reindex(inputs.index).set_axis(table.index))


def _beside(table: pd.DataFrame, outputs: pd.DataFrame) -> pd.DataFrame:
    """The user's own `score` or `prediction` is kept beside ours."""
    for name in set(outputs) & set(table):
        spare = f"input_{name}"
        while spare in table:
            spare = f"input_{spare}"
        table = table.rename(columns={name: spare})
    return pd.concat([table, outputs], axis=1)


def _as_paths(given: Any) -> Any:
    if given is None or isinstance(given, pd.DataFrame):
        return given
    return list(map(str, given if isinstance(given, list | tuple) else [given]))
