import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, command, loaded_data, needs_real_data, write
from sklearn.metrics import roc_auc_score

import tonecast
from tonecast.errors import InputError
from tonecast.runs.config import compose_experiment
from tonecast.samples import filings as sample


def alone(name, *kept):
    """Overrides that leave only these baselines, and no task but the first."""
    others = compose_experiment(name)["baselines"].keys() - set(kept)
    return [*(f"~baselines.{own}" for own in others), "~tasks.hedge", "~tasks.importance", "tasks.direction.draws=200"]


@pytest.fixture(scope="module")
def panel():
    return sample.simulate()[0]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("earnings")
    done = command("train.py", "experiment=earnings", "run_dir=run", cwd=folder, cold=True)
    assert done.returncode == 0, done.stderr
    return tonecast.load(folder / "run")


def test_the_sample_gives_up_its_planted_item(run):
    importance = run.table("importance").query("model == 'boosting' and statement != 'EPS history'")
    assert importance["predictor"].iloc[0] == sample.PLANTED
    assert importance["after_clustering"].iloc[0] > 0.01
    curve = run.table("dependence").query("predictor == @sample.PLANTED")["p_up"]
    assert curve.iloc[-1] - curve.iloc[0] > 0.1
    assert run.metrics["test/boosting/mean_auc"] > run.metrics["test/drift/mean_auc"] + 0.03 > 0.6
    assert run.metrics["hedge/boosting/0.5/p_value"] < 0.05
    assert run.metrics["test/change/r2"] > 0.1


def test_every_model_is_judged_on_the_same_rows_by_its_own_label(run):
    test, filings = run.predictions.query("split == 'test'"), run.table("filings").set_index("id")
    assert test.groupby("id")["model"].nunique().eq(13).all()
    own = test.query("model == 'unadjusted'")
    assert (own["target"] == "up").tolist() == (filings["next_change"][own["id"]] > 0).tolist()
    own = test.query("model == 'boosting'")
    assert (own["target"] == "up").tolist() == filings.eval("next_change > drift")[own["id"]].tolist()
    yearly = [roc_auc_score(part["target"] == "up", part["p_up"]) for _, part in own.groupby(own["time"].dt.year)]
    assert run.metrics["test/boosting/mean_auc"] == pytest.approx(np.mean(yearly))
    assert not own["hindsight"].any()


def test_the_report(run, open_page):
    page = open_page(run.path / "report.html")
    assert page.locator("#answer .verdict").first.inner_text().startswith("Yes: the filings call")
    assert "The drift alone gets" in page.locator("#answer").inner_text()
    assert page.locator("figure svg").count() == 5


def test_predict_gives_what_the_run_recorded(run, panel, tmp_path):
    moved = shutil.copytree(run.path / "model", tmp_path / "model")
    write(tmp_path / "new.csv", panel[:80].iloc[::-1, ::-1])
    done = command("predict.py", f"run={moved}", "input=new.csv", "output=out.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    out, recorded = (
        pd.read_csv(tmp_path / "out.csv", index_col="id"),
        run.predictions.query("split == 'predict'").set_index("id"),
    )
    latest = out[~out["hindsight"]]
    assert set(latest["year"]) == {sample.YEARS[-1]}
    assert latest["p_up"].tolist() == pytest.approx(recorded["p_up"][latest.index].tolist(), abs=1e-6)
    assert run.predict(panel[:80])["p_up"].tolist() == pytest.approx(out["p_up"].tolist(), abs=1e-6)
    with pytest.raises(InputError, match="lack items that the model uses, such as Order Backlog"):
        run.predict(panel[:80].rename(columns={sample.PLANTED: "Backlog"}))
    with pytest.raises(InputError, match="lack items"):
        run.predict(pd.DataFrame({"tic": ["A"], "fyear": 2020, "at": 5, "epspx": 1}))


@pytest.fixture(scope="module")
def staggered(panel):
    """A third of the firms end their year in June."""
    june = panel["ticker"].str[3:].astype(int) % 3 == 0
    return panel.assign(
        **{
            name: pd.to_datetime(panel[name]).mask(june, lambda own: own - pd.DateOffset(months=6))
            for name in ("period_end", "filed")
        }
    )


def test_changing_the_future_changes_no_earlier_forecast(staggered, tmp_path):
    cut, numbers = "2018-06-01", staggered.select_dtypes("float").columns
    changed = staggered.assign(Novel=np.nan)
    later = changed["filed"] > cut
    changed.loc[later, [*numbers, "Novel"]] = changed.loc[later, [*numbers, "Cash"]].to_numpy() * np.random.default_rng(
        0
    ).uniform(0.5, 2, (later.sum(), len(numbers) + 1))
    options = [*alone("earnings", "op_logit", "clustered", "level"), "model.trees=[20,40]", "data.test_from=2017"]
    one, other = (
        tonecast.train(
            "earnings", options, data={"filings": write(tmp_path / "a.csv", own)}, run_dir=tmp_path / name
        ).predictions.query("split == 'test'")
        for name, own in (("same", staggered), ("changed", changed))
    )
    both = one.merge(other, on=["model", "id", "time"])
    gap = (both["p_up_x"] - both["p_up_y"]).fillna(both["change_x"] - both["change_y"]).abs()
    earlier = both["time"] < cut
    assert both["fold_x"][earlier].nunique() == 2
    assert gap[earlier].max() < 1e-9 < gap[~earlier].median()


def test_the_papers_folds_and_the_look_ahead_that_it_owns_to(staggered, tmp_path):
    earlier = staggered.assign(
        ticker=staggered["ticker"] + "X",
        **{name: staggered[name] - pd.DateOffset(years=3) for name in ("period_end", "filed")},
    )
    data = {"filings": write(tmp_path / "a.csv", pd.concat([earlier, staggered])), "test_from": 2017}
    fold = loaded_data("earnings_paper", {"data": data})[0].folds()[0]
    assert [sorted(set(rows["year"])) for rows in (fold.train, fold.val, fold.test)] == [[2014, 2015], [2016], [2017]]
    run = tonecast.train(
        "earnings_paper", alone("earnings_paper", "drift"), "model.trees=[20,40]", data=data, run_dir=tmp_path / "run"
    )
    assert "Look-ahead: 200 of the 600 forecasts" in (run.path / "report.html").read_text()


def test_own_eps_and_analysts(panel, tmp_path):
    own = panel[["ticker"]].assign(year=panel["period_end"].str[:4].astype(int), eps=panel["Cash"] / panel["Shares"])
    # Analysts know the answer, but for half the firms they say so too late.
    made = own["year"].astype("str") + np.where(own["ticker"] < "SIM150", "-03-01", "-04-01")
    forecasts = own.rename(columns={"eps": "forecast"}).assign(date=made)
    data = {
        name: write(tmp_path / f"{name}.csv", rows)
        for name, rows in {"filings": panel, "eps": own, "forecasts": forecasts}.items()
    }
    run = tonecast.train(
        "earnings", alone("earnings", "analysts"), "model.trees=30", data=data, run_dir=tmp_path / "run"
    )
    assert run.table("filings")["eps"].tolist() == pytest.approx(own["eps"].tolist())
    analysts = run.table("comparison").set_index("against").loc["analysts"]
    assert (analysts["rows"], analysts["their_auc"], analysts["p_value"]) == (450, 1, 1)


def test_with_no_signal_the_verdict_is_no(panel, tmp_path):
    random = np.random.default_rng(0)
    walk = panel.assign(eps=pd.Series(random.normal(size=len(panel))).groupby(panel["ticker"]).cumsum())
    run = tonecast.train(
        "earnings",
        alone("earnings", "drift", "unadjusted"),
        "model.trees=60",
        data={"filings": write(tmp_path / "a.csv", walk), "drift": False},
        run_dir=tmp_path / "run",
    )
    assert run.metrics["test/boosting/auc"] == pytest.approx(0.5, abs=0.04)
    assert run.record["skipped"].keys() == {"unadjusted"}
    assert "No evidence" in (run.path / "report.html").read_text()


def test_too_few_filings(panel, tmp_path):
    with pytest.raises(InputError, match=r"No year can be tested.*2016: 2"):
        tonecast.train("earnings", data={"filings": write(tmp_path / "a.csv", panel[:16])}, run_dir=tmp_path / "run")


@pytest.mark.parametrize("option", ["data.test_from=2019", "data.test_to=2001"])
def test_test_years_outside_the_filings_are_named(option):
    with pytest.raises(InputError, match=r"data\.test_from and data\.test_to leave no year .* 2018: "):
        loaded_data("earnings", option)[0].folds()


@needs_real_data
def test_simfin(tmp_path):
    options = [*alone("earnings", "drift"), "data=simfin", "data.test_from=2019"]
    run = tonecast.train("earnings", options, data_root=REAL_DATA, run_dir=tmp_path)
    assert run.metrics["test/boosting/mean_auc"] > 0.735
    assert run.metrics["test/drift/mean_auc"] == pytest.approx(0.707, abs=0.005)
    assert all(own in (run.path / "report.html").read_text() for own in ("Restated data", "filings of 2019, boosting"))


def test_forecasts_of_quarters_and_those_adjusted_for_a_later_split(tmp_path):
    filings = {"tic": "A", "fyear": [2014, 2015], "at": 9, "epspx": [8, 2.5], "ajex": [4, 1]}
    forecasts = {"ticker": "A", "year": 2015, "FISCALP": ["ANN", "QTR"], "meanest": [2.5, 0.6]}
    data = {"filings": write(tmp_path / "a.csv", filings), "forecasts": write(tmp_path / "b.csv", forecasts)}
    assert loaded_data("earnings", {"data": data})[0].inputs["filings"]["forecast"][0] == 10


def test_a_sweep_chooses_on_labels_from_before_every_test():
    first, *tested, _ = loaded_data("earnings", "data.val_year=true")[0].folds()
    assert first.train["label_time"].max() < first.val["time"].min()
    assert first.val["label_time"].max() < min(fold.test["time"].min() for fold in tested)
