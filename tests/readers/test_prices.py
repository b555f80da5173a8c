import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, needs_real_data, write

from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.readers.calendars import on_calendar, sessions
from tonecast.readers.columns import Columns
from tonecast.readers.conventions import Conventions
from tonecast.readers.entities import match_entities
from tonecast.readers.prices import read_prices
from tonecast.readers.tables import read_tables

YEAR = pd.Timestamp("2019-01-02"), pd.Timestamp("2019-12-31")


def read(path):
    ledger, conventions = Ledger(), Conventions(Columns(), "UTC")
    return read_prices(read_tables(str(path), "data.prices", conventions.columns, ledger), conventions, ledger), ledger


def test_adjusted_closes_in_date_order_under_the_files_name(tmp_path):
    text = "Date,Close,Adj Close\n2020-01-06,3,11\n2020-01-03,0,0\n2020-01-07,null,null\n2020-01-02,2,10\nSource: us\n"
    prices, ledger = read(write(tmp_path / "abc.csv", text))
    assert prices.iloc[:, :3].values.tolist() == [
        ["ABC", pd.Timestamp("2020-01-02"), 10],
        ["ABC", pd.Timestamp("2020-01-06"), 11],
    ]
    assert ledger.dropped == {"prices": {"no positive close": 2, "a note or a total under the table": 1}}


def test_a_restated_previous_close_undoes_a_split(tmp_path):
    text = "ts_code,trade_date,close,pre_close\nA,20200102,100,99\nA,20200103,51,50\nA,20200106,52,51\n"
    assert read(write(tmp_path / "a.csv", text))[0]["close"].tolist() == [50, 51, 52]


def test_three_header_rows_with_two_tickers(tmp_path):
    text = "Price,Close,Close,Open,Open\nTicker,A,B,A,B\nDate,,,,\n2020-01-02,1,2,3,4\n"
    assert read(write(tmp_path / "a.csv", text))[0][["entity", "close"]].values.tolist() == [["A", 1], ["B", 2]]


def test_two_closes_for_one_day_are_refused(tmp_path):
    with pytest.raises(InputError, match="different closes for 2020-01-02"):
        read(write(tmp_path / "a.csv", "date,close\n2020-01-02,1\n2020-01-02,2\n"))


def test_tickers_match_across_spellings():
    known = ["600519.SH", "000001.SZ", "000001.SH", "002756", "BRK-B", "AAPL.US"]
    names = {"600519": "600519.SH", "SH600519": "600519.SH", "000001.XSHE": "000001.SZ", "2756": "002756",
             "BRK.B": "BRK-B", "AAPL": "AAPL.US", "600519.SZ": "600519.SZ", "SHOP": "SHOP"}  # fmt: skip
    assert match_entities(names, known) == names
    with pytest.raises(InputError, match="could be any of"):
        match_entities(["000001"], known)


@pytest.mark.parametrize("theirs, ours", [("XSHG", "XNYS"), ("XNYS", "XSHG"), ("XLON", "XNYS"), ("XSHG", "XHKG")])
def test_prices_of_another_exchange_are_refused(theirs, ours):
    dates = sessions(theirs, *YEAR)["date"]
    prices = pd.DataFrame({"entity": "A", "date": dates[dates.between(*YEAR)], "close": 1.0})
    assert len(on_calendar(prices, sessions(theirs, *YEAR), theirs, Ledger())) == len(prices)
    with pytest.raises(InputError, match=f"do not fit the calendar of {ours}.*{theirs}"):
        on_calendar(prices, sessions(ours, *YEAR), ours, Ledger())


@pytest.mark.parametrize(
    "exchange, before, after",
    [
        ("XNYS", "2023-07-03", "2023-07-05"),
        # Before the years that are worked out by default.
        ("XNYS", "1963-12-24", "1963-12-26"),
        # A calendar that begins in 2022.
        ("XDFM", "2023-03-03", "2023-03-06"),
        # Two holidays fell on one day, so the next was off too.
        ("XKRX", "2025-05-02", "2025-05-07"),
    ],
)
def test_the_next_trading_day(exchange, before, after):
    days = sessions(exchange, pd.Timestamp(before), pd.Timestamp(before))["date"]
    assert days[days >= before][:2].tolist() == [pd.Timestamp(before), pd.Timestamp(after)]
    assert len(days) < 90


def test_weekly_bars_are_refused():
    days = sessions("XNYS", *YEAR)
    with pytest.raises(InputError, match="weekly or monthly bars"):
        on_calendar(pd.DataFrame({"entity": "A", "date": days["date"][::5], "close": 1.0}), days, "XNYS", Ledger())


@needs_real_data
def test_a_real_export_gives_the_vendors_own_returns():
    path = REAL_DATA / "news/exports/netease_gbk_600519.csv"
    prices, _ = read(path)
    raw = pd.read_csv(path, encoding="gbk").query("收盘价 > 0")[::-1]
    assert set(prices["entity"]) == {"600519"}
    assert np.allclose(100 * prices["close"].pct_change()[1:], raw["涨跌幅"].astype(float)[1:], atol=0.01)


VENDORS = {
    "yfinance": "Date,Close,Adj Close\n2020-01-13 00:00:00-05:00,7,1010.5\n2020-01-14 00:00:00-05:00,8,1020",
    "yfinance by ticker": "Ticker,A,A\nPrice,Open,Close\nDate,,\n2020-01-13,1,1010.5\n2020-01-14,1,1020",
    "wide": ",A\n2020-01-13,1010.5\n2020-01-14,1020",
    "Tushare": "ts_code,trade_date,close,adj_factor\nA,20200114,510,2\nA,20200113,1010.5,1",
    "Tushare, adjusted": "trade_date,close,close_qfq,adj_factor\n20200113,2021,1010.5,1\n20200114,1020,1020,2",
    "CRSP with no returns": "PERMNO,date,PRC,RET,CFACPR\nA,20200113,2021,,2\nA,20200114,1020,,1",
    "AkShare": "日期,股票代码,开盘,收盘,涨跌幅\n2020-01-13,A,1,1010.5,0.5\n2020-01-14,A,1,1020,0.94",
    "NetEase": "日期,股票代码,收盘价,前收盘\n2020-01-14,'A,1020,1010.5\n2020-01-13,'A,1010.5,None",
    "Nasdaq": "Date,Close/Last,Volume,Open\n01/14/2020,$1020.00,5,$1\n01/13/2020,$1010.50,5,$1",
    "Investing": '"Date","Price","Change %"\n"01/14/2020","1,020.00","0.94%"\n"01/13/2020","1,010.50","1%"',
    "Investing in Spanish": '"Fecha","Último","Vol."\n"14.01.2020","1.020,00","1,5M"\n"13.01.2020","1.010,50","9K"',
    "Stooq": "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<CLOSE>\nA,D,20200113,000000,1,1010.5\nA,D,20200114,000000,1,1020",
    "CRSP": "PERMNO,date,PRC,CFACPR\nA,20200113,-2021,2\nA,20200114,1020,1",
    "CRSP with returns": f"PERMNO,date,PRC,RET\nA,20200113,2000,C\nA,20200114,-1020,{1020 / 1010.5 - 1}",
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_vendors_export_gives_the_same_closes(tmp_path, vendor):
    prices = read(write(tmp_path / "a.csv", VENDORS[vendor]))[0]
    assert prices[["entity", "date"]].values.tolist() == [["A", pd.Timestamp(2020, 1, day)] for day in (13, 14)]
    assert prices["close"].tolist() == pytest.approx([1010.5, 1020])


def test_an_open_is_adjusted_as_its_close_is_and_a_large_move_is_named(tmp_path):
    text = "date,open,close,adj close,volume\n2020-01-02,99,100,50,1.5K\n2020-01-03,21,20,20,2M\n"
    prices, ledger = read(write(tmp_path / "a.csv", text))
    assert prices[["open", "volume"]].values.tolist() == [[49.5, 1500], [21, 2e6]]
    assert "unadjusted split" in ledger.notes[-1] and "A on 2020-01-03" in ledger.notes[-1]
