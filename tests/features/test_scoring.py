import json

import numpy as np
import pytest
import torch
from scipy.special import softmax

from tonecast.features import scoring
from tonecast.features.hardware import pick_dtype
from tonecast.features.int8 import Int8Linear
from tonecast.features.score_error import Calibration, find_sensitive_rows, splice_texts
from tonecast.models.bert_predictor import BertPredictor

CPU = torch.device("cpu")
CLASS_SCORES = [-1.0, 0.0, 1.0]
needs_int8 = pytest.mark.skipif(not torch.cpu.get_capabilities().get("avx2"), reason="int8 needs an x86 CPU")


@pytest.fixture
def fitted(own_run, sample):
    """A trained network and new texts."""
    network = type(own_run.predictor.network).from_pretrained(own_run.path / "model")
    return network, own_run.predictor.windower(sample.news["text"].unique()[:1500].tolist()).windows


@needs_int8
def test_an_int8_product_is_close_and_never_overflows():
    torch.manual_seed(0)
    layer, values = torch.nn.Linear(64, 32), torch.randn(50, 64)
    layer.weight.data[0], values[0], values[1] = 1.0, 9.0, 0.0
    with torch.inference_mode():
        torch.testing.assert_close(Int8Linear(layer)(values), layer(values), atol=0.15, rtol=0.01)


@needs_int8
def test_two_int8_products_with_a_gelu_between_are_close_and_never_overflow():
    torch.manual_seed(0)
    widen, narrow, values = torch.nn.Linear(32, 64), torch.nn.Linear(64, 32), torch.randn(50, 32)
    widen.weight.data.abs_()
    narrow.weight.data[0], values[0], values[1] = 0.1, 9.0, -9.0
    with torch.inference_mode():
        ours = Int8Linear(narrow, after_gelu=True).after_gelu(Int8Linear(widen), values)
        exact = narrow(torch.nn.functional.gelu(widen(values)))
    assert ((ours - exact).norm(dim=1) < 0.03 * exact.norm(dim=1)).all()


def compute_scores(logits):
    return softmax(logits, axis=1) @ CLASS_SCORES


@needs_int8
@pytest.mark.parametrize("stage", ["int8", "bf16", "bf16_network"])
def test_scores_near_decision_boundaries_are_within_tolerance_of_fp32(fitted, monkeypatch, stage):
    if stage != "int8" and pick_dtype("bf16", CPU) != torch.bfloat16:
        pytest.skip("this CPU has no bf16 kernels")
    monkeypatch.setattr(scoring, "_list_low_precision_stages", lambda *_: [stage])
    # At no cost, the stage is selected however many texts it leaves to fp32.
    monkeypatch.setitem(scoring.RELATIVE_COSTS, stage, 0)
    network, texts = fitted
    scorer = scoring.Scorer(network, CPU, "auto", class_scores=CLASS_SCORES)
    scorer.calibrate(texts[:150])
    held_out = splice_texts(texts[150:], 600)
    actual, expected = scorer(held_out), scoring.Scorer(network, CPU, "auto")(held_out)
    assert scorer.stages == [stage, "fp32"]
    assert network.dtype == torch.float32
    assert 1e-4 < np.abs(compute_scores(actual) - compute_scores(expected)).max() <= 0.05
    assert np.mean(actual.argmax(1) == expected.argmax(1)) >= 0.995
    unbatched = np.concatenate([scorer([text]) for text in held_out[:40]])
    assert np.median(np.abs(unbatched - actual[:40])) < 1e-5


def test_sensitive_rows_are_near_ties_or_have_steep_scores():
    # Confident; a near tie; negative against positive; neutral against positive, where the score is half as steep.
    logits = np.array([[0, 0, 6], [-9, 0, 0.05], [0, -9, 0.5], [-9, 0, 0.5], [np.nan, 0, 0]])
    assert find_sensitive_rows(logits, 0.16, np.array(CLASS_SCORES)).tolist() == [False, True, True, False, True]


@pytest.mark.parametrize(
    "rescored_fractions, expected",
    [
        ({}, ["fp32"]),
        ({"int8": 0.05, "bf16": 0.01}, ["int8", "bf16", "fp32"]),
        ({"int8": 0.4, "bf16": 0.05}, ["bf16", "fp32"]),
        ({"int8": 0.11, "bf16": 0.0}, ["bf16", "fp32"]),
        ({"int8": 0.3}, ["int8", "fp32"]),
        ({"int8": 0.4}, ["fp32"]),
        ({"int8": 0.9, "bf16": 0.5}, ["fp32"]),
    ],
)
def test_stages_are_the_cheapest_calibrated_sequence(fitted, monkeypatch, rescored_fractions, expected):
    monkeypatch.setattr(scoring, "_list_low_precision_stages", lambda *_: ["int8", "bf16"])
    calibrations = {stage: Calibration(0.1, fraction) for stage, fraction in rescored_fractions.items()}
    assert scoring.Scorer(fitted[0], CPU, "auto", calibrations, CLASS_SCORES).stages == expected


@needs_int8
def test_int8_is_rejected_with_large_errors_or_few_validation_texts(fitted, monkeypatch):
    network, texts = fitted
    scorer = scoring.Scorer(network, CPU, "auto", class_scores=CLASS_SCORES)
    scorer.calibrate(texts[:99])
    assert scorer.stages == ["fp32"]
    monkeypatch.setattr("tonecast.features.int8.LARGEST_WEIGHT", 1)
    scorer.calibrate(texts[:100])
    assert "int8" in scorer.calibrations and "int8" not in scorer.stages


@needs_int8
def test_calibrations_are_saved_and_a_model_without_them_scores_in_fp32(own_run, tmp_path):
    assert "int8" in own_run.predictor.scorer.calibrations
    own_run.predictor.save(tmp_path)
    assert BertPredictor.load(tmp_path, "cpu", None).scorer.calibrations == own_run.predictor.scorer.calibrations
    settings = json.loads((tmp_path / "scoring.json").read_text())
    del settings["calibrations"]
    (tmp_path / "scoring.json").write_text(json.dumps(settings | {"tie_margin": 0.3}))
    assert BertPredictor.load(tmp_path, "cpu", None).scorer.stages == ["fp32"]


@pytest.mark.parametrize("precision", ["auto", "bf16"])
def test_bf16_falls_back_to_fp32_without_onednn_kernels(fitted, monkeypatch, precision):
    monkeypatch.setattr("tonecast.features.hardware._has_onednn_bf16", lambda: False)
    calibrations = {"bf16": Calibration(0.1, 0.01)}
    assert pick_dtype(precision, CPU) == torch.float32
    assert scoring.Scorer(fitted[0], CPU, precision, calibrations, CLASS_SCORES).stages == ["fp32"]


@pytest.mark.parametrize("features, dtype", [({"avx2": True}, torch.float32), ({"amx_bf16": True}, torch.bfloat16)])
def test_bf16_only_where_the_hardware_has_it(monkeypatch, features, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: features)
    monkeypatch.setattr("tonecast.features.hardware._has_onednn_bf16", lambda: True)
    assert pick_dtype("auto", CPU) == dtype
