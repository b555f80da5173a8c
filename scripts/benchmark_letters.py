"""The letters part of benchmark.py: the stack's published grid, and the keyword index."""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import tonecast
from tonecast.ledger import Ledger
from tonecast.readers.catalogue import fetch
from tonecast.runs.components import build_experiment
from tonecast.runs.config import compose_experiment

ARTICLES_AT_ONCE = 50_000


def published_grid(root: Path) -> dict[str, float]:
    """Six views, L1 and L2, 20 strengths and 5 folds, on the same matrices and folds. The better of two passes."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, PredefinedSplit

    from tonecast.stats.splits import stratified_folds

    experiment = build_experiment(compose_experiment("isc_paper", {"data": "percepciones", "data_root": root}))
    experiment.data.load(Ledger())
    stack: Any = experiment.models["stack"]
    fold = experiment.data.folds()[0]
    designs, positive = stack.designs(fold, 0)[1], (fold.train["target"] == "positive").to_numpy()
    folds = stratified_folds(fold.train["group"], fold.train["target"], 5, 0).to_numpy()
    grid = {"alpha": 1 / np.array(stack.grid.costs), "l1_ratio": [1, 0]}
    # liblinear is deprecated, but the default solvers are several times slower here, which would flatter us.
    peer = GridSearchCV(
        LogisticRegression(solver="liblinear"), grid, cv=PredefinedSplit(folds), n_jobs=os.cpu_count(), refit=False
    )

    def ours() -> float:
        choices = stack.grid.search(designs, positive, folds).values()
        return float(np.mean([((choice.held_out > 0) == positive).mean() for choice in choices]))

    def theirs() -> float:
        return float(np.mean([peer.fit(design, positive).best_score_ for design in designs.values()]))

    found = {}
    for name, search in (("Tonecast", ours), ("GridSearchCV", theirs)):
        seconds = []
        for _ in range(2):
            start = time.perf_counter()
            found[f"{name}, best accuracy"] = search()
            seconds.append(time.perf_counter() - start)
        found[f"{name}, seconds"] = min(seconds)
    return found | {"Tonecast's lead": found["GridSearchCV, seconds"] / found["Tonecast, seconds"]}


def write_archive(root: Path, work: Path, articles: int) -> Path:
    """The labelled Spanish texts over and over, each made distinct, with random outlets and times."""
    fetch(source := root / "letters/percepciones/sentiment_data.csv", root)
    texts, random = pd.read_csv(source)["texto"].dropna(), np.random.default_rng(0)
    path, writer = work / f"articles-{articles}.parquet", None
    for _ in range(articles // ARTICLES_AT_ONCE):
        times = pd.to_datetime(random.integers(10**9, 16 * 10**8, ARTICLES_AT_ONCE), unit="s")
        text = texts.sample(ARTICLES_AT_ONCE, replace=True, random_state=random).array + times.strftime(" %F %T")
        table = pa.table(
            {"outlet": random.choice(list("ABCDE"), len(times)), "published": times, "text": pa.array(text)}
        )
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    assert writer is not None
    writer.close()
    return path


def keyword_index(archive: Path) -> dict[str, float]:
    """The reading holds the file's checksum, the search and the dates. The whole run adds imports and the report."""
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        run = tonecast.train("epu", data={"news": archive, "language": "es"}, run_dir=scratch)
        seconds, articles = time.perf_counter() - start, run.table("index")["articles"].sum()
        return {
            "articles": articles,
            "articles a second, reading": articles / run.record["seconds"]["data"],
            "articles a second, whole run": articles / seconds,
        }
