"""Each model on each fold, to one predictions table. What is finished is kept, and a restart begins after it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..contracts import CHECKPOINT, Data, FitContext, Fold, Model, OwnReader, Predictor, Relabelled, Stacked
from ..errors import InputError
from ..ledger import Ledger
from ..tracking.protocol import Tracking
from . import folder
from .checksums import CHECKSUMS
from .opening import open_predictor
from .saved import Run
from .stages import Stages

KEYS = ["model", "fold", "split", "id", "entity", "time", "target"]
# A forecast has these too.
FORECAST_KEYS = ["horizon", "label_time"]
# A story has a key to all that a model reads of it.
CONTENT = "content"
NO_PREDICTIONS = [*KEYS, "prediction"]
NOTHING_FITTED = pd.DataFrame(columns=["group", "entity", "time", "split"]).astype({"time": "datetime64[us, UTC]"})


@dataclass(frozen=True)
class Fitting:
    data: Data
    # The served model is among these, unless it is an earlier run's.
    models: Mapping[str, Model]
    served: str
    reused: Run | None
    seed: int
    accelerator: str
    precision: str | None
    trust: bool
    path: Path
    stages: Stages
    tracking: Tracking
    # The training rows of the served model's encoder, if that is an earlier run's classifier.
    encoder_training_rows: Sequence[pd.DataFrame] = ()

    def run(self, folds: Sequence[Fold]) -> tuple[dict[tuple[str, str], Predictor], pd.DataFrame]:
        predictors: dict[tuple[str, str], Predictor] = {}
        tables, unseen = [], [self._unseen(fold) for fold in folds]
        if self.reused and all(rows.empty for rows in unseen):
            raise InputError(
                "The reused model has learnt from all of these rows, their firms or later, so none can judge it."
            )
        for fold, own in zip(folds, unseen, strict=True):
            for name in dict.fromkeys([self.served, *self.models]):
                rows = own if name == self.served else own[own["split"] != "predict"]
                kept = name == self.served and fold is folds[-1]
                if kept or len(rows):
                    predictor = predictors[name, fold.name] = self._fitted(name, fold, kept)
                    tables += [self._predicted(name, fold, predictor, rows)] if len(rows) else []
        return predictors, pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=NO_PREDICTIONS)

    def _work(self, name: str, fold: Fold) -> Path:
        return self.path / folder.CHECKPOINTS / f"{name}-{fold.name}"

    def _fitted(self, name: str, fold: Fold, served: bool) -> Predictor:
        work = self._work(name, fold)
        # The served model goes straight to its place: should anything later fail, from_run can still use it.
        home = (self.path if served else work) / "model"
        predictor = self.stages.kept(
            f"fit/{name}",
            work / "fitted.json",
            partial(self._fit, name, fold),
            lambda made: folder.write_model(home, made, self._card(name, fold), self.fitted_on(fold, name)),
            partial(self._reopen, home),
        )
        (work / CHECKPOINT).unlink(missing_ok=True)
        return predictor

    def _fit(self, name: str, fold: Fold, ledger: Ledger) -> Predictor:
        if self.reused and name == self.served:
            return self.reused.predictor
        work = self._work(name, fold)
        # Saved predictions would be those of the corrupt model that this fit replaces.
        (work / "predicted.json").unlink(missing_ok=True)
        context = FitContext(work.name, self.seed, ledger, work, self.path / folder.LOGS, self.tracking.log)
        return self.models[name].fit(self.data, fold, context)

    def _reopen(self, home: Path) -> Predictor:
        return open_predictor(home, self.accelerator, self.precision, self.trust)

    def _predicted(self, name: str, fold: Fold, predictor: Predictor, rows: pd.DataFrame) -> pd.DataFrame:
        file = self._work(name, fold) / "outputs.parquet"
        return self.stages.kept(
            f"predict/{name}",
            file.with_name("predicted.json"),
            partial(_predictions, name, fold.name, predictor, rows, self._scored(name)),
            lambda outputs: outputs.to_parquet(file, write_page_checksum=True),
            lambda: pd.read_parquet(file, page_checksum_verification=True),
        )

    def _scored(self, name: str) -> pd.DataFrame | None:
        """The reused run's outputs by content, unless they were asked for in another precision."""
        if not self.reused or name != self.served or self.precision or not folder.is_finished(self.reused.path):
            return None
        # A model with no checksums predates the bound on low-precision errors, which its saved scores may exceed.
        if CHECKSUMS not in self.reused.card:
            return None
        if CONTENT not in (earlier := self.reused.predictions):
            return None
        earlier = earlier[earlier["model"] == name].dropna(subset=CONTENT).drop_duplicates(CONTENT)
        return earlier.set_index(CONTENT).drop(columns=KEYS).dropna(axis=1, how="all")

    def _unseen(self, fold: Fold) -> pd.DataFrame:
        """A reused model has its own past: no model is judged on rows that it learnt from."""
        rows = fold.unseen
        if self.reused is None:
            return rows
        earlier = rows["group"].map(self.reused.fitted_on.groupby("group")["split"].min())
        seen = ((rows["split"] == "test") & earlier.notna()) | ((rows["split"] == "val") & (earlier == "train"))
        if "label_time" in self.reused.fitted_on:
            # In a forecast, a label from after a call would tell of its future.
            known = self.reused.fitted_on.groupby("split")["label_time"].max()
            seen |= (rows["time"] < known["train"]) | ((rows["split"] == "test") & (rows["time"] < known.max()))
        return self.stages.ledger.drop(
            rows, seen, "labelled", "not judged, as the reused model learnt from it or from later"
        )

    def fitted_on(self, fold: Fold, name: str) -> pd.DataFrame:
        if self.reused and name == self.served:
            return self.reused.fitted_on
        rows = pd.concat([fold.train.assign(split="train"), fold.val.assign(split="val")])
        rows = rows[["group", "entity", "time", "split", *rows.columns.intersection(FORECAST_KEYS)]]
        rows = rows if self.models[name].learns(fold) else rows.iloc[:0]
        return pd.concat([rows, *self.encoder_training_rows], ignore_index=True) if name == self.served else rows

    def _card(self, name: str, fold: Fold) -> dict[str, Any]:
        if self.reused and name == self.served:
            return self.reused.card
        simulated = self.data.simulated and self.models[name].learns(fold)
        card = {"model": name, "simulated": simulated, "columns": dict(self.data.columns)}
        reader: Any = self.data.reader if isinstance(self.data, OwnReader) else None
        return card | ({"reader": {"class": folder.class_name(reader), "options": asdict(reader)}} if reader else {})


def _outputs(predictor: Predictor, rows: pd.DataFrame, scored: pd.DataFrame | None, ledger: Ledger) -> pd.DataFrame:
    if scored is None or CONTENT not in rows or not (known := rows[CONTENT].isin(scored.index)).any():
        return predictor.predict(rows, ledger)
    new = (~known & (rows["split"] == "predict")).sum()
    ledger.note(f"{known.sum():,} stories keep their scores from the earlier run, and {new:,} were scored now.")
    kept = scored.loc[rows.loc[known, CONTENT]].set_axis(rows.index[known])
    return pd.concat([kept, *([] if known.all() else [predictor.predict(rows[~known], ledger)])]).loc[rows.index]


def _predictions(
    name: str, fold: str, predictor: Predictor, rows: pd.DataFrame, scored: pd.DataFrame | None, ledger: Ledger
) -> pd.DataFrame:
    outputs = {name: _outputs(predictor, rows, scored, ledger)}
    if isinstance(predictor, Stacked) and len(labelled := rows[rows["split"] != "predict"]):
        outputs |= {f"{name}_{head}": own for head, own in predictor.predict_heads(labelled).items()}
    rows = rows.assign(target=rows[predictor.label]) if isinstance(predictor, Relabelled) else rows
    keys = [*KEYS, *rows.columns.intersection([*FORECAST_KEYS, CONTENT])]
    return pd.concat(rows.assign(model=model, fold=fold)[keys].join(own, how="right") for model, own in outputs.items())
