"""One sweep from start to end: its folder, its trials and its leaderboard."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from omegaconf import OmegaConf

from ..console import console
from ..contracts import Table
from ..errors import InputError, listed
from ..ledger import digest
from ..runs import claim, folder
from ..runs.components import build_objective
from ..runs.config import resolved
from ..runs.identity import Identity
from ..runs.launch import PREPARED, prepare_experiment
from ..runs.placement import outside_launch
from ..runs.report import banner_of, print_summary, write_page
from ..runs.saved import Run
from .isolation import isolated
from .leaderboard import objective_values, rank
from .rerun import rerun_command
from .space import Setting, Space
from .trials import Trial, Trials, at_once

if TYPE_CHECKING:
    from .plugin import TonecastSweeper

SEARCHES_AT_ONCE = 4
MOST_AT_ONCE = 256


class Sweep:
    def __init__(self, options: TonecastSweeper, space: Space) -> None:
        assert options.hydra_context is not None and options.config is not None
        self.options, self.hydra = options, options.config.hydra
        self.space = space
        self.trials = Trials(options.hydra_context, options.config, space)
        self.first = self.trials.compose(space.runs(space.first())[0])
        self.config = resolved(self.first)
        self.objective = build_objective(self.config)
        self.competing = space.tunes or options.n_trials is not None
        # run_dir names the sweep's folder, unless it differs from run to run.
        self.own_dirs = OmegaConf.is_interpolation(self.first, "run_dir") or "run_dir" in space.varied
        self.short = self.competing if options.full_runs is None else not options.full_runs

    def run(self) -> None:
        if self.config["prepare"]:
            return self._prepare()
        if outside_launch().size > 1 or (self.trials.local and self.config["trainer"]["num_nodes"] != 1):
            raise InputError(
                "Start a sweep once, not on every rank. trainer.devices gives each trial its ranks, and "
                "hydra/launcher=submitit_slurm its nodes."
            )
        grid = None if self.options.n_trials else self.space.grid()
        identity = self._identify()
        name = f"{self.config['name']}-sweep-{digest(identity)}"
        given = None if self.own_dirs else self.config["run_dir"]
        # By default the runs lie beside the sweep's folder, where other commands find them too.
        root = Path(str(given or self.hydra.sweep.dir)).expanduser().absolute()
        home = root if given else root / name
        added = [*([] if self.own_dirs else ["run_dir=null"]), *(["trial=true"] if self.short else [])]

        def run(number: int, setting: Setting) -> Trial:
            return _unchanged(self.trials.run(root, home, name, added, number, setting), identity)

        jobs = 1 if self.trials.local else self.options.n_jobs or (MOST_AT_ONCE if grid else SEARCHES_AT_ONCE)
        claim.check_same(home, identity)
        with claim.claimed(home, identity, fresh=False, wait=False):
            console.print(f"Sweep: {home}")
            if grid:
                trials = list(at_once(lambda numbered: run(*numbered), list(enumerate(grid)), jobs))
            else:
                trials = self._search(home, name, run, jobs)
            self._conclude(home, name, trials)
        return None

    def _options_of(self, setting: Setting) -> dict[str, Any]:
        return resolved(self.trials.compose(self.space.runs(setting)[0]))

    def _prepare(self) -> None:
        """Here, whatever the launcher: it is the jobs that have no network."""
        for setting in self.space.to_fetch():
            prepare_experiment(self._options_of(setting))
        console.print(PREPARED)

    def _identify(self) -> Identity:
        """This reads every input once, so a mistake that would fail all trials stops the sweep before any starts."""
        found = self.space.sound(lambda setting: isolated(_identify_quietly, self._options_of(setting)))
        varied = {
            key: own if isinstance(own, list) else [own.start, own.end, *sorted(own.tags)]
            for key, own in sorted(self.space.varied.items())
        }
        own = {"seeds": self.space.seeds, "objective": self.objective.name, "trial": self.short}
        options = sorted({option for each in found for option in each["inputs"]})
        return {
            "settings": found[0]["settings"] | varied | own,
            "inputs": {option: [each["inputs"].get(option) for each in found] for option in options},
            "code": {name: version for each in found for name, version in each["code"].items()},
        }

    def _search(self, home: Path, name: str, run: Callable[[int, Setting], Trial], jobs: int) -> list[Trial]:
        from .search import Search, open_study

        def score(trial: Trial) -> float:
            return float(objective_values([trial], self.objective, choosing=True)[trial.number].mean(skipna=False))

        storage = self.options.storage or f"sqlite:///{home / 'study.db'}"
        fresh = self.config["fresh"] and "SLURM_RESTART_COUNT" not in os.environ
        study = open_study(storage, self.options.study_name or name, name, self.objective.maximised, fresh)
        return Search(study, self.space, self.config["seed"], home, run, score).run(self.options.n_trials or 0, jobs)

    def _conclude(self, home: Path, name: str, trials: Sequence[Trial]) -> None:
        trials = [
            trial if all(map(folder.is_finished, map(Path, trial.runs))) else replace(trial, error="Its run is gone.")
            for trial in trials
        ]
        board = rank(trials, self.objective, self.competing)
        # The sweep has just executed these runs' classes, and only their metadata is read here.
        runs = [Run(run, trust=True) for trial in trials if not trial.error for run in trial.runs]
        banners = (banner_of(run.record["simulated"], run.record["model"] and run.card["simulated"]) for run in runs)
        banner = next(filter(None, banners), None)
        commands = {trial.number: rerun_command(trial, self.space, self.trials) for trial in board.winners}
        for table in board.findings.evidence:
            assert isinstance(table, Table)
            folder.write_table(table, home)
        write_page(
            home / folder.LEADERBOARD,
            "leaderboard.html.j2",
            name=name,
            findings=board.findings,
            commands=commands,
            banner=banner,
        )
        print_summary([board.findings], banner)
        for number, command in commands.items():
            console.print(f"To rerun trial {number} in full:\n  {command}")
        console.print(f"Leaderboard: {home / folder.LEADERBOARD}")
        if not runs:
            raise InputError("Every trial failed.")


def _identify_quietly(config: Mapping[str, Any]) -> Identity:
    """Each trial will tell of its data itself."""
    console.quiet = True
    return prepare_experiment(config)


def _unchanged(trial: Trial, sweep: Identity) -> Trial:
    """Jobs may wait in a queue for days, and read whatever they find when they start."""
    for run in trial.runs:
        own = folder.read_json(Path(run) / claim.IDENTITY)
        code = [name for name, version in own["code"].items() if sweep["code"].get(name, version) != version]
        inputs = [name for name, files in own["inputs"].items() if files not in sweep["inputs"].get(name, [files])]
        if code or inputs:
            raise InputError(f"{listed(code + inputs)} changed while the sweep ran, so its trials cannot be compared.")
    return trial
