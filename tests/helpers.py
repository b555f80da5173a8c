"""Small builders that the tests share."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import psutil
import pytest
from forking import Forked
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

import tonecast
from tonecast.contracts import RunView, Table
from tonecast.ledger import Ledger
from tonecast.readers.maec import MEASURES
from tonecast.runs.components import build_data, build_experiment
from tonecast.runs.config import compose_experiment

ROOT = Path(__file__).parents[1]
REAL_DATA = ROOT.parent / "shared" / "data"
needs_real_data = pytest.mark.skipif(not REAL_DATA.is_dir(), reason=f"the public data sets are not at {REAL_DATA}")

# Seconds after which something that should happen counts as never.
PATIENCE = 900
TRAIN = [sys.executable, ROOT / "train.py"]
FIXED_DATES = ["data.val_from=2021-03-01", "data.test_from=2022-01-01"]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def experiment(*overrides):
    return build_experiment(compose_experiment("bvanet", *overrides))


def loaded(*overrides):
    """The datamodule with its inputs read, and its ledger."""
    return loaded_data("bvanet", "model=svm", *overrides)


def view(predictions=None, inputs=None, tables=None, learnt=()):
    fitted_on = pd.DataFrame({"group": "learnt", "time": pd.to_datetime(list(learnt), utc=True), "split": "train"})
    return RunView(0, "bert", predictions, fitted_on, inputs or {}, {}, tables or {})


def tables_of(findings):
    return {item.name: item.rows for item in findings.evidence if isinstance(item, Table)}


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_bytes(content.encode(encoding))
    else:
        pd.DataFrame(content).to_csv(path, index=False, encoding=encoding)
    return path


def write_pdf(path, pages):
    """Each page is a list of lines, where an empty one leaves a gap. A page with no text stands for a scan."""
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(path) as pdf:
        for lines in pages:
            figure = Figure(figsize=(8, 11))
            for place, line in enumerate(lines):
                figure.text(0.08, 0.95 - 0.018 * place, line, size=10, parse_math=False)
            pdf.savefig(figure)
    return path


def write_call(folder, sentences, measures=None):
    write(folder / "text.txt", "\n".join(sentences) + "\n")
    if measures is not None:
        write(folder / "features.csv", pd.DataFrame(measures, columns=MEASURES))
    return folder


def loaded_data(name, *overrides):
    """Any experiment's datamodule with its inputs read, and its ledger."""
    data, ledger = build_data(compose_experiment(name, *overrides)), Ledger()
    data.load(ledger)
    return data, ledger


def loaded_calls(*overrides):
    """The rows of a calls datamodule, and its ledger."""
    data, ledger = loaded_data("mdrm", "model=price", *overrides)
    return data.inputs["calls"], ledger


def command(script, *arguments, cwd, env=None, cold=False):
    with launched(script, *arguments, cwd=cwd, env=env, cold=cold) as process:
        return ended(process)


def launched(script, *arguments, cwd, env=None, cold=False):
    """One of our commands. A `cold` one starts Python, as a user's does."""
    words = [ROOT / script, *arguments]
    return started([sys.executable, *words], cwd, env) if cold else started(words, cwd, env, Forked)


def environment(added):
    """As in a shell, which would not pass on the W&B client of the tests' own process."""
    inherited = {name: value for name, value in os.environ.items() if name != "WANDB_SERVICE"}
    return inherited | {name: str(value) for name, value in (added or {}).items()}


@contextmanager
def started(words, cwd, env=None, kind=subprocess.Popen):
    """A process that is killed, with all that it started, when the block ends."""
    with tempfile.NamedTemporaryFile("w+") as out, tempfile.NamedTemporaryFile("w+") as err:
        process = kind(list(map(str, words)), cwd=cwd, env=environment(env), stdout=out, stderr=err)
        process.outputs = out, err
        try:
            yield process
        finally:
            for each in [*descendants(process), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.wait()


def ended(process):
    code = process.wait(PATIENCE)
    return subprocess.CompletedProcess(
        process.args, code, *((file.seek(0), file.read())[1] for file in process.outputs)
    )


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []
    return []


def gone(processes):
    """A zombie has ended, and only waits to be reaped."""
    with suppress(psutil.NoSuchProcess):
        return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)


def wait_for(condition, process=None, pause=0.05):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert process is None or process.poll() is None, ended(process)
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def assert_same_predictions(run, other, tolerance):
    ours, theirs = (tonecast.load(each).predictions for each in (run, other))
    numbers = ours.select_dtypes("float").columns
    # A network that has learnt nothing would agree with any other.
    assert ours.query("model == 'bert'")["score"].std() > 0.1
    assert np.allclose(curves(run), curves(other), rtol=0, atol=tolerance, equal_nan=True)
    assert not ours.duplicated(["model", "fold", "id"]).any()
    assert ours[["model", "split", "id"]].equals(theirs[["model", "split", "id"]])
    assert (ours[numbers] - theirs[numbers]).abs().max().max() < tolerance


def curves(run, model="bert"):
    return pd.read_csv(Path(run) / f"logs/{model}-0/metrics.csv")
