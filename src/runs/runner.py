"""The one way through: data, models on each fold, one predictions table, tasks, report."""

import platform
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from .. import ranks
from ..atomic import write_json
from ..console import console
from ..contracts import Findings, Fold, HasAlternativeReading, Pretrained, RunView, Skipped, Table
from ..errors import InputError
from ..ledger import Ledger, digest, folder_digest
from ..tracking.protocol import Tracking
from . import claim, folder, publishing, reuse
from .analysis import add_table_notes, analyse, verify_claims
from .components import build_data, build_experiment, import_models
from .fitting import NOTHING_FITTED, Fitting
from .identity import Identity, identify, library_versions
from .opening import verify_encoder, verify_model
from .options import is_trusted, model_sections
from .report import banner_of, print_summary, write_report
from .result_tables import find_text_columns
from .saved import Run
from .stages import Stages


class Runner:
    def __init__(self, config: Mapping[str, Any]) -> None:
        """The inputs are read before the models' libraries are imported, so that a fault in them is told sooner."""
        self.config, self.ledger = config, Ledger()
        self.stages = Stages(self.ledger)
        self.skipped: dict[str, str] = {}
        self.trust = is_trusted(config)
        self.reused: Run | None = None
        if config["from_run"] is not None:
            if not config.get("model"):
                raise InputError(f"experiment={config['name']} has no model, so it has no use for from_run.")
            self.reused = Run(str(config["from_run"]), *self._hardware(), config["trust"])
            reuse.check_model_type(self.reused, config["name"], config["data"]["_target_"])
            verify_model(self.reused.model_folder)
        for encoder in {str(options.get("encoder") or "") for options in model_sections(config).values()} - {""}:
            verify_encoder(Path(encoder).expanduser())
        with self.stages.timed("data"):
            self.data = build_data(config)
            if self.banner:
                console.print(self.banner, style="bold")
            self.data.load(self.ledger)
        with self.stages.timed("setup"):
            # On every rank, so that all import their libraries at the same time.
            ranks.on_every_rank(import_models, [config] * ranks.size())
            self.experiment = experiment = build_experiment(config, self.data)
        self.served, self.models, self.tasks = experiment.served, dict(experiment.models), dict(experiment.tasks)
        if self.reused:
            del self.models[self.served]
            self.served = self.reused.card["model"]
            self.models.pop(self.served, None)

    def _hardware(self) -> tuple[str, str | None]:
        """A saved model keeps its own precision unless the user names one."""
        trainer = self.config["trainer"]
        return trainer["accelerator"], None if trainer["precision"] == "auto" else str(trainer["precision"])

    @property
    def banner(self) -> str | None:
        return banner_of(self.data.simulated, bool(self.reused and self.reused.card["simulated"]))

    def prepare(self) -> Identity:
        """Fetch and check everything that the run needs, and write nothing of its own."""
        folds, identity = self._load()
        self._check(folds)
        return identity

    def run(self, path: Path | None, root: Path, wait: bool) -> Path:
        """With no `path`, a folder under `root`. `wait` for one that is held, or refuse it."""
        folds, identity = self._load()
        path = path or root.absolute() / f"{self.config['name']}-{digest(identity)}"
        claim.check_same(path, identity)
        if self.config["fresh"] or not folder.is_finished(path):
            self._check(folds)
        with claim.claimed(path, identity, self.config["fresh"], wait):
            self._carry_out(folds, path)
        console.print(f"Report: {path / folder.REPORT}")
        return path

    def _load(self) -> tuple[Sequence[Fold], Identity]:
        with self.stages.timed("data"):
            folds = self.data.folds()
        for line in self.ledger.lines():
            console.print(line, style="dim")
        folds = self._narrowed(folds)
        inputs = {option: digest(files) for option, files in self.ledger.inputs.items()}
        if self.reused:
            inputs["from_run"] = folder_digest(self.reused.model_folder)
        with self.stages.timed("checks"):
            for name, model in self.models.items():
                if isinstance(model, Pretrained):
                    inputs |= {f"{self.experiment.sections[name]}.{key}": own for key, own in model.fetch().items()}
        return folds, identify(self.config, inputs, [self.data, *self.models.values(), *self.tasks.values()])

    def _narrowed(self, folds: Sequence[Fold]) -> Sequence[Fold]:
        """Leave out the baselines that cannot learn, and whatever a trial does not need."""
        if bool(folds) != bool(self.served):
            raise InputError(f"This data {'needs a' if folds else 'has nothing for a'} model. Name another experiment.")
        if folds and all(fold.train.empty for fold in folds):
            for name in [name for name, own in self.models.items() if name != self.served and own.learns(folds[0])]:
                del self.models[name]
                self._skip(name, "this baseline has nothing to train on")
        if not (objective := self.experiment.objective):
            return folds
        if all(fold.val.empty for fold in folds):
            raise InputError(
                "A sweep chooses on validation rows, and there are none. Use this experiment's sweep=NAME, which sets "
                "some aside, as data.val_share=0.2 or data.val_year=true does."
            )
        for name in [name for name in self.tasks if name != objective.task]:
            del self.tasks[name]
            self.skipped[name] = "a trial leaves out what its objective does not need"
        return [_labelled_only(fold) for fold in folds]

    def _check(self, folds: Sequence[Fold]) -> None:
        """Whatever can be wrong with the inputs is found here, before any training and before a folder is made."""
        with self.stages.timed("checks"):
            if self.reused:
                reuse.check_classes(self.reused, folds)
            for name, model in list(self.models.items()):
                try:
                    for fold in folds:
                        # Baselines are there to be compared, which takes labels, so they get no unlabelled rows.
                        model.check(fold if name == self.served else _labelled_only(fold))
                except Skipped as reason:
                    if name == self.served:
                        raise InputError(f"{name} cannot be fitted: {reason}.") from None
                    del self.models[name]
                    self._skip(name, str(reason))

    def _skip(self, name: str, reason: str) -> None:
        self.skipped[name] = reason
        console.print(f"Skipped {name}: {reason}.")

    def _carry_out(self, folds: Sequence[Fold], path: Path) -> None:
        tracker, logs = self.experiment.tracker, path / folder.LOGS
        if finished := folder.is_finished(path):
            verify_model(path / "model")
            console.print("This run is finished already. fresh=true would do it again.")
        if not (finished and tracker.has(logs)):
            with tracker.open(logs, path.name, self.config) as tracking:
                if finished:
                    publishing.replay_curves(Run(path, trust=self.trust), tracking)
                else:
                    self._work(folds, path, tracking)
                tracking.publish(
                    partial(publishing.results, Run(path, trust=self.trust), folds, self.experiment.objective)
                )
        shutil.rmtree(path / folder.CHECKPOINTS, ignore_errors=True)

    def _work(self, folds: Sequence[Fold], path: Path, tracking: Tracking) -> None:
        data, seed = self.data, self.config["seed"]
        folder.write_config(path, self.config)
        if ranks.size() > 1:
            self.ledger.note(f"Networks were trained and run on {ranks.size()} devices.")
        fitting = Fitting(
            data,
            self.models,
            self.served,
            self.reused,
            seed,
            *self._hardware(),
            self.trust,
            path,
            self.stages,
            tracking,
            reuse.read_encoder_training_rows((self.config.get("model") or {}).get("encoder")),
        )
        predictors, predictions = fitting.run(folds)
        folder.write_predictions(path, predictions)
        fitted_on = fitting.fitted_on(folds[-1], self.served) if folds else NOTHING_FITTED
        view = RunView(seed, self.served, predictions, fitted_on, data.inputs, predictors, {})
        findings = analyse(self.tasks, view, self.stages, self._skip)
        if isinstance(data, HasAlternativeReading) and (reading := data.alternative_reading):
            with self.stages.timed("alternative_reading"):
                verify_claims(findings, self.tasks, view, reading, path, self.ledger)
        if self.banner:
            findings = [add_table_notes(result, [self.banner]) for result in findings]
        self._write(findings, path)
        if objective := self.experiment.objective:
            # Test results on screen would invite choosing by them.
            console.print(f"{objective.name}: {objective.value(predictions, self.served):.4f}")
        else:
            print_summary(findings, self.banner)

    def _write(self, findings: list[Findings], path: Path) -> None:
        try:
            with self.stages.timed("report"):
                folder.write_findings(path, findings)
                write_report(path, findings, self._record(findings), self.banner)
            # Last of all: a folder with this file holds a finished run.
            write_json(path / folder.RECORD, self._record(findings))
        finally:
            for name in () if folder.is_finished(path) else (folder.REPORT, folder.METRICS):
                (path / name).unlink(missing_ok=True)

    def _record(self, findings: Sequence[Findings]) -> dict[str, Any]:
        tables = [item for finding in findings for item in finding.evidence if isinstance(item, Table)]
        return {
            "format_version": folder.FORMAT_VERSION,
            "experiment": self.config["name"],
            "model": self.served or None,
            "simulated": self.data.simulated,
            "seed": self.config["seed"],
            "from_run": self.reused and str(self.reused.path),
            "versions": {"python": platform.python_version()} | library_versions(),
            "inputs": self.ledger.checksums,
            "dropped": self.ledger.dropped,
            "notes": self.ledger.notes,
            "skipped": self.skipped,
            "tables_with_texts": [table.name for table in tables if table.quotes],
            "text_columns": {table.name: find_text_columns(table.rows) for table in tables},
            "seconds": self.stages.seconds,
        }


def _labelled_only(fold: Fold) -> Fold:
    return replace(fold, predict=fold.predict.iloc[:0])
