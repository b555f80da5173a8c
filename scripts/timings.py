"""Each feature as a whole process, with its peak memory, through each interface.

    make timings ARGS="--only earnings --cases default"

Run it on an idle machine. Every command starts with an empty cache of features.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from example_files import write_examples

ROOT = Path(__file__).parents[1]
NEWS = "data.labelled=labels.csv data.news=news.csv data.prices=prices.csv"
# By name: the kind of example files, the options to train with, and those to predict with.
FEATURES = {
    "bvanet": ("news", f"experiment=bvanet {NEWS}", "input=today.csv"),
    "bvanet_svm": ("news", f"experiment=bvanet model=svm {NEWS}", "input=today.csv"),
    "pretrain": ("news", "experiment=pretrain data.corpus=corpus.csv", ""),
    "mdrm": (
        "calls",
        "experiment=mdrm data.calls=calls data.prices=call_prices.csv",
        "input=calls prices=call_prices.csv",
    ),
    "isc": (
        "letters",
        "experiment=isc data.labelled=paragraph_labels.csv data.letters=letters.csv",
        "input=letters.csv",
    ),
    "epu": ("articles", "experiment=epu data.news=articles.parquet data.series=activity.csv", ""),
    "earnings": (
        "filings",
        "experiment=earnings data.filings=filings.csv data.prices=monthly_prices.csv",
        "input=filings.csv",
    ),
    "ratings": (
        "ratings",
        "experiment=ratings data.ratings=ratings.csv data.documents=reports.csv",
        "input=[ratings.csv,reports.csv]",
    ),
    "bank_failure": (
        "failures",
        "experiment=bank_failure data.failures=failed.csv data.documents=bank_reports.csv",
        "input=bank_reports.csv",
    ),
}
TINY = "model.layers=1 model.width=16 model.heads=2 model.vocabulary=400"
SMALL = "model.encoder=../encoder trainer.max_epochs=1"
# With these, an encoder's arithmetic does not hide how the rest grows with the input.
LIGHT = {
    "bvanet": SMALL,
    "pretrain": f"{TINY} trainer.max_epochs=1",
    "mdrm": f"{SMALL} model.members=1 baselines=null",
    "isc": f"{SMALL} data.outer_folds=1",
    "earnings": "baselines=null",
    "ratings": f"{SMALL} data.outer_folds=2 model.inner_folds=2 model.topics=20",
    "bank_failure": "data.outer_folds=2",
}
# By name: how many times the example files, and whether the options are light.
CASES = {"default": (1, False), "light": (1, True), "large": (10, True)}
SLIPS = [
    "train.py --help",
    "train.py experiment=bvanet data.new=a",
    "train.py experiment=bvanet model.batch_size=0",
    "train.py experiment=bvanet data.news=a",
    "train.py -m sweep=bvanet data.news=a",
    "predict.py run=. input=a output=b.csv",
]
TRAIN = "import sys, tonecast; tonecast.train(sys.argv[1].partition('=')[2], sys.argv[2:])"
PREDICT = """
import sys, pandas, tonecast
options = dict(word.split("=") for word in sys.argv[1:])
run, files = tonecast.load(options["run"]), options["input"].strip("[]").split(",")
run.predict(files if "reader" in run.card else pandas.read_csv(*files), prices=options.get("prices"))
"""
ONE_HEADLINE = """
import sys, timeit, tonecast
run = tonecast.load(sys.argv[1])
seconds = timeit.repeat(lambda: run.predict("Arvane beats forecasts as sales rise in Asia"), number=1, repeat=51)
print(sorted(seconds)[25])
"""
HEADLINES, TICKERS = 1_000_000, 500


def show(name: str, words: list[str | Path], folder: Path, may_fail: bool = False) -> None:
    """Seconds on the clock, and the peak of the largest process."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile("w+") as output:
        start, env = time.perf_counter(), os.environ | {"TONECAST_CACHE": cache}
        process = subprocess.Popen([sys.executable, *words], cwd=folder, env=env, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        if status and not may_fail:
            output.seek(0)
            sys.exit(output.read())
        print(f"{name:56}{time.perf_counter() - start:7.1f} s{usage.ru_maxrss / 1024:7.0f} MB", flush=True)


def commands(name: str, light: bool) -> Iterator[tuple[str, list[str | Path]]]:
    _, train, predict = FEATURES[name]
    train += f" {LIGHT.get(name, '')}" * light
    yield "train.py", [ROOT / "train.py", *train.split(), f"run_dir={name}"]
    if light:
        yield "tonecast.train", ["-c", TRAIN, *train.split(), f"run_dir={name}-python"]
    if predict:
        yield "predict.py", [ROOT / "predict.py", f"run={name}", *predict.split(), "output=scored.csv"]
    if predict and light:
        yield "run.predict", ["-c", PREDICT, f"run={name}", *predict.split()]


def many_headlines(folder: Path) -> None:
    texts = np.resize(pd.read_csv(folder / "news.csv")["text"], HEADLINES)
    (texts + pd.Series(range(HEADLINES)).map(" ({})".format)).to_frame("text").to_csv(folder / "many.csv", index=False)
    words = [ROOT / "predict.py", "run=bvanet", "input=many.csv", "output=scored.csv"]
    show(f"bvanet, light, predict.py, {HEADLINES:,} distinct headlines", words, folder)


def many_tickers(folder: Path) -> None:
    for name in ("news.csv", "prices.csv"):
        rows = pd.read_csv(folder / name)
        copies = range(TICKERS // rows["ticker"].nunique())
        pd.concat(rows.assign(ticker=rows["ticker"] + str(copy)) for copy in copies).to_csv(
            folder / f"many_{name}", index=False
        )
    options = FEATURES["bvanet_svm"][1].replace("=news", "=many_news").replace("=prices", "=many_prices")
    show(f"bvanet_svm, train.py, {TICKERS} tickers", [ROOT / "train.py", *options.split()], folder)


def run_case(case: str, names: list[str], work: Path) -> None:
    (scale, light), folder = CASES[case], work / case
    if light and not (work / "encoder").exists():
        show("a tiny encoder", [ROOT / "train.py", "experiment=pretrain", *TINY.split(), "run_dir=encoder"], work)
    for name in names:
        write_examples(folder, scale, FEATURES[name][:1])
        for interface, words in commands(name, light):
            show(f"{name}, {case}, {interface}", words, folder)
        if name.startswith("bvanet") and not light:
            seconds = float(subprocess.check_output([sys.executable, "-c", ONE_HEADLINE, name], cwd=folder))
            print(f"{name + ', one headline':56}{1000 * seconds:7.1f} ms", flush=True)
        if case == "large" and (largest := {"bvanet": many_headlines, "bvanet_svm": many_tickers}.get(name)):
            largest(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="*", default=list(FEATURES), choices=FEATURES)
    parser.add_argument("--cases", nargs="*", default=list(CASES), choices=CASES)
    parser.add_argument("--work", type=Path, help="a new folder in which to keep the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := options.work or Path(scratch)).mkdir(exist_ok=True)
        for slip in SLIPS:
            script, *words = slip.split()
            show(slip, [ROOT / script, *words], work, may_fail=True)
        for case in options.cases:
            run_case(case, options.only, work)


if __name__ == "__main__":
    main()
