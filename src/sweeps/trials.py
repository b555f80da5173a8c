"""Running a sweep's trials through Hydra's launcher, here or on SLURM."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path

from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig
from submitit.core.utils import UncompletedJobError

from ..console import console
from ..errors import InputError
from ..runs.config import quoted, resolved
from ..runs.launch import run_experiment
from .isolation import isolated
from .space import Setting, Space


@dataclass(frozen=True)
class Trial:
    """One setting, with a run folder for each seed or else the reason why not."""

    number: int
    setting: Setting
    runs: list[str]
    error: str | None = None


def at_once[Item, Result](function: Callable[[Item], Result], items: Sequence[Item], count: int) -> Iterable[Result]:
    """The threads only wait for jobs. They are daemons, so Ctrl-C need not wait for those to end."""
    if count == 1 or len(items) < 2:
        return list(map(function, items))
    with ThreadPool(min(count, len(items))) as pool:
        return pool.map(function, items, chunksize=1)


def _job(root: Path, group: str, config: DictConfig) -> str | InputError:
    """What the launcher calls, wherever it has put the trial."""
    options = resolved(config)
    if options["logger"].get("group", group) is None:
        options["logger"]["group"] = group
    try:
        # A job of an earlier start of this sweep may still be at work in the folder.
        return str(isolated(partial(run_experiment, root=root, wait=True), options))
    except InputError as error:
        return error


class Trials:
    def __init__(self, context: HydraContext, config: DictConfig, space: Space) -> None:
        self._context, self._config, self._space = context, config, space
        self._composing = threading.Lock()
        self.local = config.hydra.runtime.choices["hydra/launcher"] == "basic"

    def compose(self, overrides: list[str]) -> DictConfig:
        with self._composing:
            return self._context.config_loader.load_sweep_config(self._config, overrides)

    def compose_alone(self, overrides: list[str]) -> DictConfig:
        return self._context.config_loader.load_configuration(
            self._config.hydra.job.config_name, overrides, RunMode.RUN
        )

    def run(self, root: Path, folder: Path, name: str, added: list[str], number: int, setting: Setting) -> Trial:
        added = [*added, f"hydra.sweep.dir={quoted(str(folder))}"]
        runs = [[*overrides, *added] for overrides in self._space.runs(setting)]
        console.print(f"\nTrial {number}: {' '.join(f'{key}={value}' for key, value in setting.items())}", style="bold")
        launch = partial(self._launch, partial(_job, root, name), number)
        outcomes = list(at_once(launch, runs, 1 if self.local else len(runs)))
        if errors := [str(outcome) for outcome in outcomes if isinstance(outcome, Exception)]:
            console.print(f"Trial {number} failed. {errors[0]}", style="yellow")
            return Trial(number, setting, [], errors[0])
        return Trial(number, setting, list(map(str, outcomes)))

    def _launch(self, job: Callable[[DictConfig], object], number: int, overrides: list[str]) -> object:
        """One launch a run: of a batch, submitit would give no result at all if SLURM killed one of its jobs."""
        config = self.compose(overrides)
        with self._composing:
            launcher = Plugins.instance().instantiate_launcher(self._context, job, config)
        try:
            (returned,) = launcher.launch([overrides], number)
        except RuntimeError as error:
            if type(error) is not UncompletedJobError:
                raise InputError(f"The trial could not be submitted: {error}") from error
            return InputError(f"The job ended with no result. Its log is in {config.hydra.sweep.dir}.")
        try:
            return returned.return_value
        except Exception as error:
            return error
