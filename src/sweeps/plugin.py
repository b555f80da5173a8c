"""The sweeper that Hydra calls for -m. It is loaded by every command, so it imports nothing heavy.

Hydra's own grid gives up at a trial that is killed. Its Optuna plugin, on resuming, runs the whole budget again and
repeats its draws, and it would search over seeds for a lucky one.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig

from ..errors import InputError
from ..runs.config import resolved
from .space import Space, read_space


@dataclass
class TonecastSweeper(Sweeper):
    """The options are described in conf/hydra/sweeper/tonecast.yaml."""

    n_trials: int | None
    params: Mapping[str, Any] | None
    n_jobs: int | None
    storage: str | None
    study_name: str | None
    full_runs: bool | None

    def setup(self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig) -> None:
        self.hydra_context, self.config = hydra_context, config

    def sweep(self, arguments: list[str]) -> None:
        for key, count in {"n_trials": self.n_trials, "n_jobs": self.n_jobs}.items():
            if count is not None and (type(count) is not int or count < 1):
                raise InputError(f"hydra.sweeper.{key} must be a whole number from 1 up, not {count}.")
        assert self.hydra_context is not None and self.config is not None
        space = read_space(self.params, arguments, self.hydra_context)
        _check_options(space, self.hydra_context, self.config)
        from .sweep import Sweep

        Sweep(self, space).run()


def _check_options(space: Space, context: HydraContext, config: DictConfig) -> None:
    """A slip that would fail every trial is told before anything large is imported."""
    from ..runs.options import check_options

    compose = context.config_loader.load_sweep_config
    space.sound(lambda setting: check_options(resolved(compose(config, space.runs(setting)[0]))))
