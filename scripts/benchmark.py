"""Speed beside the usual libraries and the methods as published: in turn, on the same weights and inputs.

    make benchmark ARGS="--data-root DIR"

Run it on an idle machine. It takes about an hour on two cores.
"""

import argparse
import contextlib
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import benchmark_calls
import benchmark_earnings
import benchmark_letters
import benchmark_ratings
import benchmark_var
import contenders
import numpy as np
import pandas as pd
import transformers
from joblib.externals.loky import get_reusable_executor

import tonecast
from tonecast.features.encoders import MULTILINGUAL, default_encoder
from tonecast.readers.catalogue import fetch

TRAINERS = {
    "Tonecast": contenders.train_tonecast,
    "Trainer, tuned": contenders.train_tuned,
    "Trainer, untuned": contenders.train_untuned,
}
SCORERS = {
    "Tonecast": contenders.score_tonecast,
    "Tonecast, fp32": contenders.score_tonecast_fp32,
    "ONNX Runtime int8, length-sorted": contenders.score_onnx,
    "transformers, length-sorted": contenders.score_transformers,
    "pipeline, untuned": contenders.score_pipeline,
}
# The untuned peers are slow, so they get every fourth text in order of length.
THINNED = 4
# A shared machine's speed drifts, so the others take several turns, and the best counts.
TURNS = 3


@dataclass(frozen=True)
class Workload:
    name: str
    model: Path
    train: pd.DataFrame
    texts: list[str]
    batch_size: int
    # Length-sorted scorers are timed at each of these, and their best counts.
    peer_batch_sizes: tuple[int, ...]


def isolated(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result from a new process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, function, *arguments).result()


def _measured(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    transformers.logging.set_verbosity_error()
    with Path(os.devnull).open("w") as void, contextlib.redirect_stdout(void), contextlib.redirect_stderr(void):
        result = function(*arguments)
    # scikit-learn's idle workers would keep this process for five minutes.
    get_reusable_executor().shutdown(kill_workers=True)
    # Linux's own count. getrusage would include the peak of the parent.
    status = Path("/proc/self/status")
    return result, int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024 if status.exists() else np.nan


def fit_weights(encoder: str, layers: int, labelled: Path, folder: Path) -> None:
    """A classifier that has really learnt: whether int8 keeps the labels depends on that."""
    if not (folder / "run").exists():
        transformers.AutoModel.from_pretrained(encoder, num_hidden_layers=layers).save_pretrained(folder / "encoder")
        transformers.AutoTokenizer.from_pretrained(encoder).save_pretrained(folder / "encoder")
        overrides = {"data.labelled": labelled, "model.encoder": folder / "encoder", "trainer.max_epochs": 1}
        tonecast.train("bvanet", overrides, run_dir=folder / "run")
    contenders.export_onnx(folder / "run" / "model")


def workload(name: str, encoder: str, options: argparse.Namespace) -> Workload:
    root = options.data_root.expanduser()
    for data in ("wwwxmu", "sentfin", "cmin-us/news"):
        fetch(root / "news" / data, root)
    if name == "bodies":
        labelled, sizes, batches = "wwwxmu/news_seed.xlsx", (512, 1200), (16, (2, 8))
        rows = pd.read_csv(root / "news/wwwxmu/test_data.csv").rename(columns={"正文": "text", "正负面": "label"})
    else:
        labelled, sizes, batches = "sentfin/SEntFiN.csv", (2048, 6000), (32, (32, 96))
        rows = pd.concat(pd.read_csv(file, sep="\t") for file in sorted((root / "news/cmin-us/news").glob("*.csv")))
        # These stories have no labels, and the speed of training does not depend on which they get.
        rows = rows.assign(text=rows["title"], label=np.arange(len(rows)) % 2)
    folder = options.work / name
    isolated(fit_weights, encoder, options.layers, root / "news" / labelled, folder)
    model = folder / "run" / "model"
    rows = rows.assign(text=cut_to_one_window(rows["text"].tolist(), model)).drop_duplicates("text")
    train, score = (rows.sample(size, random_state=0)[["text", "label"]] for size in sizes)
    return Workload(name, model, train, score["text"].tolist(), *batches)


def cut_to_one_window(texts: list[str], model: Path) -> list[str]:
    """The peers truncate where Tonecast reads on, so all get texts that fit."""
    spans = transformers.AutoTokenizer.from_pretrained(model)(
        texts, truncation=True, max_length=508, add_special_tokens=False, return_offsets_mapping=True
    )["offset_mapping"]
    return [text[: own[-1][1]].strip() for text, own in zip(texts, spans, strict=True)]


def _share(name: str, texts: list[str]) -> np.ndarray:
    by_length = np.argsort([len(text) for text in texts], kind="stable")
    return np.sort(by_length[THINNED // 2 :: THINNED]) if "untuned" in name else np.arange(len(texts))


def _turns(names: list[str]) -> list[str]:
    return names + [name for name in names if "untuned" not in name] * (TURNS - 1)


def _best_turns(results: list[dict[str, Any]]) -> pd.DataFrame:
    table = pd.DataFrame(results)
    return table.loc[table.groupby("contender", sort=False)["texts/s"].idxmax()]


def time_training(work: Workload, names: list[str]) -> pd.DataFrame:
    results = []
    for name in _turns(names):
        rows = work.train.iloc[_share(name, work.train["text"].tolist())]
        seconds, memory = isolated(TRAINERS[name], work.model, rows, work.batch_size)
        results.append({"contender": name, "texts/s": len(rows) / seconds, "peak MB": memory})
    return _best_turns(results)


def _time_scorer(name: str, model: Path, texts: list[str], batch_sizes: tuple[int, ...]) -> tuple[float, np.ndarray]:
    score, timings = SCORERS[name](model), []
    score(texts[:64], batch_sizes[0])
    for batch_size in batch_sizes:
        start = time.perf_counter()
        codes = score(texts, batch_size)
        timings.append(time.perf_counter() - start)
    return min(timings), codes


def time_scoring(work: Workload, names: list[str]) -> pd.DataFrame:
    results, labels = [], {}
    for name in _turns(names):
        places = _share(name, work.texts)
        texts = [work.texts[place] for place in places]
        (seconds, codes), memory = isolated(_time_scorer, name, work.model, texts, work.peer_batch_sizes)
        labels[name] = pd.Series(codes, index=places)
        results.append({"contender": name, "texts/s": len(texts) / seconds, "peak MB": memory})
    exact = labels["Tonecast, fp32"]
    table = _best_turns(results)
    table["labels as in fp32, %"] = [100 * (own == exact[own.index]).mean() for own in labels.values()]
    return table


def time_calls(root: Path, alignment: bool) -> None:
    if not (root / "calls").is_dir():
        print(f"\nSkipped the calls, which are not under {root}. docs/mdrm.md says where to get them.")
        return
    timed = {name: isolated(train, root, *own) for name, (train, *own) in benchmark_calls.TRAINERS.items()}
    table = pd.DataFrame.from_dict(timed, orient="index", columns=["seconds", "peak MB"])
    table.insert(0, "calls/s", benchmark_calls.CALLS * benchmark_calls.EPOCHS / table.pop("seconds"))
    table.insert(1, "Tonecast's lead", table["calls/s"].iloc[0] / table["calls/s"])
    print(f"\ntraining, calls\n{table.round(2).to_string()}", flush=True)
    for measure in (benchmark_calls.measure_voices, benchmark_calls.align_twitter)[: 1 + alignment]:
        show(measure, root)


def show(measure: Callable[..., dict[str, float]], *arguments: Any) -> None:
    found, memory = isolated(measure, *arguments)
    print(f"\n{measure.__name__}\n{pd.Series(found | {'peak MB': memory}).round(3).to_string()}", flush=True)


def time_letters(root: Path, work: Path) -> None:
    show(benchmark_letters.published_grid, root)
    for articles in (100_000, 1_000_000):
        archive, _ = isolated(benchmark_letters.write_archive, root, work, articles)
        show(benchmark_letters.keyword_index, archive)


def time_earnings(root: Path, work: Path) -> None:
    if not (root / "filings").is_dir():
        print(f"\nSkipped the earnings, whose filings are not under {root}. docs/earnings.md says where to get them.")
        return
    study, _ = isolated(benchmark_earnings.write_study, root, work / "study")
    show(benchmark_earnings.whole_study, study)
    show(benchmark_earnings.boosting_and_importance, study)
    for firms in (200, 800):
        archive, _ = isolated(benchmark_earnings.write_companyfacts, root, work, firms)
        show(benchmark_earnings.companyfacts, archive)


def time_ratings(root: Path, work: Path, parts: list[str]) -> None:
    if not (root / "ratings/documents.parquet").is_file():
        print(f"\nSkipped the ratings, whose texts are not under {root}. docs/ratings.md says what they are.")
        return
    if "ratings" in parts:
        show(benchmark_ratings.table_of_21, root)
    if "reports" in parts:
        show(benchmark_ratings.many_reports, isolated(benchmark_ratings.write_reports, root, work, 20_000)[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data-root", type=Path, default=Path("~/.cache/tonecast"))
    parser.add_argument("--work", type=Path, help="a folder that keeps the fitted weights from one call to the next")
    parser.add_argument("--layers", type=int, default=6, help="how many of each encoder's layers to keep")
    parser.add_argument("--bodies", default=MULTILINGUAL, help="the encoder for the Chinese bodies")
    parser.add_argument("--headlines", default=default_encoder("en"), help="the encoder for the English headlines")
    parts = ["bodies", "headlines", "var", "calls", "letters", "earnings", "ratings", "reports"]
    parser.add_argument("--only", nargs="+", default=parts, choices=parts)
    parser.add_argument("--skip", nargs="+", default=[], choices=["training", "scoring", "untuned", "alignment"])
    options = parser.parse_args()
    root = options.data_root.expanduser()
    print(f"{contenders.DEVICE}, {contenders.DTYPE}, {os.cpu_count()} cores, {options.layers} layers")
    with tempfile.TemporaryDirectory() as scratch:
        options.work = options.work or Path(scratch)
        for name in (name for name in ("bodies", "headlines") if name in options.only):
            work = workload(name, getattr(options, name), options)
            for stage, measure, entrants in (("training", time_training, TRAINERS), ("scoring", time_scoring, SCORERS)):
                if stage not in options.skip:
                    names = [each for each in entrants if each.rpartition(" ")[2] not in options.skip]
                    table = measure(work, names)
                    table.insert(2, "Tonecast's lead", table["texts/s"].iloc[0] / table["texts/s"])
                    print(f"\n{stage}, {name}\n{table.round(2).to_string(index=False)}", flush=True)
        if "var" in options.only:
            show(benchmark_var.walking_forward)
        if "calls" in options.only:
            time_calls(root, "alignment" not in options.skip)
        if "letters" in options.only:
            time_letters(root, options.work)
        if "earnings" in options.only:
            time_earnings(root, options.work)
        time_ratings(root, options.work, options.only)


if __name__ == "__main__":
    main()
