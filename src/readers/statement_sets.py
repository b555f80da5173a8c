"""The SEC's Financial Statement (and Notes) Data Sets: a zip, or its sub, num and pre files in a directory."""

import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import regex
from pyarrow import csv, parquet

from ..errors import InputError, listed
from .statements import CODES, FOOTNOTES
from .tables import reading
from .xbrl import ANNUAL_FORMS, COVER_SHARES, UNITS, Submitted, submitted

PARTS = ("sub", "num", "pre", "tag")
# File stems of a data set that hold no numeric facts.
UNUSED_PART = regex.compile(r"(?i)cal|dim|ren|txt|readme|.*notes-metadata")
# A segment is marked by `segments`, or in the Notes sets by its dimension count `dimn`. The oldest releases have only
# consolidated facts. `iprx` ranks the Notes sets' duplicates of one fact, lowest first.
OPTIONAL = ("segments", "dimn", "iprx")
Place = Path | zipfile.Path


def read_statement_set(parts: dict[str, Place]) -> Submitted:
    """`parts` are by the names of PARTS."""
    subs = _table(parts["sub"], ["adsh", "cik", "form", "period", "filed"]).to_pandas().set_index("adsh")
    reports = pd.DataFrame(
        {"entity": subs["cik"].str.lstrip("0"), "period_end": _dates(subs["period"]), "filed": _dates(subs["filed"])}
    )
    reports = reports[subs["form"].isin(ANNUAL_FORMS)].dropna()
    num = _table(
        parts["num"], ["adsh", "tag", "version", "ddate", "qtrs", "uom", "coreg", "value", *OPTIONAL], reports.index
    )
    consolidated = pc.field("segments").is_null() & pc.field("coreg").is_null()
    consolidated &= pc.field("dimn").is_null() | (pc.field("dimn") == "0")
    standard = pc.starts_with(pc.field("version"), "us-gaap") | (pc.field("tag") == COVER_SHARES)
    standard &= pc.field("uom").isin(list(UNITS))
    own = num.filter(consolidated & standard & pc.field("qtrs").isin(["0", "4"])).to_pandas()
    own = own.sort_values("iprx", key=pd.to_numeric, kind="stable")
    facts = own[["adsh", "tag", "uom"]].set_axis(["accession", "item", "unit"], axis=1)
    with reading(Path(str(parts["num"]))):
        facts = facts.assign(end=_dates(own["ddate"]), at_a_date=own["qtrs"] == "0", value=own["value"].astype(float))
    if "pre" in parts:
        shown = _table(parts["pre"], ["adsh", "tag", "stmt"], reports.index).to_pandas()
        usual = shown[shown["stmt"].isin(CODES)].value_counts(["tag", "stmt"]).reset_index().drop_duplicates("tag")
        facts["statement"] = facts["item"].map(usual.set_index("tag")["stmt"].map(CODES)).fillna(FOOTNOTES)
    return submitted(reports, facts, Counter({"not a 10-K": len(subs) - len(reports)}))


def _dates(cells: pd.Series) -> pd.Series:
    return pd.to_datetime(cells, format="%Y%m%d", errors="coerce").dt.as_unit("us")


def _table(place: Place, columns: Sequence[str], accessions: pd.Index | None = None) -> pa.Table:
    """As text, a piece at a time: most of a quarter's facts are of 10-Qs."""
    with reading(Path(str(place))), place.open("rb") as file:
        if place.name.lower().endswith(".parquet"):
            stored = parquet.ParquetFile(file)
            present = [name for name in columns if name in stored.schema.names]
            pieces = stored.iter_batches(columns=present)
        else:
            header = file.readline().decode("utf-8-sig").rstrip().split("\t")
            present = [name for name in columns if name in header]
            types = dict.fromkeys(present, pa.string())
            converting = csv.ConvertOptions(
                include_columns=present,
                column_types=types,
                strings_can_be_null=True,
                null_values=[""],
                check_utf8=False,
            )
            pieces = csv.open_csv(
                file,
                csv.ReadOptions(column_names=header),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                converting,
            )
        if lacking := sorted({*columns} - {*present} - {*OPTIONAL}):
            raise InputError(f"{place} lacks the columns {listed(lacking)}, which the SEC's data sets have.")
        schema, kept = pa.schema(dict.fromkeys(present, pa.string())), []
        for piece in pieces:
            own = piece.cast(schema)
            kept.append(
                own
                if accessions is None
                else own.filter(pc.is_in(own["adsh"], pa.array(list(accessions), pa.string())))
            )
    table = pa.Table.from_batches(kept, schema)
    for name in {*columns} - {*present}:
        table = table.append_column(name, pa.nulls(len(table), pa.string()))
    return table
