from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import experiment, tables_of, view

from tonecast import InputError
from tonecast.ledger import Ledger
from tonecast.samples.garch import garch_returns


def ticker(name, seed=0, share=0.0, days=400):
    rows = garch_returns(days, np.random.default_rng(seed), share)
    return rows.assign(
        entity=name, date=pd.bdate_range("2020-01-01", periods=days), close=100 * np.exp(rows["return"].cumsum())
    )


def analyse(tickers, learnt=(), **options):
    task = replace(experiment("model=svm").tasks["var"], **options)
    findings = task.run(
        view(tables={"sentiment_daily": pd.concat(tickers, ignore_index=True)}, learnt=learnt), Ledger()
    )
    return findings, tables_of(findings)


@pytest.fixture(scope="module")
def two():
    return analyse([ticker("YES", share=0.15), ticker("NO", seed=1)])


def test_the_verdict_is_one_corrected_test_a_ticker(two):
    findings, tables = two
    verdict = tables["verdict"].set_index("entity")
    assert findings.answer[0] == "Yes, for 1 of 2: sentiment forecasts return for YES."
    assert verdict["p_holm"]["YES"] == pytest.approx(2 * verdict["p_value"]["YES"], abs=0)
    chosen = tables["lag_order"].query("lag > 0").set_index("lag").groupby("entity")["hq"].idxmin()
    assert verdict["lag"].to_dict() == chosen.to_dict()
    assert len(tables["granger"]) == len(tables["exogeneity"]) == 2 * 2 * 6
    assert not findings.warnings


def test_no_effect_is_said_plainly():
    assert analyse([ticker("NO", seed=1)])[0].answer[0].startswith("No: there is no evidence")


def test_responses_and_variance_shares_show_the_planted_effect(two):
    _, tables = two
    response = tables["impulse_responses"].query("entity == 'YES' and shock == 'sentiment' and response == 'return'")
    assert response["value"].iloc[0] == 0
    assert response["low"].iloc[1] < 0.015 * 0.15**0.5 < response["high"].iloc[1]
    shares = tables["variance_decomposition"].query("series == 'return' and shock == 'sentiment' and horizon == 10")
    rows = ticker("YES", share=0.15)
    explained = rows["return"].corr(rows["sentiment"].shift()) ** 2
    assert shares.set_index("entity")["share"].to_dict() == pytest.approx({"YES": explained, "NO": 0}, abs=0.01)


def test_forecast_errors_are_in_the_price_and_the_next_forecast_starts_from_the_last_close(two):
    _, tables = two
    close = ticker("YES", share=0.15)["close"]
    errors = tables["forecast_accuracy"].query("entity == 'YES'").set_index("model")
    assert errors["mae"]["random_walk"] == pytest.approx(close.diff()[120:].abs().mean())
    assert errors["mse"]["var"] < errors["mse"]["own_past"]
    following = tables["next_forecast"].set_index("entity").loc["YES"]
    assert following["low"] < following["forecast"] < following["high"]
    assert following["close_forecast"] == pytest.approx(close.iloc[-1] * np.exp(following["forecast"]))


def test_unfit_tickers_are_skipped_by_name():
    echo = ticker("ECHO")
    tickers = [
        ticker("FINE"),
        ticker("SHORT", days=60),
        ticker("FLAT").assign(sentiment=0.5),
        ticker("HALTED").assign(close=10.0, **{"return": 0.0}),
        ticker("UNPRICED").assign(close=np.nan, **{"return": np.nan}),
        echo.assign(sentiment=echo["return"].shift().fillna(0)),
    ]
    findings, tables = analyse(tickers)
    assert tables["verdict"]["entity"].tolist() == ["FINE"]
    assert tables["skipped"].set_index("entity")["reason"].to_dict() == {
        "SHORT": "too little data (under 140 periods)",
        "FLAT": "sentiment is constant",
        "HALTED": "return is constant",
        "UNPRICED": "no prices",
        "ECHO": "one series repeats itself or the other exactly",
    }
    assert "Skipped UNPRICED: no prices." in findings.warnings
    assert analyse(tickers[1:])[0].answer == ["Nothing could be tested, so there is no verdict."]


def test_labelled_dates_that_overlap_the_forecasts_are_reported():
    assert not analyse([ticker("A")], learnt=["2020-02-01"])[0].warnings
    assert "overlap the forecasts: 1 " in analyse([ticker("A")], learnt=["2020-02-01", "2021-01-01"])[0].warnings[0]


def test_a_level_must_be_the_effects_own():
    with pytest.raises(InputError, match="sentiment is not the log change of close"):
        analyse([ticker("A")], cause="return", effect="sentiment")


def test_any_dated_series_at_any_frequency():
    rows = ticker("US", share=0.3, days=150).rename(columns={"sentiment": "uncertainty", "return": "growth"})
    rows = rows.assign(date=pd.date_range("2000-01-31", periods=150, freq="ME")).drop(columns="close")
    findings, tables = analyse([rows], cause="uncertainty", effect="growth", level=None, first_window=48)
    assert findings.answer[0] == "Yes: uncertainty forecasts growth for US."
    assert tables["forecasts"]["random_walk"].tolist() == rows["growth"][47:-1].tolist()


def test_each_source_and_control_is_a_variable_with_a_test_of_its_own():
    rows, random = ticker("A", share=0.15), np.random.default_rng(5)
    sources = {"sentiment_news": rows["sentiment"], "sentiment_forum": random.normal(size=400), "sentiment_rare": 0.0}
    findings, tables = analyse([rows.assign(**sources, market_return=random.normal(size=400))])
    assert tables["verdict"].set_index("cause")["forecasts"].to_dict() == {
        "sentiment_news": True,
        "sentiment_forum": False,
    }
    assert set(tables["granger"]["cause"]) == {"return", "market_return", "sentiment_news", "sentiment_forum"}
    assert findings.warnings == ["The VAR of A goes without sentiment_rare: sentiment_rare is constant."]


def test_a_short_source_does_not_cut_the_others_short():
    rows = ticker("A").assign(
        sentiment_news=lambda own: own["sentiment"], sentiment_forum=ticker("A", 1)["sentiment"][:160]
    )
    findings, tables = analyse([rows])
    assert tables["verdict"][["cause", "periods"]].values.tolist() == [["sentiment_news", 400]]
    assert "goes without sentiment_forum" in findings.warnings[0]


def test_sentiment_gets_no_credit_for_what_the_market_foretells():
    rows = ticker("A", share=0.15)
    echo = rows["sentiment"] + np.random.default_rng(5).normal(size=400)
    rows = rows.assign(market_return=rows["sentiment"], sentiment=echo)
    controlled, alone = (analyse([rows], controls=own)[1]["verdict"].iloc[0] for own in (None, []))
    assert (controlled["forecasts"], alone["forecasts"]) == (False, True)
    assert controlled["mse_ratio"] > 0.99 > alone["mse_ratio"]
    with pytest.raises(InputError, match=r"no market returns were given \(data.market\)"):
        analyse([rows.assign(market_return=np.nan)], controls=["market_return"])


def test_many_tickers_give_one_answer_that_none_could_alone():
    findings, tables = analyse([ticker(f"T{seed}", seed, 0.006, 200) for seed in range(24)], max_lag=1)
    assert findings.answer[0].startswith("Yes: sentiment forecasts return across all 24")
    assert tables["verdict"]["forecasts"].sum() <= 2
    assert tables["verdict"]["p_value"].is_monotonic_increasing
    assert max(len(item.figure.axes) for item in findings.evidence if hasattr(item, "figure")) == 4


@pytest.mark.parametrize("read", ["changes", "levels"])
def test_rivals_forecast_the_last_days_from_earlier_ones_alone(read):
    rows, options = ticker("A", share=0.5, days=200), {"last": 16, "rivals": ["svr", "lstm"], "rivals_read": read}
    changed = rows.assign(sentiment=rows["sentiment"].mask(rows.index >= 190, 9))
    (_, ours), (_, theirs) = (analyse([own], max_lag=2, **options) for own in (rows, changed))
    gap = (ours["forecasts"][["svr", "lstm"]] - theirs["forecasts"][["svr", "lstm"]]).abs()
    assert len(gap) == 16
    assert gap[:7].max().max() < 1e-6 < gap.iloc[7].min()
    errors = ours["forecast_accuracy"].set_index("model")["mse"]
    assert errors[["svr", "lstm"]].max() < errors["random_walk"] * (1 if read == "changes" else 5)
