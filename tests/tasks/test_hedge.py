import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, loaded_data, needs_real_data, tables_of, view, write

from tonecast.datamodules.filing_returns import holding_returns
from tonecast.errors import InputError
from tonecast.ledger import Ledger
from tonecast.readers.columns import Columns
from tonecast.readers.conventions import conventions_for
from tonecast.readers.returns import read_monthly
from tonecast.readers.size_deciles import read_size_deciles
from tonecast.readers.tables import read_tables
from tonecast.tasks.hedge import Hedge

MONTHS = pd.date_range("2016-01-01", "2017-06-30", freq="ME")
GROWING = {"date": MONTHS, "adj_close": 10 * 1.02 ** np.arange(18)}
# Decile d earns d tenths of a per cent a month, and its mean size is 10 to the d.
FRENCH = "".join(
    f"  {title}\n,Lo 30,Lo 10,2-Dec\n"
    + "".join(f"{month:%Y%m}, -99.99,{','.join(map(str, row))}\n" for month in MONTHS)
    + "\n"
    for title, row in (
        ("Average Value Weight Returns -- Monthly", np.arange(10) / 10),
        ("Average Firm Size", 10 ** np.arange(10)),
    )
)


def held(tmp_path, prices, filings, french=True):
    conventions = conventions_for({}, None, None, None, None)
    monthly = read_monthly(
        read_tables(str(write(tmp_path / "p.csv", prices)), "data.prices", Columns(), Ledger()), conventions, Ledger()
    )
    usual = {
        "date": pd.Timestamp("2016-03-31"),
        "filed": pd.Timestamp("2016-02-01"),
        "shares": 1e7,
        "market_value": np.nan,
    }
    rows = pd.DataFrame(usual | filings).assign(id=lambda own: own["entity"])
    return holding_returns(
        rows, monthly, read_size_deciles(write(tmp_path / "ff.csv", FRENCH)) if french else None, Ledger()
    )


@pytest.mark.parametrize(
    "prices",
    [
        GROWING,
        {"date": MONTHS.strftime("%Y%m%d"), "PRC": -10, "RET": ["C", *["0.02"] * 17]},
        {"month": MONTHS.strftime("%Y-%m"), "price": 10, "return": "2%"},
        {
            "date": (days := pd.bdate_range("2016-01-01", "2017-06-30")),
            "adj_close": 10 * 1.02 ** (12 * (days.year - 2016) + days.month),
        },
    ],
)
def test_twelve_months_less_the_size_decile(tmp_path, prices):
    returns = held(tmp_path, {"ticker": "BRK-B"} | prices, {"entity": ["BRK.B"]})
    assert returns["excess"].item() == pytest.approx(1.02**12 - 1.002**12)


def test_a_stock_that_stops_is_kept_and_a_window_past_the_data_is_not(tmp_path):
    prices = pd.concat([pd.DataFrame(GROWING).assign(ticker="A"), pd.DataFrame(GROWING)[:6].assign(ticker="B")])
    dates = pd.to_datetime(["2016-07-15", "2016-03-31"])
    returns = held(tmp_path, prices, {"entity": ["A", "B"], "date": dates})
    assert returns["stock"].tolist() == pytest.approx([np.nan, 1.02**3 * 1.002**9 - 1], nan_ok=True)
    assert returns["stopped"][1] == 1


def test_no_trade_is_made_at_a_close_before_the_filing(tmp_path):
    dates = pd.to_datetime(["2016-04-28", "2016-04-29", "2016-04-30"])
    returns = held(tmp_path, {"ticker": "A"} | GROWING, {"entity": "A", "date": dates, "filed": dates})
    assert returns["formed"].tolist() == ["2016-04", "2016-05", "2016-05"]


def test_deciles_from_the_panel_are_weighted_by_value(tmp_path):
    rates, names = np.arange(40) / 1000, [f"F{place:02}" for place in range(40)]
    prices = pd.concat(
        pd.DataFrame({"ticker": name, "date": MONTHS, "adj_close": (1 + rate) ** np.arange(-2, 16)})
        for name, rate in zip(names, rates, strict=True)
    )
    returns = held(tmp_path, prices, {"entity": names, "shares": np.arange(1, 41)}, french=False)
    assert returns["benchmark"][0] == pytest.approx(np.average((1 + rates[:20]) ** 12 - 1, weights=range(1, 21)))


def test_the_portfolio():
    chances, excess = np.array([0.9, 0.55, 0.45, 0.1] * 30), np.array([0.3, 0.1, 0.0, -0.2] * 30)
    excess[0] = 9.3
    stocks = pd.DataFrame({"id": range(120), "entity": "A", "year": np.repeat([2015, 2016], 60)})
    returns = stocks[["id"]].assign(excess=excess, stock=excess, benchmark=0.0, stopped=0.0, sized=1.0, formed="")
    predictions = stocks[["id"]].assign(
        model="bert", split="test", p_up=chances, prediction=np.where(chances > 0.5, "up", "down")
    )
    predictions = pd.concat(
        [predictions, predictions.assign(model="level", p_up=np.nan, prediction=predictions["prediction"][::-1].array)]
    )
    findings = Hedge([0.5, 0.6], 0.001, 0.01, 3, 1000).run(
        view(predictions, {"filings": stocks, "returns": returns}), Ledger()
    )
    table = tables_of(findings)["hedge"].set_index(["model", "threshold"])
    assert table["hedge"].to_dict() == pytest.approx({("bert", 0.5): 0.45, ("bert", 0.6): 0.8, ("level", 0.5): -0.45})
    assert table.loc[
        ("bert", 0.6), ["after_costs", "hedge_without_extremes", "p_value_without_extremes"]
    ].tolist() == pytest.approx([0.786, 0.5, 1 / 1001])
    assert table.loc[("level", 0.5), "p_value"] > 0.9
    assert tables_of(findings)["extreme_returns"]["stock"].tolist() == [9.3]
    assert findings.warnings[0].startswith("Survivors only")


@needs_real_data
def test_the_real_size_file():
    returns, sizes = read_size_deciles(REAL_DATA / "filings/Portfolios_Formed_on_ME.csv")
    assert returns.iloc[0, [0, -1]].tolist() == pytest.approx([0.9938, 1.0367])
    assert sizes.loc["2026-02"].is_monotonic_increasing


def test_crsps_delisting_return_and_its_thousands(tmp_path):
    prices = {"ticker": "A", "date": MONTHS, "RET": 0.0, "MthCap": 1e5, "DLRET": [*[None] * 5, -0.5, *[None] * 12]}
    returns = held(tmp_path, prices, {"entity": ["A"]})
    assert returns[["stock", "benchmark"]].values.tolist() == [pytest.approx([-0.5, 1.002**12 - 1])]


def test_a_number_that_both_have_goes_before_a_ticker_and_two_kinds_are_refused(tmp_path):
    def loaded(ours, theirs):
        filings = ours | {"datadate": ["2015-12-31"], "at": 5, "epspx": 1}
        prices = pd.concat(pd.DataFrame(GROWING).assign(**own) for own in theirs)
        data = {"filings": write(tmp_path / "a.csv", filings), "prices": write(tmp_path / "b.csv", prices)}
        return loaded_data("earnings", {"data": data})[0].inputs["returns"]

    returns = loaded(
        {"tic": "A", "LPERMNO": 7}, [{"TICKER": "B", "PERMNO": 7}, {"TICKER": "A", "PERMNO": 8, "adj_close": 1}]
    )
    assert returns[["formed", "stock"]].values.tolist() == [["2016-03", pytest.approx(1.02**12 - 1)]]
    with pytest.raises(InputError, match="by gvkey and the prices by PERMNO"):
        loaded({"gvkey": "007"}, [{"PERMNO": 7}])


@pytest.mark.parametrize("split_month", [6, 14])
def test_month_with_a_split_move_earns_the_benchmark_and_is_also_reported(tmp_path, split_month):
    closes = GROWING["adj_close"] / np.where(np.arange(18) >= split_month, 2, 1)
    tables = [{"ticker": "A", "date": MONTHS, "close": closes}, {"ticker": "B", "date": MONTHS, "close": 10.0}]
    returns = held(tmp_path, pd.concat(map(pd.DataFrame, tables)), {"entity": ["A", "B"]})
    assert returns["stock"].tolist() == pytest.approx([1.02**11 * 1.002 - 1, 0])
    assert returns["excess_with_split_moves"][0] == pytest.approx(1.02**12 / 2 - 1.002**12)
    assert returns["stopped"].tolist() == [0, 0]


def test_portfolio_is_also_reported_with_split_moves():
    is_long = np.arange(60) % 2 == 0
    stocks = pd.DataFrame({"id": range(60), "entity": "A", "year": 2015})
    returns = stocks[["id"]].assign(
        excess=0.2 * is_long, excess_with_split_moves=-0.4 * is_long, stock=0.0, benchmark=0.0, stopped=1.0, sized=1.0
    )
    predictions = stocks[["id"]].assign(
        model="bert", split="test", p_up=np.where(is_long, 0.9, 0.1), prediction=np.where(is_long, "up", "down")
    )
    inputs = {"filings": stocks, "returns": returns.assign(formed="")}
    findings = Hedge([0.5], 0, 0, 3, 100).run(view(predictions, inputs), Ledger())
    assert findings.metrics["hedge/bert/0.5/hedge"] == pytest.approx(0.2)
    assert findings.metrics["hedge/bert/0.5/hedge_with_split_moves"] == pytest.approx(-0.4)
    assert tables_of(findings)["hedge_with_split_moves"]["hedge"].item() == pytest.approx(-0.4)
    assert "-40.0%" in findings.answer[-1] and "data.adjusted=true" in findings.warnings[0]
