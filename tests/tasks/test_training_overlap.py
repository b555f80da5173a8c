from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import experiment, loaded_data, tables_of, view, write
from label_overlap_size import simulate_panel
from statsmodels.tsa.api import VAR

import tonecast
from tonecast.ledger import Ledger
from tonecast.readers.calendars import sessions
from tonecast.runs.analysis import analyse
from tonecast.runs.components import build_experiment
from tonecast.runs.config import compose_experiment
from tonecast.runs.stages import Stages
from tonecast.samples.garch import garch_returns
from tonecast.tasks.training_overlap import locate_training_texts

DAYS = sessions("XNYS", pd.Timestamp("2023-03-01"), pd.Timestamp("2023-03-20")).query("date >= '2023-03-01'")[:8]
FAST_OPTIONS = ["model=svm", "tasks.volume=null", "tasks.volatility=null", "tasks.var.max_lag=2"]


def build_series(fitted_on, tickers=("AAA", "BBB"), with_prices=True):
    """Return the daily series of two stories per ticker and day, with groups such as `AAA-3-0`, and the ledger."""
    news = pd.DataFrame(
        {"id": f"{ticker}-{day}-{index}", "entity": ticker, "time": close - pd.Timedelta(hours=1 + index)}
        for ticker in tickers
        for day, close in enumerate(DAYS["close"].dt.tz_convert("UTC"))
        for index in range(2)
    )
    news = news.assign(text=news["id"], group=news["id"], source="news", ticker=news["entity"].replace("AAA", "OLD"))
    prices = pd.concat(DAYS[["date"]].assign(entity=ticker, close=1.0, volume=1.0) for ticker in tickers)
    inputs = {"news": news, "sessions": DAYS} | ({"prices": prices} if with_prices else {})
    fitted_on = pd.DataFrame(fitted_on).reindex(columns=["group", "time", *({"entity"} & set(fitted_on))])
    run_view = view(news.assign(model="bert", split="predict", score=1.0), inputs)
    run_view = replace(run_view, fitted_on=fitted_on.assign(time=pd.to_datetime(fitted_on["time"], utc=True)))
    findings = experiment("model=svm").tasks["sentiment"].run(run_view, ledger := Ledger())
    return tables_of(findings)["sentiment_daily"], ledger


def list_days(table, query):
    return [f"{row.entity} {row.date.day}" for row in table.query(query).itertuples()]


@pytest.mark.parametrize(
    "fitted_on, counts",
    [
        ({"group": ["AAA-2-0"]}, [1, 1]),
        ({"group": ["other"], "entity": ["AAA"], "time": ["2023-03-03 15:00"]}, [2]),
        ({"group": ["other"], "entity": ["OLD"], "time": ["2023-03-03 15:00"]}, [2]),
        ({"group": ["other"], "time": ["2023-03-03 15:00"], "entity": ["$OLD"]}, [2]),
        ({"group": ["other"], "entity": ["CCC,AAA.US"], "time": ["2023-03-02 23:00"]}, [2]),
    ],
)
def test_training_text_excludes_its_ticker_and_period(fitted_on, counts):
    table, ledger = build_series(fitted_on)
    assert list_days(table, "n_news == 0") == list_days(table, "sentiment == 0") == ["AAA 3"]
    assert list_days(table, "excluded") == ["AAA 3", "AAA 6"]
    assert list(ledger.dropped["news"].values()) == counts


def test_dated_label_without_ticker_applies_only_to_a_single_ticker():
    fitted_on = {"group": ["other"], "time": ["2023-03-03 15:00"]}
    assert list_days(build_series(fitted_on, ["AAA"])[0], "excluded") == ["AAA 3", "AAA 6"]
    assert not build_series(fitted_on)[0]["excluded"].any()


def test_label_with_a_bare_date_excludes_the_periods_before_and_after_the_close():
    table, _ = build_series({"group": ["other"], "entity": ["AAA"], "time": ["2023-03-02 23:59:59-05:00"]})
    assert list_days(table, "n_news == 0") == ["AAA 2", "AAA 3"]


def test_label_without_ticker_applies_to_stories_at_its_exact_time():
    table, _ = build_series({"group": ["other"], "time": ["2023-03-03 20:00"]})
    assert list_days(table, "n_news == 0") == ["AAA 3", "BBB 3"]


@pytest.mark.parametrize("name", ["SH600519", "600519.SS", "17778"])
def test_labelled_ticker_may_have_a_third_spelling_or_a_permanent_identifier(name):
    time = pd.Timestamp("2023-03-03 15:00", tz="UTC")
    texts = pd.DataFrame({"entity": ["600519.SH", "B"], "ticker": ["600519", "B"], "permno": ["17778", "1"]})
    fitted_on = pd.DataFrame({"group": ["other"], "entity": name, "time": time})
    located = locate_training_texts(texts.assign(group="story", time=time), fitted_on)
    assert set(located["entity"]) == {"600519.SH"}


def test_series_without_prices_retains_training_texts():
    assert build_series({"group": ["AAA-2-0"]}, with_prices=False)[0]["n_news"].eq(2).all()


def run_var(rows, **options):
    task = replace(experiment("model=svm").tasks["var"], level=None, max_lag=1, **options)
    return tables_of(task.run(view(tables={"sentiment_daily": rows}), Ledger()))


def simulate_ticker(name, seed):
    rows = garch_returns(400, np.random.default_rng(seed), 0.0)
    return rows.assign(entity=name, date=pd.bdate_range("2020-01-01", periods=400), excluded=False)


def test_excluded_outcome_changes_no_test_or_forecast():
    rows = pd.concat([simulate_ticker("AAA", 0), simulate_ticker("BBB", 1)])
    rows["excluded"] = rows.index % 10 >= 8
    # The first of each two excluded periods is neither an observation nor, at one lag, a regressor.
    changed = rows.assign(**{"return": rows["return"].mask(rows.index % 10 == 8, rows["sentiment"].shift())})
    expected, actual = run_var(rows), run_var(changed)
    for name in ("granger", "forecasts", "coefficients", "impulse_responses", "lag_order", "next_forecast"):
        pd.testing.assert_frame_equal(actual[name], expected[name], rtol=1e-5)
    assert actual["verdict"]["periods"].tolist() == [320, 320]
    assert actual["panel"]["p_value"].min() > 0.05
    assert run_var(changed.drop(columns="excluded"))["panel"]["p_value"].max() < 1e-3
    assert not actual["forecasts"]["date"].isin(rows.query("excluded")["date"]).any()


@pytest.mark.parametrize("observed_count, forecast_count", [(100, 40), (79, 0)])
def test_first_window_needs_half_of_its_periods(observed_count, forecast_count):
    rows = simulate_ticker("AAA", 0)[:250]
    rows["excluded"] = rows.index < 250 - observed_count
    assert len(run_var(rows).get("forecasts", [])) == forecast_count


def test_impulse_responses_match_statsmodels_without_exclusions():
    rows = simulate_ticker("AAA", 0)
    expected = VAR(rows[["return", "sentiment"]]).fit(1).irf(10)
    actual = run_var(rows)["impulse_responses"]
    assert actual["value"].to_numpy() == pytest.approx(expected.orth_irfs.ravel())
    margins = (actual["high"] - actual["value"]).to_numpy()
    assert margins == pytest.approx(1.959964 * np.nan_to_num(expected.stderr(orth=True)).ravel())


def test_label_of_another_ticker_is_not_evidence():
    labelled, tested = simulate_ticker("AAA", 0), simulate_ticker("BBB", 1)
    tested["return"] += labelled["return"]
    tested["sentiment"] += 3 * np.sign(labelled["return"]).shift(-1, fill_value=0)
    assert run_var(pd.concat([labelled, tested]))["verdict"].set_index("entity")["forecasts"]["BBB"]
    verdict = run_var(pd.concat([labelled.assign(excluded=True), tested]))["verdict"]
    assert verdict[["entity", "forecasts"]].to_numpy().tolist() == [["BBB", False]]
    assert verdict["mse_ratio"].item() < 0.9
    assert verdict["clark_west_p_holm"].item() > 0.01


@pytest.fixture(scope="module")
def panel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("panel")
    news, prices = simulate_panel(np.random.default_rng(1), 2, 260)
    return news, {"news": write(directory / "news.csv", news), "prices": write(directory / "prices.csv", prices)}


def test_fully_labelled_news_gives_no_verdict_also_through_from_run(panel, tmp_path):
    news, files = panel
    labelled = write(tmp_path / "labelled.csv", news[["text", "label"]])
    first = tonecast.train("bvanet", FAST_OPTIONS, data={"labelled": labelled}, run_dir=tmp_path / "first")
    for name, options in {
        "same": {"data": files | {"labelled": labelled}},
        "reused": {"data": files, "from_run": first.path},
    }.items():
        run = tonecast.train("bvanet", FAST_OPTIONS, options, run_dir=tmp_path / name)
        assert "There is no verdict: too little data remains" in (run.path / "report.html").read_text("utf-8")
        assert not [key for key in run.metrics if key.startswith(("var/", "panel/", "backtest/"))]
        assert run.record["dropped"]["news"]["excluded as a training or validation text"] > 0.85 * len(news)


def test_labelled_sample_gives_verdict_with_latex_notes(panel, tmp_path):
    news, files = panel
    labelled = write(tmp_path / "labelled.csv", news.sample(frac=0.03, random_state=0))
    run = tonecast.train("bvanet", FAST_OPTIONS, data=files | {"labelled": labelled}, run_dir=tmp_path / "run")
    assert run.table("verdict")["periods"].between(200, 245).tolist() == [True, True]
    excluded = run.table("sentiment_daily").query("excluded")[["entity", "date"]]
    assert len(excluded) > 30
    assert run.table("forecasts").merge(excluded).empty
    for name in ("verdict", "backtest"):
        assert "The classifier was trained or validated on" in (run.path / f"tables/{name}.tex").read_text("utf-8")


def run_series_task(tmp_path, files, labelled):
    """Return the findings of the sentiment series, where a training text scores its label and other stories 0."""
    paths = files | {"labelled": write(tmp_path / "labelled.csv", labelled)}
    inputs = loaded_data("bvanet", "model=svm", *(f"data.{role}={path}" for role, path in paths.items()))[0].inputs
    training = inputs["labelled"].query("split != 'test'")
    scores = inputs["news"]["group"].map(training.set_index("group")["target"]).map({"positive": 1, "negative": -1})
    run_view = view(inputs["news"].assign(model="bert", split="predict", score=scores.fillna(0)), inputs)
    return experiment("model=svm").tasks["sentiment"].run(replace(run_view, fitted_on=training), Ledger())


def test_edited_copy_of_an_undated_training_text_is_excluded(panel, tmp_path):
    news, files = panel
    labelled = news.sample(40, random_state=0)[["text", "label"]]
    findings = run_series_task(tmp_path, files, labelled.assign(text=labelled["text"] + " - Newswire"))
    assert "trained or validated on 36 of" in findings.warnings[0]
    assert tables_of(findings)["sentiment_daily"]["excluded"].sum() > 50


@pytest.mark.parametrize("horizon", [1, 4])
def test_exclusion_covers_the_horizon_of_the_labels(panel, tmp_path, horizon):
    news, files = panel
    closes = pd.read_csv(files["prices"], parse_dates=["date"]).set_index(["ticker", "date"])["adj_close"]
    is_rise = closes.groupby("ticker").shift(-horizon) > closes
    news = news.assign(date=news["time"].dt.tz_localize(None).dt.normalize()).join(is_rise, on=["ticker", "date"])
    labelled = news.assign(label=np.where(news["adj_close"], "positive", "negative")).sample(300, random_state=0)
    findings = run_series_task(tmp_path, files, labelled[["text", "label"]])
    assert any("returns of the next 4 periods" in warning for warning in findings.warnings) == (horizon == 4)
    assert (tables_of(findings)["sentiment_daily"]["excluded"].mean() > 0.85) == (horizon == 4)


def run_index_tasks(tmp_path, labelled_letters):
    """Return the findings for 60 years of 30 letters, each one paragraph. A labelled one reveals the next change."""
    rng = np.random.default_rng(0)
    changes = pd.Series(rng.normal(size=62), range(1950, 2012))
    letters = pd.DataFrame({"firm": f"F{firm}", "year": year} for year in range(1950, 2010) for firm in range(30))
    letters["letter"] = [
        f"We discuss {''.join(rng.choice(list('abcdefgh'), 12))} in this letter." for _ in letters.index
    ]
    files = {"letters": letters, "series": pd.DataFrame({"year": changes.index, "gdp": changes.cumsum() - 100})}
    overrides = [f"data.{role}={write(tmp_path / f'{role}.csv', table)}" for role, table in files.items()]
    inputs = loaded_data("isc", "model=svm", *overrides)[0].inputs
    paragraphs = inputs["paragraphs"]
    is_labelled = paragraphs["entity"].isin([f"F{firm}" for firm in range(labelled_letters)])
    is_positive = np.where(is_labelled, changes[paragraphs["time"].dt.year + 2] > 0, rng.random(len(paragraphs)) < 0.5)
    predictions = paragraphs.assign(
        model="bert",
        fold="final",
        split="predict",
        prediction=np.where(is_positive, "positive", "other"),
        p_positive=is_positive * 1.0,
    )
    tasks = build_experiment(compose_experiment("isc", "model=svm", "tasks.classification=null")).tasks
    run_view = view(predictions, inputs)
    fitted_on = paragraphs.loc[is_labelled, ["group"]].assign(time=run_view.fitted_on["time"])
    return [
        analyse(tasks, replace(run_view, fitted_on=rows), Stages(Ledger()), pytest.fail)
        for rows in (fitted_on, fitted_on[:0])
    ]


def test_index_of_training_letters_gives_no_verdict(tmp_path):
    results, leaked_results = run_index_tasks(tmp_path, labelled_letters=20)
    assert leaked_results[-1].answer[0].startswith("Yes")
    assert results[-1].answer[0].startswith("There is no verdict")
    pd.testing.assert_frame_equal(tables_of(results[0])["index"], tables_of(leaked_results[0])["index"])


def test_tested_index_omits_a_few_training_letters(tmp_path):
    (index, series, var), _ = run_index_tasks(tmp_path, labelled_letters=1)
    letters = tables_of(index)["index_letters"]
    expected = letters.query("entity != 'F0'").groupby("period")["score"].mean()
    assert tables_of(series)["index_series"]["optimism"].tolist() == pytest.approx(expected.tolist())
    assert var.answer[0].startswith("No:")
    assert "without those letters" in " ".join(var.evidence[0].notes)
