import pandas as pd
import pytest

from tonecast.contracts import Table
from tonecast.runs.folder import write_table
from tonecast.runs.result_tables import find_text_columns, read_result_table

COLUMNS = {
    "candidate": ["May", "June"],
    "mandate": [2020, 2021],
    "entity": ["600519", None],
    "next_date": pd.to_datetime(["2020-01-02 10:00:00.5", None], utc=True),
    "chosen": [True, False],
}
AMBIGUOUS_TEXT_COLUMNS = {"cusip": ["037833100", "1E5"], "=ticker": ["TRUE", "FALSE"], "item": ["1.10", "8.01"]}


@pytest.mark.parametrize("has_recorded_types", [True, False])
def test_values_survive_the_round_trip_whatever_the_column_names(tmp_path, has_recorded_types):
    rows = pd.DataFrame(COLUMNS | (AMBIGUOUS_TEXT_COLUMNS if has_recorded_types else {}))
    write_table(Table("table", "", rows), tmp_path)
    text_columns = find_text_columns(rows) if has_recorded_types else []
    pd.testing.assert_frame_equal(read_result_table(tmp_path / "table.csv", text_columns), rows)


def test_table_without_columns_is_empty(tmp_path):
    write_table(Table("table", "", pd.DataFrame()), tmp_path)
    assert read_result_table(tmp_path / "table.csv", []).shape == (0, 0)
