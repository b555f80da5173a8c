"""The command that runs a trial again, by itself and in full."""

import shlex
import sys
from pathlib import Path

from hydra.errors import HydraException
from omegaconf import DictConfig

from ..runs.config import resolved
from ..runs.identity import settings
from .space import Space
from .trials import Trial, Trials

OF_THE_SWEEP = ("sweep", "run_dir", "fresh", "trial", "experiment")


def rerun_command(trial: Trial, space: Space, trials: Trials) -> str:
    program, overrides = Path(sys.argv[0]), space.overrides(trial.setting)
    in_sweep = trials.compose(overrides)
    hydra = in_sweep.hydra
    kept = [f"experiment={hydra.runtime.choices['experiment']}"]
    kept += [own for own in overrides if _key(own) not in OF_THE_SWEEP]
    if not _same(kept, in_sweep, trials):
        # The sweep's file sets more than its space, so it stays, with its search turned off.
        kept += [own for own in overrides if _key(own) == "sweep"]
        kept += ["hydra.sweeper.n_trials=null", "hydra.sweeper.params=null"]
    if space.seeds:
        kept.append(f"seed={','.join(space.seeds)}")
    if not trials.local:
        kept += [own for own in hydra.overrides.hydra if _key(own).startswith(("hydra.launcher", "hydra/launcher"))]
    return shlex.join([
        *(["python", sys.argv[0]] if program.suffix == ".py" else [program.name]),
        *(["-m"] if space.seeds or not trials.local else []),
        *(f"--config-dir={own.path}" for own in hydra.runtime.config_sources if own.provider == "command-line"),
        *kept,
    ])  # fmt: skip


def _same(overrides: list[str], in_sweep: DictConfig, trials: Trials) -> bool:
    try:
        alone = trials.compose_alone(overrides)
    except HydraException:
        return False
    return settings(resolved(alone)) == settings(resolved(in_sweep)) | {"trial": False}


def _key(override: str) -> str:
    return override.lstrip("+").partition("=")[0]
