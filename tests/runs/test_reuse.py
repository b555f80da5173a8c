"""from_run with a model of another experiment."""

import pytest

import tonecast
from tonecast import InputError
from tonecast.runs.config import compose_experiment
from tonecast.runs.reuse import check_model_type

# The experiments that can reuse each saved run.
COMPATIBLE_EXPERIMENTS = {
    "svm": {"bvanet", "isc"},
    "price": {"mdrm"},
    "logit": {"earnings"},
    "bank_failure": {"ratings", "bank_failure"},
    "pretrain": {"pretrain"},
}


@pytest.mark.parametrize("experiment", sorted(set().union(*COMPATIBLE_EXPERIMENTS.values())))
def test_model_of_another_type_is_rejected(get_released_run, experiment):
    datamodule_path = compose_experiment(experiment)["data"]["_target_"]
    for name, compatible in COMPATIBLE_EXPERIMENTS.items():
        run = tonecast.load(get_released_run(name))
        if experiment in compatible:
            check_model_type(run, experiment, datamodule_path)
        else:
            with pytest.raises(InputError, match=f"but experiment={experiment} requires"):
                check_model_type(run, experiment, datamodule_path)


@pytest.mark.parametrize(
    "name, experiment, message",
    [
        ("logit", "bvanet", "holds an earnings model"),
        ("pretrain", "isc", "pass model.encoder="),
        ("bank_failure", "ratings", "predicts the classes"),
    ],
)
def test_incompatible_model_is_rejected_before_the_run_starts(tmp_path, get_released_run, name, experiment, message):
    with pytest.raises(InputError, match=message):
        tonecast.train(experiment, baselines=None, from_run=get_released_run(name) / "model", run_dir=tmp_path / "run")
    assert not (tmp_path / "run").exists()
