"""predict.py returns the user's rows and columns unchanged."""

import csv
import datetime
import decimal
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import write

from tonecast.readers import streams
from tonecast.runs.output_file import write_pieces
from tonecast.runs.scoring import score_files

LARGE_ID = 1350123456789012345
TYPED_TABLE = pa.table(
    {
        "id": [LARGE_ID, None],
        "text": ["profit jumps", "sales fall"],
        "unsigned": pa.array([None, 2**64 - 1], pa.uint64()),
        "flag": [True, None],
        "price": [decimal.Decimal("1.10"), None],
        "weight": pa.array([0.1, None], pa.float32()),
        "day": [datetime.date(2020, 1, 2), None],
        "time": pa.array([1_600_000_000_123_456_789, None], pa.timestamp("ns", "Asia/Tokyo")),
        "ids": [[LARGE_ID, None], []],
        "author": [{"id": LARGE_ID}, None],
        "sector": pa.array(["=Energy", None]).dictionary_encode(),
    }
)


@pytest.fixture
def predict(tmp_path, get_released_run):
    def score_input(input_path, suffix):
        output = tmp_path / f"scored.{suffix}"
        options = {"run": get_released_run("svm"), "input": input_path, "output": output, "columns": {}, "prices": None}
        score_files(
            options | {"trainer": {"accelerator": "cpu", "precision": None}, "trust": False, "paragraphs": False}
        )
        return output

    return score_input


def read_input_cells(path, delimiter=","):
    """Return the header and the rows of `path`, without the model's output columns."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter=delimiter))
    return [row[: rows[0].index("prediction")] for row in rows]


def test_parquet_columns_keep_their_types_and_values(tmp_path, predict):
    pq.write_table(TYPED_TABLE, tmp_path / "in.parquet")
    output = predict(tmp_path / "in.parquet", "parquet")
    actual = pq.read_table(output, columns=TYPED_TABLE.column_names)
    assert actual.drop_columns("text").equals(TYPED_TABLE.drop_columns("text"))
    assert pd.read_parquet(output)["id"].tolist() == [LARGE_ID, pd.NA]


@pytest.mark.parametrize("suffix, delimiter", [("csv", ","), ("tsv", "\t")])
def test_parquet_values_are_exact_as_text(tmp_path, predict, suffix, delimiter):
    pq.write_table(TYPED_TABLE, tmp_path / "in.parquet")
    assert read_input_cells(predict(tmp_path / "in.parquet", suffix), delimiter)[1:] == [
        [str(LARGE_ID), "profit jumps", "", "True", "1.10", "0.1", "2020-01-02", "2020-09-13 21:26:40.123456789+09:00",
         f"[{LARGE_ID}, null]", f'{{"id": {LARGE_ID}}}', "'=Energy"],
        ["", "sales fall", str(2**64 - 1), "", "", "", "", "", "[]", "", ""],
    ]  # fmt: skip


def test_json_values_keep_their_types(tmp_path, predict):
    records = [
        {"id": LARGE_ID, "text": "profit jumps", "size": 1, "tags": ["é"], "mixed": LARGE_ID},
        {"id": None, "text": "sales fall", "size": 1.5, "tags": None, "mixed": 0.5},
    ]
    path = write(tmp_path / "in.jsonl", "\n".join(map(json.dumps, records)))
    assert pq.read_table(predict(path, "parquet"), columns=list(records[0])).to_pylist() == [
        records[0] | {"tags": '["é"]', "mixed": str(LARGE_ID)},
        records[1] | {"mixed": "0.5"},
    ]
    assert read_input_cells(predict(path, "csv"))[1] == [str(LARGE_ID), "profit jumps", "1", '["é"]', str(LARGE_ID)]


def test_workbook_keeps_empty_rows_and_numbers(tmp_path, predict):
    rows = pd.DataFrame({"id": [7, None, 9], "text": [" profit jumps", None, "sales fall"]})
    rows.to_excel(tmp_path / "in.xlsx", index=False, startcol=1)
    actual = pq.read_table(predict(tmp_path / "in.xlsx", "parquet")).select([0, 1])
    assert actual.to_pydict() == {"id": [7, None, 9], "text": [" profit jumps", None, "sales fall"]}


@pytest.mark.parametrize("chunk_size", [2**24, 20])
@pytest.mark.parametrize(
    "name, content, expected",
    [
        ("in.txt", "\nprofit jumps\n\n  sales fall \n\nup\n", "text\n\nprofit jumps\n\n  sales fall \n\nup"),
        ("in.csv", 'text\r\nprofit jumps\r\n\r\nsales fall\r\n""\r\n\r\n', "text\nprofit jumps\n\nsales fall\n"),
        ("in.csv", ",text,id \n0, profit up,007\n,,\n\n2,down, \n", "|text|id \n0| profit up|007\n||\n2|down| "),
        ("in.csv", 'id,text\n  \n1, "profit, up"\n', "id|text\n1|profit, up"),
    ],
)  # fmt: skip
def test_text_files_keep_empty_rows_and_whitespace(tmp_path, predict, monkeypatch, chunk_size, name, content, expected):
    monkeypatch.setattr(streams, "CHARACTERS_AT_ONCE", chunk_size)
    output = predict(write(tmp_path / name, content), "csv")
    assert read_input_cells(output) == [line.split("|") for line in expected.split("\n")]
    scored = pd.read_csv(output)
    assert scored["score"].isna().equals(scored["text"].isna())


def test_chunk_without_any_text_is_unscored(tmp_path, predict, monkeypatch):
    monkeypatch.setattr(streams, "ROWS_AT_ONCE", 1)
    pq.write_table(pa.table({"text": ["profit jumps", None], "headline": ["a", "b"]}), tmp_path / "in.parquet")
    assert pd.read_csv(predict(tmp_path / "in.parquet", "csv"))["score"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    "other, expected",
    [(pd.array([1], "int32"), [LARGE_ID, 1]), ([None], [LARGE_ID, None]), ([0.5], [str(LARGE_ID), "0.5"])],
)
def test_column_with_another_type_in_a_later_file_is_not_rounded(tmp_path, other, expected):
    write_pieces([pd.DataFrame({"id": [LARGE_ID]}), pd.DataFrame({"id": other})], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["id"].to_pylist() == expected


def test_spooling_creates_no_file_that_a_kill_would_leave(tmp_path):
    def generate_pieces():
        yield pd.DataFrame({"id": [1]})
        assert not list(tmp_path.iterdir())

    assert write_pieces(generate_pieces(), tmp_path / "out.csv") == 1
