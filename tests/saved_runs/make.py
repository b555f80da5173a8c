"""Save a small run of each kind, with inputs and what it predicts for them: python tests/saved_runs/make.py FOLDER

The folders named for a format stand for users' runs. Never make them again: a change that breaks one needs a migration.
"""

import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import pandas as pd

import tonecast

sys.path.append(str(Path(__file__).parents[2] / "scripts"))
from example_files import write_examples

ENCODER = "model.encoder=pretrain/run trainer.precision=fp32"
TINY = f"{ENCODER} trainer.max_epochs=2"
CLASSIFIER = "bvanet tasks.sentiment=null tasks.var=null tasks.volume=null tasks.volatility=null"
REGRESSORS = "[tree,forest,svm,mlp,logit,neighbours]"
KINDS = {
    "pretrain": "pretrain model.layers=1 model.width=16 model.heads=2 model.vocabulary=400",
    "bert": f"bvanet {TINY} model.learning_rate=0.01",
    "svm": f"{CLASSIFIER} model=svm",
    "cnn": f"{CLASSIFIER} model=cnn model.width=8 model.epochs=2",
    "word_list": f"{CLASSIFIER} model=word_list model.file=words.csv",
    "majority": f"{CLASSIFIER} model=majority",
    "mdrm": f"mdrm {TINY} model.members=1 model.learning_rate=0.01 data.horizons=[3] tasks=null",
    "price": "mdrm model=price data.horizons=[3] tasks=null",
    "tfidf": "mdrm model=tfidf data.horizons=[3] tasks=null",
    "isc": f"isc {ENCODER} data.outer_folds=1 model.views=[tfidf,encoder] model.costs=3",
    "epu": "epu",
    "earnings": "earnings model.trees=20 tasks.hedge=null tasks.importance=null",
    "logit": "earnings model=logit tasks=null",
    "ratings": f"ratings {ENCODER} data.outer_folds=2 model.topics=3 model.learners={REGRESSORS}",
    "bank_failure": "bank_failure data.outer_folds=2 model.topics=2 model.learners=[mlp,bayes,svm]",
}
READS = {
    "mdrm": "calls",
    "earnings": "filings.csv",
    "ratings": "ratings.csv reports.csv",
    "bank_failure": "bank_reports.csv",
}


def copy_inputs(experiment, folder):
    """Those of one or two firms."""
    folder.mkdir()
    for name in READS.get(experiment, "today.csv").split():
        if name == "calls":
            shutil.copytree(call := max(Path("calls").glob("*_SIM01")), folder / call.name)
            pd.read_csv("call_prices.csv").query("entity == 'SIM01'").round(3).to_csv(
                folder.parent / "prices.csv", index=False
            )
        else:
            pd.read_csv(name).query("ticker in ticker.unique()[:2]")[:16].to_csv(folder / name, index=False)


def predicted(folder):
    run, prices = tonecast.load(folder / "run", "cpu"), folder / "prices.csv"
    given = folder / "input" if "reader" in run.card else pd.read_csv(folder / "input/today.csv")
    return run.predict(given, prices=prices if prices.exists() else None)


def main(target):
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_examples(Path())
        for kind, words in KINDS.items():
            experiment, *overrides = words.split()
            run = tonecast.train(experiment, overrides, baselines=None, run_dir=f"{kind}/run")
            if run.record["model"]:
                copy_inputs(experiment, Path(kind, "input"))
                predicted(Path(kind)).to_parquet(Path(kind, "expected.parquet"))
            with tarfile.open(target / f"{kind}.tar.xz", "w:xz") as tarred:
                tarred.add(kind)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
