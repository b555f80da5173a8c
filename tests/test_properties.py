"""What must hold for any input. The examples are drawn from a fixed seed."""

import csv
import io
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tonecast import InputError
from tonecast.datamodules.call_labels import DateSplit
from tonecast.datamodules.labelled import SplitRule, split_labelled
from tonecast.ledger import Ledger
from tonecast.readers.calendars import sessions
from tonecast.readers.columns import Columns
from tonecast.readers.dates import read_stamps
from tonecast.readers.tables import from_text
from tonecast.readers.values import as_number
from tonecast.runs.spreadsheets import guarded, unguarded
from tonecast.stats.splits import stratified_folds
from tonecast.tasks.sentiment import SentimentSeries

quick = settings(derandomize=True, database=None, deadline=None, max_examples=40)
texts = st.text("ab ,;\t\"'\n=-@é中0", min_size=1).filter(lambda text: text == text.strip())
moments = st.datetimes(datetime(2019, 2, 1), datetime(2019, 11, 30)).map(lambda own: own.replace(microsecond=0))


@quick
@given(
    st.lists(st.tuples(texts, texts), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_any_cells_come_back_from_any_dialect(rows, delimiter, ending, titled):
    # Quoted or not, a tab-separated file that has one tab on every line reads as a row a line.
    assume(delimiter != "\t" or not any("\n" in cell and "\t" in cell for row in rows for cell in row))
    file = io.StringIO()
    writer = csv.writer(file, delimiter=delimiter, lineterminator=ending)
    writer.writerows([*[["An export"], []] * titled, ["Text", "LABEL"], *rows])
    assert from_text(file.getvalue(), Path("a.csv"), Columns(), 0).values.tolist() == list(map(list, rows))


@quick
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "${}", "{} €"]),
)
def test_any_amounts_come_back_from_any_convention(cents, marks, form):
    written = [form.format(f"{own / 100:,.2f}".translate(str.maketrans(",.", marks))) for own in cents]
    assert np.allclose(as_number(pd.Series(written), "a", None), np.divide(cents, 100), rtol=1e-12, atol=0)


@quick
@given(
    st.lists(moments, min_size=1),
    st.sampled_from(["%F %T", "%Y/%m/%d %T", "%Y年%m月%d日 %T", "%d-%b-%Y %T", "%d/%m/%Y %T", "%m/%d/%Y %I:%M:%S %p",
                     "%a %b %d %T +0000 %Y"]),
)  # fmt: skip
def test_a_time_is_read_rightly_or_asked_about(times, form):
    try:
        assert read_stamps(pd.Series([own.strftime(form) for own in times]), "a", None).wall.tolist() == times
    except InputError as error:
        assert "data.date_order" in str(error)
        assert max(own.day for own in times) <= 12


@cache
def year_of(exchange):
    return sessions(exchange, pd.Timestamp("2019-01-01"), pd.Timestamp("2019-12-31"))


@quick
@given(st.lists(moments, min_size=1), st.sampled_from(["XNYS", "XSHG"]), st.sampled_from(["UTC", "America/New_York"]))
def test_a_story_counts_for_the_first_close_after_it_was_known(times, exchange, zone):
    days = year_of(exchange)
    known = read_stamps(pd.Series(map(str, times)), "a", None).known_at(zone)
    earliest = pd.Series(times).dt.tz_localize(zone, ambiguous=True, nonexistent="shift_backward")
    assert (known >= earliest).all()
    place = SentimentSeries("sum", "next_close", "day", None, "zero", 0).place(
        known, pd.DatetimeIndex(days["date"]), days
    )
    assert (days["close"].array[place - 1] <= known.array).all()
    assert (known.array < days["close"].array[place]).all()


@quick
@given(
    st.lists(st.tuples(st.integers(0, 40), st.sampled_from(["{}", "{} 2!", "{}."])), min_size=30), st.integers(0, 99)
)
def test_repeats_never_cross_a_split_and_no_row_vanishes(drawn, seed):
    stems = pd.Series([f"story {'x' * stem}" for stem, _ in drawn])
    text = [form.format(stem.upper() if form == "{}." else stem) for stem, (_, form) in zip(stems, drawn, strict=True)]
    rows = pd.DataFrame({"id": stems.index, "text": text, "stem": stems, "about": None, "split": None, "time": pd.NaT})
    rows = rows.assign(target=np.where(stems.str.len() % 2, "positive", "negative")).astype({"split": "str"})
    assume(rows.groupby("target")["stem"].nunique().min() >= 3)
    kept = split_labelled(rows, SplitRule(0.2, 0.2, None, None, "UTC", seed), ledger := Ledger())
    kept["fold"] = stratified_folds(kept["group"], kept["target"], 3, seed)
    assert kept.groupby("stem")[["split", "fold"]].nunique().max().tolist() == [1, 1]
    assert len(kept) + sum(ledger.dropped.get("labelled", {}).values()) == len(rows)


@quick
@given(st.integers(0, 999), st.integers(1, 30))
def test_no_label_comes_from_after_the_next_split_begins(seed, horizon):
    dates = pd.Timestamp("2019-01-01") + pd.to_timedelta(
        np.sort(np.random.default_rng(seed).integers(900, size=400)), "D"
    )
    rows = pd.DataFrame({"id": range(400), "date": dates, "time": dates.tz_localize("UTC"), "horizon": horizon})
    rows = rows.assign(label_date=dates + timedelta(horizon), split=pd.Series(dtype="str"))
    splits = DateSplit(0.2, 0.2, None, None, gaps=True)(rows, Ledger()).groupby("split")
    known, begins = splits["label_date"].max(), splits["date"].min()
    assert known["train"] < begins["val"] and known["val"] < begins["test"]


@quick
@given(st.lists(st.text("=+-@'\t a1.", min_size=1), min_size=1))
def test_no_text_is_a_formula_and_each_comes_back(cells):
    table = pd.DataFrame({"=heading": cells})
    safe = guarded(table)
    for cell in [*safe.columns, *safe.iloc[:, 0]]:
        assert cell[0] not in "=+-@\t" or len(cell) == 1 or not cell[1:].strip("1.")
    assert unguarded(safe).equals(table)
