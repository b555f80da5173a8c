"""Writing one table from many chunks, with one chunk in memory at a time and no value altered."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..atomic import replacing
from .spreadsheets import guarded

SEPARATORS = {".csv": ",", ".tsv": "\t"}
# The results of pandas.api.types.infer_dtype for which an object column has an exact Arrow type.
TYPED_VALUES = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "date", "datetime", "time", "empty"}


def write_pieces(pieces: Iterable[pd.DataFrame], target: Path) -> int:
    """Write `pieces` to `target` as one table, and return its row count.

    A later piece may add columns, so all are spooled first. The spool file is anonymous, so a kill leaves none behind.
    """
    separator = SEPARATORS.get(target.suffix.lower())
    with replacing(target) as partial, tempfile.TemporaryFile(dir=target.parent) as file:
        spool = Spool(file)
        for piece in pieces:
            spool.append(_convert_to_arrow(piece, infer_types=separator is None))
        if separator is None:
            _write_parquet(spool, partial)
        else:
            _write_delimited(spool, partial, separator)
    return spool.row_count


class Spool:
    """A sequence of Arrow tables, stored in `file`."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._offsets = file, list[int]()
        self.row_count = 0
        # By column name, in order of first appearance.
        self.types: dict[str, list[pa.DataType]] = {}

    def append(self, table: pa.Table) -> None:
        self._offsets.append(self._file.tell())
        with pa.ipc.new_stream(self._file, table.schema) as writer:
            writer.write_table(table)
        self.row_count += len(table)
        for field in table.schema:
            self.types.setdefault(field.name, []).append(field.type)

    def __iter__(self) -> Iterator[pa.Table]:
        """Yield each table with all columns, the absent ones null."""
        for offset in self._offsets:
            self._file.seek(offset)
            table = pa.ipc.open_stream(self._file).read_all()
            yield pa.table(
                {name: table[name] if name in table.column_names else pa.nulls(len(table)) for name in self.types}
            )


def _format_value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)


def _convert_to_arrow(piece: pd.DataFrame, infer_types: bool) -> pa.Table:
    """An object column, as JSON and workbooks give, becomes text unless `infer_types` and its values share a type."""

    def convert_column(column: pd.Series) -> pa.Array:
        if column.dtype != object:
            return pa.array(column)
        if infer_types and pd.api.types.infer_dtype(column) in TYPED_VALUES:
            with suppress(pa.ArrowException, OverflowError):
                return pa.array(column)
        values = zip(column, column.isna(), strict=True)
        return pa.array([None if missing else _format_value(value) for value, missing in values], pa.large_string())

    return pa.table({str(name): convert_column(column) for name, column in piece.items()})


def _cast_column(column: pa.ChunkedArray, data_type: pa.DataType) -> pa.ChunkedArray:
    """Raise ArrowException rather than alter a value. Nested values become text as JSON."""
    if pa.types.is_nested(column.type) and pa.types.is_large_string(data_type):
        values = [None if value is None else _format_value(value) for value in column.to_pylist()]
        return pa.chunked_array([values], data_type)
    return column if column.type == data_type else column.cast(data_type)


def _unify_types(spool: Spool, name: str, types: Sequence[pa.DataType]) -> pa.DataType:
    """Return the type that holds every value of column `name` exactly, which is text if no other does."""
    if len(set(types)) == 1:
        return pa.large_string() if pa.types.is_null(types[0]) else types[0]
    try:
        schemas = [pa.schema({name: data_type}) for data_type in set(types)]
        unified = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        for table in spool:
            _cast_column(table[name], unified)
    except pa.ArrowException:
        return pa.large_string()
    return unified


def _get_nullable_dtype(data_type: pa.DataType) -> Any:
    """pandas converts integers with nulls to float64 by default, which rounds those above 2**53."""
    if pa.types.is_integer(data_type):
        return pd.api.types.pandas_dtype(str(data_type).replace("u", "U").replace("i", "I"))
    return None


def _write_parquet(spool: Spool, path: Path) -> None:
    schema = pa.schema({name: _unify_types(spool, name, types) for name, types in spool.types.items()})
    integers = pa.schema(field for field in schema if pa.types.is_integer(field.type))
    nullable = {name for table in spool for name in integers.names if table[name].null_count} if integers else set()
    # With this metadata, pandas.read_parquet gives a nullable integer dtype.
    template = integers.empty_table().select(sorted(nullable)).to_pandas(types_mapper=_get_nullable_dtype)
    schema = schema.with_metadata(pa.Schema.from_pandas(template, preserve_index=False).metadata)
    with pq.ParquetWriter(path, schema) as writer:
        for table in spool:
            writer.write_table(
                pa.table([_cast_column(table[field.name], field.type) for field in schema], schema=schema)
            )


def _write_delimited(spool: Spool, path: Path, separator: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for index, table in enumerate(spool):
            columns = {
                name: _cast_column(column, pa.large_string()) if pa.types.is_nested(column.type) else column
                for name, column in zip(table.column_names, table.columns, strict=True)
            }
            rows = pa.table(columns).to_pandas(types_mapper=_get_nullable_dtype)
            guarded(rows).to_csv(file, sep=separator, index=False, header=index == 0)
