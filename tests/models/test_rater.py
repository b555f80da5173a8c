import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import command, loaded_data, write
from sklearn.metrics import average_precision_score

import tonecast
from tonecast.errors import InputError
from tonecast.samples import ratings as sample

QUICK = ["model.learners=[svm,logit]", "model.inputs.encoder=null", "model.topics=[2,5]"]


@pytest.fixture(scope="module")
def tables():
    return dict(zip(("ratings", "documents"), sample.ratings(), strict=True))


def files_of(folder, tables):
    return {role: write(folder / f"{role}.csv", rows) for role, rows in tables.items()}


@pytest.fixture(scope="module")
def run(tmp_path_factory, small_encoder):
    folder = tmp_path_factory.mktemp("ratings")
    done = command(
        "train.py",
        "experiment=ratings",
        f"model.encoder={small_encoder}",
        "data.outer_folds=3",
        "model.near=[covenant]",
        "run_dir=run",
        cwd=folder,
        cold=True,
    )
    assert done.returncode == 0, done.stderr
    return tonecast.load(folder / "run")


def test_the_sample_shows_what_the_text_adds(run, open_page):
    on_ratios = [own for name, own in run.metrics.items() if name.endswith("_ratios/auc")]
    assert len(on_ratios) == 4
    assert run.metrics["gain/text/gain"] == pytest.approx(run.metrics["test/stack/auc"] - max(on_ratios))
    assert run.metrics["gain/text/gain"] > 0.05
    assert run.predictions.groupby("entity")["fold"].nunique().eq(1).all()
    top = run.table("topics").iloc[0]
    assert set(top["terms" if top["goes_with"] == "worse" else "opposite_terms"].split(", ")) <= set(
        sample.TOPICS["strain"].split()
    )
    assert open_page(run.path / "report.html").locator("#answer .verdict").first.inner_text().startswith("Yes")


def test_predict_from_ratios_documents_or_both(run, tables, tmp_path):
    ratios, texts = tables["ratings"].drop(columns="rating")[2:9:3], tables["documents"][3:12]
    moved = shutil.copytree(run.path / "model", tmp_path / "model")
    write(tmp_path / "a.csv", ratios), write(tmp_path / "b.csv", texts)
    done = command("predict.py", f"run={moved}", "input=[a.csv,b.csv]", "output=out.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    out = pd.read_csv(tmp_path / "out.csv")
    assert out[["entity", "rated_by"]].values.tolist() == [
        ["SIM000", "ratios"],
        ["SIM001", "all"],
        ["SIM002", "all"],
        ["SIM003", "text"],
    ]
    same_row = run.predict(ratios[1:].assign(text=texts["text"][2:6:3].array))
    assert same_row["p_speculative"].tolist() == pytest.approx(out["p_speculative"][1:3].tolist(), abs=1e-3)
    with pytest.raises(InputError, match="current ratio"):
        run.predict(ratios.drop(columns="current ratio"))


def test_neither_a_column_nor_a_sentence_gives_the_grade_away(tables, tmp_path):
    random, ratings = np.random.default_rng(1), tables["ratings"]
    notch = ratings["rating"].map(sample.SCALE.split().index)
    ratings = ratings[["ticker", "date", "rating"]].assign(
        **{
            "Binary Rating": notch < 10,
            "flag": (notch < 7) * 1,
            "spread": notch + random.random(450),
            "operating margin": random.random(450),
        }
    )
    # Firms keep one style of their own, which only a split that shares firms could use.
    styles = dict(zip(ratings["ticker"].unique(), random.permutation(tables["documents"]["text"][::3]), strict=True))
    texts = tables["documents"].assign(
        text=ratings["ticker"].map(styles).str.split(" Our debt").str[0]
        + " We are rated "
        + ratings["rating"]
        + " by Fitch."
    )
    run = tonecast.train(
        "ratings", QUICK, data=files_of(tmp_path, {"ratings": ratings, "documents": texts}), run_dir=tmp_path / "run"
    )
    assert "The ratios are: operating margin." in run.record["notes"]
    assert run.metrics["test/stack/auc"] < 0.6
    assert "No: there is" in (run.path / "report.html").read_text()


def test_each_rating_gets_the_latest_document_before_it(tmp_path):
    ratings = {
        "Ticker": ["A", "A", "A", "B"],
        "CIK": [7, 7, 7, 7],
        "Rating": "Baa1",
        "Rating Date": ["1/13/2020", "3/1/2020", "1/1/2023", "3/2/2020"],
    }
    documents = {"cik": "0000000007", "filed": ["2019-03-01", "2020-03-01", "2020-06-01"], "text": "Some words."}
    rows = loaded_data("ratings", *QUICK, {"data": files_of(tmp_path, {"ratings": ratings, "documents": documents})})[
        0
    ].inputs["rows"]
    assert rows["document"].tolist() == [0, 0, 1, -1]
    assert rows["group"].nunique() == 1


def test_only_new_leaves_out_what_the_last_report_said(tmp_path):
    documents = {
        "firm": "A",
        "date": ["2020-01-01", "2019-01-01"],
        "text": ["We sell boats. We lost money.", "We sell boats."],
    }
    files = files_of(
        tmp_path, {"ratings": {"firm": ["A"], "date": "2020-05-01", "rating": "B"}, "documents": documents}
    )
    counted = (
        loaded_data("ratings", *QUICK, {"data": files | {"only_new": True}})[0].inputs["rows"]["corpus"][0].counted
    )
    assert counted.terms[counted.counts[[0]].indices].tolist() == ["lost", "money"]


def test_changing_the_future_changes_no_earlier_rating(tables, tmp_path):
    ratings, texts = tables["ratings"], tables["documents"]
    later = ratings["date"] > "2020"
    changed = {
        "ratings": ratings.assign(rating=ratings["rating"].mask(later, "AAA")),
        "documents": texts.assign(text=texts["text"].mask(later, "Aardvark boats covenant.")),
    }
    one, other = (
        tonecast.train("ratings", QUICK, data=files_of(tmp_path, own) | {"scheme": "time"}, run_dir=tmp_path / name)
        .predictions.query("model == 'stack'")
        .set_index("id")
        for name, own in (("same", tables), ("changed", changed))
    )
    gap = (one["p_speculative"] - other["p_speculative"]).abs()
    assert gap[one["time"] < "2020"].max() < 1e-6 < gap[one["time"] > "2020"].median()


def test_letter_grades(tmp_path):
    run = tonecast.train("ratings", QUICK, "data.target=letter", run_dir=tmp_path)
    assert run.metrics["test/stack/grade_error"] < 0.8 * run.metrics["test/majority/grade_error"]
    assert run.predictions.filter(like="p_").sum(axis=1).tolist() == pytest.approx([1] * len(run.predictions))


def test_the_papers_table_and_its_saved_model(tables, tmp_path):
    run = tonecast.train("ratings_paper", "data.outer_folds=2", "model.topics=5", run_dir=tmp_path)
    cells = run.table("learners").set_index("learner")
    assert cells.shape == (7, 3)
    assert (cells > 0.6).all().all()
    assert run.metrics["test/table/auc"] == pytest.approx(cells.loc["forest", "both"])
    assert set(run.predict(tables["ratings"][:9])["rated_by"]) == {"forest_ratios"}


def test_bank_failure(tmp_path):
    failed, reports = sample.failures()
    files = files_of(tmp_path, {"failures": failed, "documents": reports})
    run = tonecast.train("bank_failure", "model.topics=5", data=files | {"outer_folds": 2}, run_dir=tmp_path / "run")
    own = run.predictions.query("model == 'network'")
    days = (own["entity"].map(failed.set_index("ticker")["date"]) - own["time"].dt.tz_localize(None)).dt.days
    assert days.min() > 0
    assert (own["target"] == "failed").tolist() == (days <= 365).tolist()
    assert run.metrics["test/network/average_precision"] == pytest.approx(
        average_precision_score(days <= 365, own["p_failed"])
    )
    assert run.metrics["test/majority/recall_at_alarm"] == pytest.approx(0.05, abs=0.02)
    assert run.metrics["gain/8-Ks over 10-Ks/p_value"] < 0.01
    assert run.predict(write(tmp_path / "new.csv", reports[:3]))["rated_by"].tolist() == ["mlp_lda_8k"]


def test_a_year_alone_never_brings_a_later_document(tmp_path):
    def matched(rated, written):
        own = {
            "ratings": {"firm": ["A"], "rating": "B"} | rated,
            "documents": {"firm": ["A"], "text": "Boats."} | written,
        }
        return loaded_data("ratings", *QUICK, {"data": files_of(tmp_path, own)})[0].inputs["rows"]["document"].item()

    assert matched({"year": 2021}, {"fyear": 2019}) == 0
    for dates in (({"year": 2020}, {"date": "2020-02-15"}), ({"date": "2020-01-15"}, {"fyear": 2019})):
        with pytest.raises(InputError, match="No rating has a document"):
            matched(*dates)


def test_a_text_on_the_row_of_one_kind_and_a_cik_of_zero(tables, tmp_path):
    rows = tables["ratings"][["ticker", "date", "rating"]].assign(text=tables["documents"]["text"], form="10K", cik=0)
    data = {"ratings": write(tmp_path / "a.csv", rows), "kinds": ["10k"], "outer_folds": 2}
    run = tonecast.train("ratings", QUICK, data=data, run_dir=tmp_path / "run")
    assert run.metrics["test/stack/auc"] > 0.7
    assert run.predictions.query("model == 'stack'")["id"].nunique() == 450
    assert run.predict(pd.DataFrame({"text": ["covenant waiver", "zzzz"]}))["prediction"].isna().tolist() == [
        False,
        True,
    ]


def test_failures_that_match_no_filer_are_refused(tmp_path):
    own = {
        "failures": {"firm": ["First Bank"], "date": "2010-06-01"},
        "documents": {"firm": ["First Bancorp"], "date": "2009-02-01", "form": "8-K", "text": "Loans."},
    }
    with pytest.raises(InputError, match="1 of the 1 failed firms have no document"):
        loaded_data("bank_failure", {"data": files_of(tmp_path, own)})


def test_a_ratio_over_zero_is_missing(tmp_path):
    ratings = {"firm": list("ABC"), "rating": "B", "cover": ["#DIV/0!", "inf", 2.5]}
    rows = loaded_data("ratings", *QUICK, {"data": files_of(tmp_path, {"ratings": ratings})})[0].inputs["rows"]
    assert rows["ratio:cover"].fillna(-1).tolist() == [-1, -1, 2.5]
