"""Weights & Biases: one W&B run for a run folder, however often that is stopped and taken up again."""

import json
import os
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import wandb

from ..atomic import write_json
from ..errors import InputError
from ..ledger import digest
from ..signals import Stopped
from .protocol import Results

# W&B's own limit for a table that its pages show. The CSV files go up whole.
MOST_ROWS = 10_000


@dataclass(frozen=True)
class Wandb:
    """The options are described in conf/logger/wandb.yaml."""

    project: str
    entity: str | None
    group: str | None
    tags: list[str]
    offline: bool
    upload_model: bool
    upload_texts: bool

    def _ticket(self, logs: Path) -> tuple[Path, dict[str, Any]]:
        """The W&B run that stands for this folder in this project and group, and the options that it was sent with."""
        # A W&B agent chooses the id itself.
        chosen = os.environ.get("WANDB_RUN_ID")
        path = logs / f"wandb-{digest([self.entity, self.project, self.group, chosen])}.json"
        # Drawn afresh, and not made from the folder's name: W&B never takes the id of a deleted run again.
        return path, json.loads(path.read_text()) if path.is_file() else {"id": chosen or secrets.token_hex(6)}

    def has(self, logs: Path) -> bool:
        return self._ticket(logs)[1].get("published") == asdict(self)

    @contextmanager
    def open(self, logs: Path, name: str, config: Mapping[str, Any]) -> Iterator[WandbRun]:
        path, ticket = self._ticket(logs)
        write_json(path, ticket)
        with _override_directory("WANDB_CACHE_DIR", logs / "wandb/cache", self.offline):
            run = self._start(logs, ticket["id"], name, config)
        # `wandb sync` reads the staged artifacts, and may run on a host that shares only the run directory.
        with _override_directory("WANDB_DATA_DIR", logs / "wandb/data", run.offline):
            try:
                yield WandbRun(run, self)
            except BaseException as error:
                _fail(run, preempted=isinstance(error, Stopped))
                raise
            run.finish()
        if not run.disabled:
            write_json(path, ticket | {"published": asdict(self)})

    def _start(self, logs: Path, run_id: str, name: str, config: Mapping[str, Any]) -> wandb.Run:
        # Crash reports, the console and the checkout's diff could all quote the user's texts.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        private = wandb.Settings(console="off", save_code=False, disable_git=True, quiet=True)
        try:
            return wandb.init(
                entity=self.entity,
                project=self.project,
                dir=logs,
                id=run_id,
                name=name,
                tags=self.tags or None,
                # By way of JSON, whose keys are all strings.
                config=json.loads(json.dumps(config)),
                group=self.group,
                mode="offline" if self.offline else None,
                reinit="create_new",
                resume="allow",
                settings=private,
            )
        except wandb.Error as error:
            raise InputError(
                f"W&B cannot be started: {error}\nWith no account or no network, add logger.offline=true."
            ) from error


@contextmanager
def _override_directory(variable: str, directory: Path, enabled: bool) -> Iterator[None]:
    """If `enabled`, set the environment variable `variable` to `directory` inside the block."""
    if not enabled:
        yield
        return
    previous = os.environ.get(variable)
    os.environ[variable] = str(directory)
    try:
        yield
    finally:
        if previous is None:
            del os.environ[variable]
        else:
            os.environ[variable] = previous


def _fail(run: wandb.Run, preempted: bool) -> None:
    try:
        if preempted:
            run.mark_preempting()
        run.finish(exit_code=1)
    except Exception:
        # A scheduler's signal ends the client's own process too. That must not hide the cause, now or at exit.
        with suppress(Exception):
            wandb.teardown(1)


class WandbRun:
    def __init__(self, run: wandb.Run, options: Wandb) -> None:
        self._run, self._options = run, options
        self._fits: set[str] = set()

    def log(self, fit: str, step: int, values: Mapping[str, float]) -> None:
        # If the client has died, training must still reach its checkpoint. The curves are in the folder too.
        with suppress(Exception):
            # An axis for each fit, since W&B's own step never goes back, and folds and resumed fits do.
            if fit not in self._fits:
                self._fits.add(fit)
                self._run.define_metric(f"{fit}/*", step_metric=f"{fit}/step")
            self._run.log({f"{fit}/{name}": value for name, value in {**values, "step": step}.items()})

    def publish(self, results: Callable[[bool], Results]) -> None:
        found = results(self._options.upload_texts)
        pages = {f"figures/{path.stem}": path.read_text(encoding="utf-8") for path in found.figures}
        shown = {name: wandb.Html(page, inject=False) for name, page in ({"report": found.report} | pages).items()}
        self._run.log(
            {**found.metrics, **shown} | {f"tables/{name}": _table(rows) for name, rows in found.tables.items()}
        )
        files = wandb.Artifact(f"results-{self._run.id}", "results")
        with files.new_file("report.html", encoding="utf-8") as report:
            report.write(found.report)
        for path in found.files:
            files.add_file(str(path), f"{path.parent.name}/{path.name}")
        self._run.log_artifact(files)
        if self._options.upload_model and found.model:
            self._run.log_artifact(found.model, f"model-{self._run.id}", "model")


def _table(rows: pd.DataFrame) -> wandb.Table:
    """By way of JSON, which turns dates into text and all kinds of missing value into one."""
    plain = json.loads(rows.head(MOST_ROWS).to_json(orient="split", date_format="iso", double_precision=15))
    return wandb.Table(columns=plain["columns"], data=plain["data"])
