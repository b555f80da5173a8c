"""The ratings part of benchmark.py: Hajek et al.'s table, and a corpus of many long reports."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import tonecast
from tonecast.ledger import Ledger
from tonecast.runs.components import build_experiment
from tonecast.runs.config import compose_experiment

TOPICS, REPORT_LENGTH, REPORTS_A_FIRM = 100, 300_000, 10


def table_of_21(root: Path) -> dict[str, float]:
    """Tonecast's time is a whole run's, from the files. The peer is timed on one learner and fold, and scaled."""
    from sklearn.compose import make_column_transformer
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_validate
    from sklearn.pipeline import make_pipeline

    options = {"data": "us_ratings", "data_root": root, "model.topics": TOPICS}
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        tonecast.train("ratings_paper", options, run_dir=scratch)
        ours = time.perf_counter() - start

    data = build_experiment(compose_experiment("ratings_paper", options)).data
    data.load(Ledger())
    rows, fold = data.inputs["rows"], data.folds()[0]
    lines = rows["corpus"].iloc[0].reports["id"].str.rpartition(":")[2].astype(int).to_numpy()
    texts = pd.read_parquet(root / "ratings/documents.parquet")["text"].to_numpy()[lines[rows["document"]] - 1]
    topics = make_pipeline(TfidfVectorizer(max_features=20_000, sublinear_tf=True), TruncatedSVD(TOPICS))
    peer = make_pipeline(make_column_transformer((topics, "text")), LogisticRegression())
    start = time.perf_counter()
    # A fold for each core. The cells on ratios alone are counted as taking no time.
    cv = [(fold.train.index, fold.test.index)] * 2
    cross_validate(peer, pd.DataFrame({"text": texts}), rows["bad"], scoring="roc_auc", cv=cv, n_jobs=2)
    theirs = (time.perf_counter() - start) * 14 * 5 / len(cv)
    return {"Tonecast, seconds": ours, "Pipelines, seconds (scaled)": theirs, "Tonecast's lead": theirs / ours}


def write_reports(root: Path, work: Path, count: int) -> dict[str, Path]:
    """Stretches of the real 10-K texts, with random grades."""
    real = pd.read_parquet(root / "ratings/documents.parquet").query("kind != 'earnings call'")
    text, random = " ".join(real["text"]), np.random.default_rng(0)
    years, firms = range(2010, 2010 + REPORTS_A_FIRM), count // REPORTS_A_FIRM
    paths = {"documents": work / "reports.parquet", "ratings": work / "ratings.csv"}
    schema = pa.schema(dict.fromkeys(["ticker", "date", "text"], pa.string()))
    with pq.ParquetWriter(paths["documents"], schema) as writer:
        for firm in range(firms):
            texts = [
                text[start : start + REPORT_LENGTH]
                for start in random.integers(len(text) - REPORT_LENGTH, size=len(years))
            ]
            writer.write_table(
                pa.table([[f"F{firm}"] * len(years), [f"{year}-03-01" for year in years], texts], schema)
            )
    rated = [
        (f"F{firm}", f"{year}-06-01", random.choice(["A", "B"]), random.random())
        for firm in range(firms)
        for year in years
    ]
    pd.DataFrame(rated, columns=["ticker", "date", "rating", "leverage"]).to_csv(paths["ratings"], index=False)
    return paths


def many_reports(paths: dict[str, Path]) -> dict[str, float]:
    """A whole run with LSA and a ridge, on two folds and then on every report."""
    options = ["model.learners=[logit]", "model.inputs.encoder=null", f"model.topics={TOPICS}"]
    with tempfile.TemporaryDirectory() as scratch:
        run = tonecast.train("ratings", options, data=paths | {"outer_folds": 2}, run_dir=scratch)
        seconds = run.record["seconds"]
        return {"reports": len(run.fitted_on), "seconds to read": seconds["data"], "seconds": sum(seconds.values())}
