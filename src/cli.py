"""The command line. The heavy libraries are imported only once the options have been understood."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from omegaconf import DictConfig, OmegaConf

from . import collector  # noqa: F401
from .errors import InputError, machine_faults
from .runs.config import CONFIG_MODULE, as_typed, explained, resolved
from .runs.own_code import add_config_dir
from .runs.scoring_options import check_scoring
from .signals import Stopped, handling, requeue, stop
from .sweeps.plugin import TonecastSweeper
from .sweeps.slurm import slurm_cpus, slurm_gpus


def train() -> None:
    Plugins.instance().register(TonecastSweeper)
    for resolver in (slurm_cpus, slurm_gpus):
        OmegaConf.register_resolver(resolver.__name__, resolver, replace=True)
    _main("train", _train)


def predict() -> NoReturn:
    _main("predict", _predict)
    # The output is whole and closed. Taking the libraries apart would add a seventh to the time of a short file.
    atexit._run_exitfuncs()
    print(end="", flush=True)
    os._exit(0)


def _main(config_name: str, command: Callable[[DictConfig], None]) -> None:
    # Otherwise Hydra prints its own words for a mistake in the options, and exits.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    with _plainly(), handling(SIGTERM=stop, SIGUSR1=requeue):
        sys.argv[1:] = map(as_typed, sys.argv[1:])
        for flag, value in zip(sys.argv, [*sys.argv[1:], ""], strict=True):
            if flag.partition("=")[0] in ("--config-dir", "-cd"):
                add_config_dir(flag.partition("=")[2] or value)
        try:
            hydra.main(f"pkg://{CONFIG_MODULE}", config_name)(_plainly()(command))()
        except Stopped:
            print("Stopped. The same command goes on from here.", file=sys.stderr)
            raise


@contextmanager
def _plainly() -> Iterator[None]:
    """The user's mistakes end in one message and a failing exit code. Ours keep their traceback."""
    try:
        with explained(), machine_faults():
            yield
    except InputError as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")


def _train(config: DictConfig) -> None:
    if HydraConfig.get().sweeper.get("n_trials") is not None:
        raise InputError("A sweep needs -m, as in: python train.py -m sweep=bvanet")
    if HydraConfig.get().runtime.choices["hydra/launcher"] != "basic":
        raise InputError("A launcher needs -m. Without it the run would stay on this machine.")
    options = resolved(config)
    from .runs.launch import start

    start(options)


def _predict(config: DictConfig) -> None:
    options = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
    check_scoring(options)
    from .runs.team import lead

    def work() -> None:
        from .runs.scoring import score_files

        score_files(options)

    lead(options["trainer"], repr(options), work)
