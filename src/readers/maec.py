"""MAEC's ready measures of the voice."""

import io
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError, listed
from .columns import Columns, plain
from .files import read_text
from .tables import read_table
from .values import as_code

MEASURES = (
    "Mean pitch", "Standard deviation", "Minimum pitch", "Maximum pitch",
    "Mean intensity", "Minimum intensity", "Maximum intensity",
    "Number of pulses", "Number of periods", "Mean period", "Standard deviation of period",
    "Fraction of unvoiced", "Number of voice breaks", "Degree of voice breaks",
    "Jitter local", "Jitter local absolute", "Jitter rap", "Jitter ppq5", "Jitter ddp",
    "Shimmer local", "Shimmer local dB", "Shimmer apq3", "Shimmer apq5", "Shimmer apq11", "Shimmer dda",
    "Mean autocorrelation", "Mean NHR", "Mean HNR", "Audio Length",
)  # fmt: skip
MEAN_DB, LEAST_DB, MOST_DB, LENGTH = 4, 5, 6, 28
# Praat gives digital silence -300 dB. No microphone's noise is anywhere near as low as this.
SILENT_DB = -100
UNDEFINED = ["--undefined--", "--undefined-- "]


def _as_published(path: Path) -> np.ndarray | None:
    """A set has thousands of these files, which the reader for any table would take minutes over."""
    header, _, body = read_text(path).rstrip().partition("\n")
    if header.strip() == ",".join(MEASURES):
        with suppress(ValueError):
            table = pd.read_csv(io.StringIO(body), header=None, dtype="f4", na_values=UNDEFINED, skip_blank_lines=False)
            return np.array(table) if table.shape[1] == len(MEASURES) else None
    return None


def _as_any_table(path: Path) -> np.ndarray:
    table = read_table(path, Columns({"measures": MEASURES})).rename(columns=plain)
    if missing := [name for name in MEASURES if plain(name) not in table]:
        raise InputError(f"{path} lacks some of MAEC's {len(MEASURES)} measures: {listed(missing, 4)}.")
    # However `undefined` is spelt, it is no number. Praat writes a point, and a spreadsheet may make that a comma.
    cells = table[list(map(plain, MEASURES))].astype("str").replace(",", ".", regex=True)
    numbers = cells.apply(lambda own: pd.to_numeric(as_code(own), errors="coerce"))
    return np.array(numbers.reindex(range(table.index[0], table.index[-1] + 1) if len(table) else []), np.float32)


def read_measures(path: Path) -> np.ndarray:
    """A row for each line, an empty one included."""
    if (measures := _as_published(path)) is None:
        measures = _as_any_table(path)
    # Most of MAEC's files have the least and the greatest intensity in each other's column.
    measures[:, [LEAST_DB, MOST_DB]] = np.sort(measures[:, [LEAST_DB, MOST_DB]])
    measures[measures[:, LEAST_DB] < SILENT_DB, MEAN_DB:MOST_DB] = np.nan
    return measures
