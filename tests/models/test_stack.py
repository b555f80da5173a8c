import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import REAL_DATA, command, needs_real_data, write, write_pdf
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

import tonecast
from tonecast.contracts import FitContext
from tonecast.errors import InputError
from tonecast.features.stop_words import stop_words
from tonecast.features.terms import words
from tonecast.ledger import Ledger
from tonecast.runs.components import build_experiment
from tonecast.runs.config import compose_experiment
from tonecast.samples import letters

NO_ENCODER = "model.views=[counts,tfidf_pairs,stems]"
HEADS = ["counts", "counts_pairs", "frequency", "frequency_pairs", "tfidf", "tfidf_pairs", "stems", "encoder"]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("letters")
    return {
        role: write(folder / f"{role}.csv", rows)
        for role, rows in zip(("labelled", "letters"), letters.simulate(), strict=True)
    }


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("isc")
    done = command("train.py", "experiment=isc", "run_dir=run", cwd=folder, cold=True)
    assert done.returncode == 0, done.stderr
    return tonecast.load(folder / "run")


def fitted(tmp_path, name, *overrides, change=lambda fold: fold):
    experiment = build_experiment(compose_experiment(name, *overrides))
    experiment.data.load(Ledger())
    stack, fold = experiment.models["stack"], change(experiment.data.folds()[0])
    return (
        stack,
        fold,
        stack.fit(experiment.data, fold, FitContext("stack", 0, Ledger(), tmp_path, tmp_path, lambda *_: None)),
    )


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_heads_agree_with_scikit_learn(tmp_path, penalty):
    stack, fold, predictor = fitted(
        tmp_path, "isc_paper", f"model.penalties=[{penalty}]", "model.lowest_cost=3", "model.highest_cost=30"
    )
    _, train, val = stack.designs(fold, 0)
    chances = np.column_stack([own["p_positive"] for own in predictor.predict_heads(fold.val).values()])
    for name, design, rows in [
        *((name, own.toarray(), fold.train) for name, own in train.items()),
        ("meta", chances, fold.val),
    ]:
        cost, positive, ours = (
            predictor.heads[name].cost,
            (rows["target"] == "positive").to_numpy(),
            predictor.weights[name],
        )
        solver = {"solver": "newton-cd", "l1_ratio": 1} if penalty == "l1" else {"solver": "newton-cholesky"}
        peer = LogisticRegression(alpha=1 / cost, tol=1e-8, max_iter=2000, **solver).fit(design, positive)
        assert 1 / (1 + np.exp(-design @ ours[:-1] - ours[-1])) == pytest.approx(
            peer.predict_proba(design)[:, 1], abs=2e-3
        )
        # Under L1, terms that always stand together may share their weight in any way.
        if penalty == "l2":
            assert ours == pytest.approx(np.append(peer.coef_, peer.intercept_), abs=1e-4)
        else:
            assert np.abs(ours[:-1]).sum() == pytest.approx(np.abs(peer.coef_).sum(), rel=0.01)
    assert val.keys() == train.keys() == set(HEADS[:6])


def test_tfidf_is_scikit_learns_on_the_training_rows(tmp_path):
    stack, fold, _ = fitted(tmp_path, "isc_paper")
    stop = frozenset(stop_words("en", False))
    peer = TfidfVectorizer(tokenizer=lambda text: words(text, stop), token_pattern=None, ngram_range=(1, 2))
    ours = stack.designs(fold, 0)[2]["tfidf_pairs"]
    assert ours.toarray() == pytest.approx(peer.fit(fold.train["text"]).transform(fold.val["text"]).toarray())


def test_words():
    assert words("¡No creció el 3,5% en 2020!", frozenset(stop_words("es", True))) == ["no", "crecio"]
    assert words("¡No creció el 3,5% en 2020!", frozenset(stop_words("es", False))) == ["crecio"]
    assert words("We didn’t do better", frozenset(stop_words("en", True))) == ["not", "better"]
    assert words("公司的GDP不增长。", frozenset(stop_words("zh", True))) == ["公", "司", "gdp", "不", "增", "长"]


def test_test_rows_change_nothing_that_is_fitted(tmp_path):
    def spoilt(fold):
        return replace(fold, test=fold.test.assign(text="aardvark profit profit " + fold.test["text"], target="other"))

    _, fold, predictor = fitted(tmp_path, "isc", NO_ENCODER, "model.terms=40")
    _, _, other = fitted(tmp_path, "isc", NO_ENCODER, "model.terms=40", change=spoilt)
    assert len(predictor.views.vocabularies["words"]) == 40
    assert predictor.heads == other.heads
    pd.testing.assert_frame_equal(predictor.predict(fold.test, Ledger()), other.predict(fold.test, Ledger()))


def test_only_the_published_refit_is_sure_of_labels_that_are_noise(tmp_path):
    random = np.random.default_rng(0)
    vocabulary = ["".join(random.choice(list("bcdfgklmnprs"), 5)) for _ in range(900)]
    texts = [" ".join(random.choice(vocabulary, 30)) + "." for _ in range(400)]
    noise = write(tmp_path / "noise.csv", {"text": texts[:300], "label": random.integers(2, size=300)})
    spreads = {}
    for name in ("isc", "isc_paper"):
        run = tonecast.train(name, NO_ENCODER, data={"labelled": noise}, run_dir=tmp_path / name)
        spreads[name] = run.predict(texts[300:])["p_positive"].std()
        assert name == "isc_paper" or run.metrics["test/stack/auc"] == pytest.approx(0.5, abs=0.1)
    assert spreads["isc"] < 0.1 < spreads["isc_paper"]


def test_the_sample_gives_the_planted_index_and_every_head_is_judged(run):
    market = run.table("index").query("group == 'market'").set_index("period")
    assert market["score"].to_dict() == pytest.approx(letters.PLANTED, abs=0.13)
    test = run.predictions.query("split == 'test'")
    assert set(test["model"]) == {"stack", "majority", *(f"stack_{head}" for head in HEADS)}
    assert test.groupby(["model", "id"]).size().eq(1).all()
    assert test["fold"].nunique() == 5
    assert run.metrics["test/stack/auc"] > 0.9
    assert len(run.fitted_on) == test["id"].nunique()
    assert "confidence" in run.table("terms").query("head == 'tfidf' and toward == 'optimistic'")["terms"].item()


def test_the_report(run, open_page):
    page = open_page(run.path / "report.html")
    assert page.locator("#answer .verdict").first.inner_text().startswith("The index for 2021 is 0.")
    assert page.locator("figure svg").count() == 3


def test_a_moved_model_scores_as_the_run_did(run, tmp_path):
    paragraphs = run.table("paragraphs")
    model = tonecast.load(shutil.copytree(run.path / "model", tmp_path / "model"))
    scored = model.predict([*paragraphs["text"], ""])
    assert scored["p_positive"][:-1].to_numpy() == pytest.approx(paragraphs["probability"].to_numpy(), abs=0.02)
    assert scored["prediction"].isna().tolist() == [False] * len(paragraphs) + [True]
    assert not [path for path in (tmp_path / "model").rglob("*") if path.suffix in (".pkl", ".pt", ".bin")]


def test_another_language_is_read_by_the_encoder_or_refused(run, files, tmp_path):
    texts = ["Fue nuestro mejor año y miramos adelante con confianza.", "Fue un año duro y el panorama es sombrío."]
    assert run.predict(texts)["prediction"].tolist() == ["positive", "other"]
    spanish = write(tmp_path / "cartas.csv", {"empresa": ["A", "B"], "carta": texts})
    with pytest.raises(InputError, match="cannot read the letters"):
        tonecast.train("isc_paper", data=files | {"letters": spanish}, run_dir=tmp_path / "run")
    paper = tonecast.train("isc_paper", data=files, run_dir=tmp_path / "paper")
    with pytest.raises(InputError, match="knows few of the letters' words"):
        tonecast.train("isc_paper", from_run=paper.path, data={"letters": spanish}, run_dir=tmp_path / "again")


def test_predict_scores_a_documents_paragraphs(run, tmp_path):
    write_pdf(
        tmp_path / "a.pdf",
        [["Dear Shareholders:", "", "It was our best year so far, and we look", "ahead with confidence."]],
    )
    done = command("predict.py", f"run={run.path}", "input=a.pdf", "output=a.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert pd.read_csv(tmp_path / "a.csv")[["file", "prediction"]].values.tolist() == [["a.pdf", "positive"]]


def test_chinese(tmp_path):
    random = np.random.default_rng(0)
    subjects, tones = (
        ["公司", "集团", "海外业务", "零售板块", "主营业务", "新产品线"],
        {"正面": "增长", "负面": "没有增长"},
    )
    rows = [
        (f"{subject}的{item}在{place}{verb}。", label)
        for subject in subjects
        for item in ("收入", "利润", "订单")
        for place in ("国内市场", "下半年")
        for label, verb in tones.items()
    ]
    labelled = write(tmp_path / "a.csv", pd.DataFrame(random.permutation(rows), columns=["文本", "标签"]), "gb18030")
    letter = write(tmp_path / "茅台_2020年.txt", "致股东\n\n" + "\n".join(text for text, _ in [*rows[:6:2], rows[1]]))
    run = tonecast.train(
        "isc", NO_ENCODER, data={"labelled": labelled, "letters": letter, "language": "zh"}, run_dir=tmp_path / "run"
    )
    assert run.table("index_letters").iloc[0, :4].tolist() == ["茅台", 2020, 0.75, 4]


@pytest.mark.parametrize("model", ["bert", "svm"])
def test_any_classifier_can_stand_in(files, small_encoder, tmp_path, model):
    own = [f"model.encoder={small_encoder}", "model.learning_rate=5e-4", "trainer.max_epochs=2"] * (model == "bert")
    run = tonecast.train("isc", f"model={model}", own, data=files | {"outer_folds": 1}, run_dir=tmp_path)
    assert run.metrics[f"test/{model}/auc"] > 0.85
    assert run.table("index").query("group == 'market'").set_index("period")["score"].idxmin() == 2020


def test_a_reused_stack_scores_new_letters_and_is_not_judged_on_what_it_learnt(run, files, tmp_path):
    again = tonecast.train("isc", from_run=run.path, data=files, run_dir=tmp_path)
    assert again.table("index")["score"].tolist() == pytest.approx(run.table("index")["score"].tolist(), abs=0.05)
    assert set(again.predictions["split"]) == {"predict"}


def test_a_users_test_file_is_never_learnt(files, tmp_path):
    rows = pd.read_csv(files["labelled"]).drop_duplicates("text")
    own = {"labelled": write(tmp_path / "a.csv", rows[:300]), "test": write(tmp_path / "b.csv", rows[300:])}
    run = tonecast.train("isc", NO_ENCODER, data=own, run_dir=tmp_path / "run")
    assert len(run.fitted_on) == 300
    assert run.predictions.query("model == 'stack'")["id"].str.startswith("test/").all()


def test_a_sweep_chooses_on_rows_that_no_fold_or_seed_tests(files, tmp_path):
    runs = [
        tonecast.train(
            "isc", NO_ENCODER, trial=True, seed=seed, data=files | {"val_share": 0.2}, run_dir=tmp_path / str(seed)
        )
        for seed in (0, 1)
    ]
    splits = pd.concat(run.predictions for run in runs).groupby("id")["split"]
    assert splits.nunique().eq(1).all()
    assert (splits.first() == "val").mean() == pytest.approx(0.2, abs=0.02)
    with pytest.raises(InputError, match=r"data\.val_share=0\.2"):
        tonecast.train("isc", NO_ENCODER, trial=True, run_dir=tmp_path / "none")


@needs_real_data
def test_the_published_stack_on_the_authors_data(tmp_path):
    run = tonecast.train("isc_paper", data="ipsa", data_root=REAL_DATA, run_dir=tmp_path)
    assert run.metrics["test/stack/auc"] == pytest.approx(0.901, abs=0.06)
    assert run.table("index_letters")["entity"].nunique() == 29
    assert any("SQM-B" in note for note in run.record["notes"])
