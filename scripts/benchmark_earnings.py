"""The earnings part of benchmark.py. The panel is simulated, so its AUCs only show that the contenders do alike."""

import tempfile
import time
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import tonecast
from tonecast.contracts import FitContext
from tonecast.ledger import Ledger
from tonecast.readers.conventions import conventions_for
from tonecast.readers.filings import read_filings
from tonecast.runs.components import build_experiment
from tonecast.runs.config import compose_experiment

# 1,165 firms over seven labelled years make the paper's 8,149 filings, and 4,627 items its 13,881 predictors.
FIRMS, YEARS, ITEMS = 1165, range(2012, 2020), 4627
EPS, SHARES = "EarningsPerShareBasic", "WeightedAverageNumberOfSharesOutstandingBasic"
COLUMNS_SHUFFLED = 200


def _read(path: Path) -> Any:
    return read_filings(str(path), "--data-root", {}, [], conventions_for({}, None, None, None, None), Ledger())


def write_study(root: Path, folder: Path) -> dict[str, Any]:
    """Each firm takes the tags and sizes of a real 10-K. Rare tags get aliases, until there are as many as ITEMS."""
    panel, random = _read(root / "filings/fsds/2010q1_parquet"), np.random.default_rng(0)
    real = panel.lags[0].tocsr()[random.choice(np.flatnonzero(panel.concept("assets") > 0), FIRMS)].tocoo()
    facts = pd.DataFrame({"firm": real.row, "tag": panel.items["name"].to_numpy()[real.col], "value": real.data})
    facts = facts[~facts["tag"].isin([EPS, SHARES])]
    spare = facts[facts.duplicated("tag")].assign(uses=facts.groupby("tag")["tag"].transform("size"))
    renamed = spare.nsmallest(ITEMS - 2 - facts["tag"].nunique(), "uses").index
    facts.loc[renamed, "tag"] += renamed.astype("str")

    years = np.arange(YEARS[0] - 4, YEARS[-1] + 1)
    moves = random.standard_normal((len(facts), len(years)))
    values = facts["value"].to_numpy()[:, None] * np.exp(0.15 * moves.cumsum(1))
    telling = facts["tag"].isin(facts["tag"].value_counts().index[1:9]).to_numpy()
    signal = (
        pd.DataFrame(moves[telling]).groupby(facts["firm"].to_numpy()[telling]).sum().reindex(range(FIRMS)).fillna(0)
    )
    eps = 2 + (0.1 * np.roll(signal, 1, axis=1) + 0.3 * random.standard_normal(signal.shape)).cumsum(1)
    own = {"firm": range(FIRMS)}
    series = [
        (facts, values, 2),
        (pd.DataFrame(own | {"tag": EPS}), eps, 5),
        (pd.DataFrame(own | {"tag": SHARES}), eps * 0 + 1e8, 2),
    ]
    num = pd.concat(
        pd.DataFrame(
            {"adsh": rows["firm"].astype("str") + f"-{year}", "tag": rows["tag"], "ddate": f"{year - lag}1231"}
        ).assign(value=grid[:, year - lag - years[0]])
        for rows, grid, lags in series
        for year in YEARS
        for lag in range(lags)
    )
    (folder / "filings").mkdir(parents=True, exist_ok=True)
    num.assign(version="us-gaap/2009", qtrs=4, uom="USD", coreg=pd.Series(dtype="str")).to_parquet(
        folder / "filings/num.parquet"
    )
    subs = [
        (f"{firm}-{year}", firm + 1, "10-K", f"{year}1231", f"{year + 1}0225")
        for firm in range(FIRMS)
        for year in YEARS
    ]
    pd.DataFrame(subs, columns=["adsh", "cik", "form", "period", "filed"]).to_parquet(folder / "filings/sub.parquet")
    months = pd.date_range("2013-01-01", "2021-12-31", freq="ME")
    closes = 30 * np.exp(random.normal(0.005, 0.08, (FIRMS, len(months))).cumsum(1))
    prices = {
        "cik": np.repeat(range(1, FIRMS + 1), len(months)),
        "date": np.tile(months, FIRMS),
        "adj_close": closes.ravel(),
    }
    pd.DataFrame(prices).to_parquet(folder / "prices.parquet")
    return {"filings": folder / "filings", "prices": folder / "prices.parquet"}


def whole_study(data: dict[str, Any]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        run = tonecast.train("earnings_paper", data=data, run_dir=scratch)
        return {
            "seconds": time.perf_counter() - start,
            "labelled filings": run.table("filings")["target"].count(),
            "predictors": run.table("predictors").set_index("family")["predictors"]["items"],
            "test years": run.predictions.query("split == 'test'")["fold"].nunique(),
        }


def boosting_and_importance(data: dict[str, Any]) -> dict[str, float]:
    """On one fold, with the same number and size of trees. The peer shuffles some columns, and its time is scaled."""
    from sklearn.ensemble import GradientBoostingClassifier
    from sklearn.inspection import permutation_importance
    from sklearn.metrics import roc_auc_score

    from tonecast.models.trees_predictor import as_matrix

    experiment = build_experiment(
        compose_experiment("earnings_paper", {"data": data, "model": {"trees": 400, "leaves": 24}})
    )
    experiment.data.load(Ledger())
    model: Any = experiment.models["boosting"]
    fold = experiment.data.folds()[0]
    up, found = fold.test["target"] == "up", {}

    def timed(name: str, work: Any) -> Any:
        start = time.perf_counter()
        made = work()
        found[f"{name}, seconds"] = time.perf_counter() - start
        return made

    context = FitContext("boosting", 0, Ledger(), Path(), Path(), lambda *_: None)
    ours = timed("Tonecast", lambda: model.fit(experiment.data, replace(fold, val=fold.val[:0]), context))
    found["Tonecast, AUC"] = roc_auc_score(up, ours.predict(fold.test, Ledger())["p_up"])
    train, test = (as_matrix(rows, ours.fitted.names) for rows in (fold.train, fold.test))
    for name, columns in (("scikit-learn", None), ("scikit-learn, half the columns", model.column_share)):
        peer = GradientBoostingClassifier(
            n_estimators=model.trees, learning_rate=model.learning_rate, max_depth=None, max_leaf_nodes=model.leaves,
            min_samples_leaf=model.leaf_rows, subsample=model.row_share, max_features=columns, random_state=0,
        )  # fmt: skip
        timed(name, lambda peer=peer: peer.fit(train.tocsc(), fold.train["target"] == "up"))
        found[f"{name}, AUC"] = roc_auc_score(up, peer.predict_proba(test)[:, 1])
        found[f"lead over {name}"] = found[f"{name}, seconds"] / found["Tonecast, seconds"]

    ours.importance(fold.test[:50], 1, 0)
    timed("importance", lambda: ours.importance(fold.test, 3, 0))
    dense = test.toarray()

    def scorer(estimator: Any, some: np.ndarray, truth: Any) -> float:
        return roc_auc_score(truth, estimator.predict_proba(np.hstack([some, dense[:, COLUMNS_SHUFFLED:]]))[:, 1])

    timed(
        "the peer's slice",
        lambda: permutation_importance(peer, dense[:, :COLUMNS_SHUFFLED], up, scoring=scorer, n_repeats=3, n_jobs=-1),
    )
    scaled = found["the peer's slice, seconds"] * dense.shape[1] / COLUMNS_SHUFFLED
    return found | {"columns chosen": dense.shape[1], "lead in importance": scaled / found["importance, seconds"]}


def write_companyfacts(root: Path, work: Path, firms: int) -> Path:
    """Apple's file under many CIKs."""
    apple, path = (root / "filings/companyfacts/CIK0000320193.json").read_bytes(), work / f"companyfacts-{firms}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped:
        for cik in range(1, firms + 1):
            zipped.writestr(f"CIK{cik:010}.json", apple.replace(b"320193", str(cik).encode(), 1))
    return path


def companyfacts(archive: Path) -> dict[str, float]:
    start, panel = time.perf_counter(), _read(archive)
    firms, seconds = panel.filings["entity"].nunique(), time.perf_counter() - start
    with zipfile.ZipFile(archive) as zipped:
        unpacked = sum(member.file_size for member in zipped.infolist()) / 2**20
    kept = sum(own.data.nbytes + own.indices.nbytes for own in panel.lags) / 2**20
    return {"firms": firms, "firms a second": firms / seconds, "MB of JSON": unpacked, "MB of panel": kept}
