"""A search by Optuna, which goes on from wherever its storage says that it stood."""

import math
import os
import threading
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import optuna
from hydra.core.override_parser.types import IntervalSweep
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.samplers import RandomSampler, TPESampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import SQLAlchemyError

from ..console import console
from ..errors import InputError
from .space import Setting, Space
from .trials import Trial, at_once

# Drawn at random, before the earlier results begin to guide the next.
FIRST_TRIALS = 8
# Among listed values a draw may repeat a setting, which would teach nothing.
MOST_REDRAWS = 100


def open_study(storage: str, name: str, sweep: str, maximised: bool, fresh: bool) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        direction = StudyDirection.MAXIMIZE if maximised else StudyDirection.MINIMIZE
        create = partial(optuna.create_study, storage=storage, study_name=name, direction=direction)
        study = create(load_if_exists=True)
        if study.user_attrs.get("sweep", sweep) != sweep or (study.trials and not study.user_attrs):
            raise InputError(f"The study {name} was made with other settings, inputs or code. Name another.")
        # Where nothing but failures came, the fault was hardly in the settings, and they should not use up the budget.
        if study.trials and (fresh or not study.get_trials(states=(TrialState.COMPLETE, TrialState.RUNNING))):
            optuna.delete_study(study_name=name, storage=storage)
            study = create()
    except (SQLAlchemyError, ImportError) as error:
        raise InputError(f"The study's storage cannot be opened (hydra.sweeper.storage): {error}") from error
    study.set_user_attr("sweep", sweep)
    return study


class Search:
    def __init__(
        self,
        study: optuna.Study,
        space: Space,
        seed: int,
        home: Path,
        run: Callable[[int, Setting], Trial],
        score: Callable[[Trial], float],
    ) -> None:
        self._study, self._space, self._seed, self._home = study, space, seed, home
        self._run, self._score = run, score
        self._distributions = {key: _distribution(values) for key, values in space.varied.items()}
        self._asking = threading.Lock()

    def run(self, budget: int, jobs: int) -> list[Trial]:
        """Trials that were under way keep their settings, and so go on from their own checkpoints."""
        budget, earlier = int(min(budget, self._space.size)), self._tried()
        running = [trial for trial in earlier if trial.state == TrialState.RUNNING]
        if earlier:
            console.print(f"Going on with the study: {len(earlier) - len(running)} of {budget} trials have ended.")
        at_once(self._trial, [*running, *[None] * (budget - len(earlier))], jobs)
        ended = (self._study.user_attrs[f"trial {trial.number}"] for trial in self._tried())
        return [Trial(**own | {"runs": [os.path.normpath(self._home / run) for run in own["runs"]]}) for own in ended]

    def _tried(self) -> list[FrozenTrial]:
        return self._study.get_trials(states=(TrialState.RUNNING, TrialState.COMPLETE, TrialState.FAIL))

    def _trial(self, earlier: FrozenTrial | None) -> None:
        asked = earlier or self._ask()
        # A kill between a trial's draws leaves it with only some.
        trial = self._run(asked.number, self._space.first() | _spelt(asked.params))
        value = math.nan if trial.error else self._score(trial)
        if not math.isfinite(value):
            trial = replace(trial, error=trial.error or "The objective has no value.")
        with self._asking:
            # On the study, because Optuna lets only the process that asked for a trial write to it. The paths are
            # relative, so that the folders can be moved.
            runs = [os.path.relpath(run, self._home) for run in trial.runs]
            self._study.set_user_attr(f"trial {trial.number}", asdict(trial) | {"runs": runs})
            self._study.tell(trial.number, *((None, TrialState.FAIL) if trial.error else (value, TrialState.COMPLETE)))

    def _ask(self) -> optuna.Trial:
        with self._asking:
            tried = [trial.params for trial in self._tried()]
            for redraw in range(MOST_REDRAWS):
                # Seeded trial by trial, so that a study which was stopped draws what an unbroken one would have.
                seed = hash((self._seed, len(self._study.trials))) % 2**32
                guided = TPESampler(seed=seed, n_startup_trials=FIRST_TRIALS)
                self._study.sampler = RandomSampler(seed) if redraw else guided
                asked = self._study.ask(self._distributions)
                if asked.params not in tried or redraw == MOST_REDRAWS - 1:
                    break
                self._study.tell(asked, state=TrialState.PRUNED)
            return asked


def _distribution(values: list[str] | IntervalSweep) -> BaseDistribution:
    if isinstance(values, list):
        return CategoricalDistribution(values)
    kind: Any = IntDistribution if isinstance(values.start, int) else FloatDistribution
    try:
        distribution: BaseDistribution = kind(values.start, values.end, log="log" in values.tags)
    except ValueError as error:
        raise InputError(f"interval({values.start}, {values.end}) cannot be searched: {error}") from error
    return distribution


def _spelt(values: dict[str, Any]) -> Setting:
    """Three digits are all that matter of a rate, and keep the winner's command fit to read."""
    return {key: str(float(f"{value:.3g}") if isinstance(value, float) else value) for key, value in values.items()}
