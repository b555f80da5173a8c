import tonecast.collector  # isort: skip

import os
import shutil

import pytest
import transformers
from filelock import FileLock
from helpers import FIXED_DATES, MINILM, command, write, write_call
from playwright.sync_api import sync_playwright

import tonecast
from tonecast.readers.calendars import sessions
from tonecast.samples import calls, news
from tonecast.stats.repeats import repeat_keys

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def pytest_collection_modifyitems(items):
    """The slow files first, so that no process is left working alone at the end."""
    slow = ["test_cli.py", "cluster", "sweeps", "models", "test_docs.py", "runs", "features"]
    items.sort(
        key=lambda item: [*(name in item.nodeid.partition("::")[0].split("/") for name in slow), True].index(True)
    )


@pytest.fixture(scope="session", autouse=True)
def _nothing_leaves_the_tests(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("home"))
    os.environ.update(dict.fromkeys(["WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "TONECAST_CACHE"], home))
    os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false")


@pytest.fixture(scope="session")
def once(tmp_path_factory, worker_id):
    """Gives a folder that `make` has filled, once for all of the suite's processes."""
    root = tmp_path_factory.getbasetemp()

    def made(name, make):
        folder = (root if worker_id == "master" else root.parent) / name
        with FileLock(folder.with_suffix(".lock")):
            if not folder.with_suffix(".made").exists():
                folder.mkdir(exist_ok=True)
                make(folder)
                folder.with_suffix(".made").touch()
        return folder

    return made


@pytest.fixture(scope="session")
def sample():
    return news.simulate(sessions("XNYS", news.FIRST_DAY, news.LAST_DAY))


@pytest.fixture(scope="session")
def own_files(sample, once):
    """The sample's first and last tickers, as a user's own files."""

    def make(folder):
        for role, rows in vars(sample).items():
            write(folder / f"{role}.csv", rows[rows["ticker"].isin(["SIM-A", "SIM-D"])] if "ticker" in rows else rows)

    return {role: once("files", make) / f"{role}.csv" for role in vars(sample)}


@pytest.fixture(scope="session")
def small_encoder(once):
    """The first two layers of a real encoder, which train in seconds."""

    def make(folder):
        transformers.AutoModel.from_pretrained(MINILM, num_hidden_layers=2).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(MINILM).save_pretrained(folder)

    return once("encoder", make)


@pytest.fixture(scope="session")
def own_run(own_files, small_encoder, once):
    # A validation set large enough for calibration, so that the default path of a real run is the one tested.
    options = {"data": own_files | {"val_share": 0.3}, "model": {"encoder": small_encoder, "learning_rate": 5e-4}}
    return tonecast.load(
        once("own", lambda folder: tonecast.train("bvanet", "trainer.max_epochs=5", options, run_dir=folder))
    )


@pytest.fixture(scope="session")
def brief(sample, own_run, once):
    """Overrides for a run of a few seconds, on data that is hard to share out evenly.

    Each epoch's last batch has one text, another text fills several passes, and the rows to predict are odd in number.
    """

    def make(folder):
        # An encoder that has learnt already, since so few steps would leave every score alike.
        shutil.copytree(own_run.path / "model", folder / "encoder", ignore=shutil.ignore_patterns("*.parquet"))
        rows = sample.labelled[~repeat_keys(sample.labelled["text"]).duplicated()][:235]
        rows = rows.assign(split=["train"] * 161 + ["val"] * 41 + ["test"] * 33)
        rows.iloc[0, rows.columns.get_loc("text")] = f"{rows['text'].iloc[0]}. " * 120
        write(folder / "labelled.csv", rows)
        write(folder / "news.csv", sample.news[:499])

    # The paths are in a run's notes, so they must be the same in all of the suite's processes.
    folder = once("brief", make)
    return [
        f"data.labelled={folder / 'labelled.csv'}",
        f"data.news={folder / 'news.csv'}",
        f"model.encoder={folder / 'encoder'}",
        "model.learning_rate=5e-4",
        "model.batch_size=16",
        "trainer.max_epochs=3",
        "trainer.precision=fp32",
        "trainer.accelerator=cpu",
    ]


@pytest.fixture(scope="session")
def unbroken(brief, once):
    return tonecast.load(once("unbroken", lambda folder: tonecast.train("bvanet", brief, run_dir=folder)))


@pytest.fixture(scope="session")
def default_command(once):
    """What `make run` runs: its output, and its run."""

    def make(folder):
        done = command("train.py", "experiment=bvanet", cwd=folder, cold=True)
        assert done.returncode == 0, done.stderr
        write(folder / "output.txt", done.stdout)

    (run,) = ((folder := once("default", make)) / "runs").iterdir()
    return (folder / "output.txt").read_text(encoding="utf-8"), tonecast.load(run)


@pytest.fixture
def open_page():
    if CHROMIUM is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET).new_page(
            viewport={"width": 1200, "height": 800}
        )

        def visit(path):
            address, requests, errors = path.as_uri(), [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: errors.append(message.text))
            page.goto(address)
            assert (requests, errors) == ([address], [])
            return page

        yield visit


@pytest.fixture(scope="session")
def call_sample():
    return calls.simulate(sessions("XNYS", calls.FIRST_DAY, calls.LAST_DAY))


@pytest.fixture(scope="session")
def call_files(call_sample, tmp_path_factory):
    """Twenty of the sample's firms, in MAEC's layout."""
    folder, (held, prices) = tmp_path_factory.mktemp("calls"), call_sample
    for row in held[held["entity"] < "SIM20"].itertuples():
        write_call(folder / "calls" / row.id, row.call.sentences, row.call.measures)
    prices = prices[prices["entity"] < "SIM20"].rename(columns={"close": "adj_close"})
    return {"calls": folder / "calls", "prices": write(folder / "prices.csv", prices)}


@pytest.fixture(scope="session")
def quick_mdrm(small_encoder):
    return [f"model.encoder={small_encoder}", "model.members=1", "model.learning_rate=5e-3", "trainer.max_epochs=6"]


@pytest.fixture(scope="session")
def calls_run(call_files, quick_mdrm, tmp_path_factory):
    return tonecast.train("mdrm", quick_mdrm, FIXED_DATES, data=call_files, run_dir=tmp_path_factory.mktemp("mdrm"))
