"""Vendors' layouts of prices, to tables with a row for each ticker and day."""

import pandas as pd

from .columns import Columns, plain
from .delimited import LINE_ABOVE
from .tables import Source

# LOW and OPEN are tickers too, but hardly most of a table's.
FIELDS = {"open", "high", "low", "volume", "vol", "change", "amount", "开盘", "最高", "最低",
          "开盘价", "最高价", "最低价"}  # fmt: skip


def as_long(source: Source, columns: Columns) -> list[Source]:
    rows = source.rows
    if not rows.columns[0].strip() and rows.iloc[-1:, 0].astype("str").str.match(r"\d+[-/.]\d+[-/.]\d|\d{8}$").all():
        # pandas writes its index of dates under no name.
        rows = rows.iloc[:, 1:] if "date" in map(plain, rows) else rows.rename(columns={rows.columns[0]: "date"})
    first, above = [plain(cell) for cell in rows.iloc[:2, 0]], rows.attrs.get(LINE_ABOVE, [""])
    if first[:1] == ["ticker"]:
        parts = _by_ticker(rows.iloc[1 + (first[-1] in ("date", "datetime")) :], rows.iloc[0].tolist())
    elif plain(above[0]) == "ticker" and len(above) == rows.shape[1]:
        parts = _by_ticker(rows.iloc[int(first[0] in ("date", "datetime")) :], above)
    else:
        parts = [_melted(rows, columns, source.name)]
    return [Source(source.name, part) for part in parts]


def _by_ticker(body: pd.DataFrame, tickers: list[str]) -> list[pd.DataFrame]:
    """Undo yfinance's three header rows: the field and the ticker, in either order, then the name of the dates."""
    of_field = pd.Series(tickers[1:], body.columns[1:])
    return [
        body[fields.index].rename(columns=str.strip).assign(date=body.iloc[:, 0], ticker=ticker)
        for ticker, fields in of_field.groupby(of_field)
    ]


def _melted(rows: pd.DataFrame, columns: Columns, source: str) -> pd.DataFrame:
    """A wide table has dates, and a column of closes under each ticker. Any other is left as it is."""
    if columns.given("close") or any(columns.find_all(rows, role) for role in ("close", "entity")):
        return rows
    date = columns.find(rows, "date", source) or columns.find(rows, "time", source)
    tickers = [name for name in rows.columns if name != date and name.strip()]
    lone_word = len(tickers) == 1 and tickers[0] != tickers[0].upper()
    # Fields are written as words, and tickers in capitals.
    worded = any(plain(name) in FIELDS and not name.isupper() for name in tickers)
    if (
        not date
        or worded
        or not tickers
        or lone_word
        or 3 * len(FIELDS.intersection(map(plain, tickers))) > 2 * len(tickers)
    ):
        return rows
    # The headers may be identifiers of any type, which is what `entity` stands for.
    long = rows.assign(row=rows.index).melt([date, "row"], tickers, "entity", "close").dropna(subset="close")
    return long.set_axis(long.pop("row").astype("str") + " under " + long["entity"])
