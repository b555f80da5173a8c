from pathlib import Path

import pytest

import tonecast


@pytest.fixture(scope="session")
def stoppable(brief):
    """A command's words for a run that waits to be stopped, with no checkpoint but the one that the stop asks for."""
    own = [f"--config-dir={Path(__file__).parent / 'components'}", "experiment=bvanet", *brief]
    return [*own, "model._target_=dawdling.BertClassifier", "trainer.checkpoint_seconds=1e6", "trainer.devices=2"]


@pytest.fixture(scope="session")
def unbroken_on_two(brief, once):
    return once("on_two", lambda folder: tonecast.train("bvanet", brief, "trainer.devices=2", run_dir=folder))
