"""Fama and French's size deciles."""

import io
from pathlib import Path

import pandas as pd
import regex

from ..errors import InputError
from .files import read_text
from .tables import reading


def read_size_deciles(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Portfolios_Formed_on_ME: the deciles' value-weighted gross returns and their mean firm sizes, by month."""
    with reading(path):
        text = read_text(path).replace("\r", "")
    tables = []
    for title in (r"Value Weight(?:ed)? Returns -- Monthly", "Average Firm Size"):
        if not (found := regex.search(rf"{title}.*\n.*\n((?: *\d{{6}} *,.*\n)+)", text)):
            raise InputError(
                f"{path} is not Fama and French's Portfolios_Formed_on_ME.csv: it has no table of that name with "
                "monthly returns and firm sizes."
            )
        table = pd.read_csv(io.StringIO(found[1]), header=None, index_col=0).iloc[:, -10:]
        tables.append(
            table.where(table > -99.99).set_axis(
                pd.to_datetime(table.index.astype("str"), format="%Y%m").to_period("M")
            )
        )
    return 1 + tables[0] / 100, tables[1]
