"""From options to a finished run, on as many ranks as they ask for. Every interface starts a run here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..console import console
from ..errors import machine_faults
from ..ledger import digest
from .identity import Identity, settings
from .options import check_options
from .team import lead

RUNS = Path("runs")
PREPARED = "Everything is fetched and checked. Without prepare=true, the same command now needs no network."


def start(config: Mapping[str, Any]) -> Path | None:
    if not config["prepare"]:
        return run_experiment(config)
    prepare_experiment(config)
    console.print(PREPARED)
    return None


@machine_faults()
def run_experiment(config: Mapping[str, Any], root: Path = RUNS, wait: bool = False) -> Path:
    check_options(config)

    def work() -> Path:
        # Imported once the other ranks have been started.
        from .claim import check_usable

        if path := None if config["run_dir"] is None else Path(str(config["run_dir"])).expanduser().absolute():
            check_usable(path)
        from .runner import Runner

        return Runner(config).run(path, root, wait)

    return lead(config["trainer"], digest(settings(config)), work)


@machine_faults()
def prepare_experiment(config: Mapping[str, Any]) -> Identity:
    """In this one process, and on a CPU: a login node has a network and no GPU."""
    check_options(config)
    from .runner import Runner

    return Runner(_on_cpu(config)).prepare()


def _on_cpu(section: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: _on_cpu(value) if isinstance(value, Mapping) else "cpu" if key == "accelerator" else value
        for key, value in section.items()
    }
