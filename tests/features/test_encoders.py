"""Loading encoders from directories and from a mock Hub, which is an in-process transport with no socket."""

import hashlib
import json
import shutil
import threading

import httpx2
import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from huggingface_hub.utils._http import default_client_factory

from tonecast import InputError
from tonecast.features import encoders
from tonecast.features.embeddings import only_used_rows
from tonecast.features.vectors import SentenceEncoder

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "margins", "fell", "sales", "rose", "again"]
SENTENCES = ["margins fell", "sales rose again again", "sales fell again"]
DIMENSIONS = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
REPOSITORY = "example/encoder"


def write_encoder(directory, model_type="bert", pooling=None):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, vocab_size=len(WORDS), initializer_range=0.2, **DIMENSIONS)
    transformers.AutoModel.from_config(config).save_pretrained(directory)
    transformers.BertTokenizer(vocab={word: index for index, word in enumerate(WORDS)}).save_pretrained(directory)
    if pooling is not None:
        (directory / "1_Pooling").mkdir()
        (directory / "1_Pooling/config.json").write_text(json.dumps(pooling))
    return directory


def encode_sentences(name):
    return SentenceEncoder(name, "cpu", "fp32")([SENTENCES])[0]


@torch.no_grad()
def compute_expected_vectors(directory, pool):
    model, tokenizer = (cls.from_pretrained(directory) for cls in (transformers.AutoModel, transformers.AutoTokenizer))
    states = [model(tokenizer(text, return_tensors="pt").input_ids).last_hidden_state[0] for text in SENTENCES]
    return torch.nn.functional.normalize(torch.stack(list(map(pool, states)))).numpy()


@pytest.fixture
def hub_requests(tmp_path, monkeypatch):
    """Serve `tmp_path/hub` as REPOSITORY, and yield the list of requested paths."""
    paths = []

    def handle_request(request):
        paths.append(request.url.path)
        file = tmp_path / "hub" / request.url.path.split("/", 5)[-1]
        headers = {"X-Repo-Commit": "c" * 40}
        if "/tree/" in request.url.path:
            return httpx2.Response(200, json=[])
        if "/resolve/" not in request.url.path or not file.is_file():
            return httpx2.Response(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        content = file.read_bytes()
        return httpx2.Response(200, headers=headers | {"ETag": hashlib.sha256(content).hexdigest()}, content=content)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub_cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    huggingface_hub.set_client_factory(lambda: httpx2.Client(transport=httpx2.MockTransport(handle_request)))
    yield paths
    huggingface_hub.set_client_factory(default_client_factory)


@pytest.mark.parametrize("model_type", ["bert", "electra"])
@pytest.mark.parametrize(
    "pooling, pool",
    [
        (None, lambda states: states.mean(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ({"pooling_mode": "lasttoken"}, lambda states: states[-1]),
        ({"pooling_mode": "weightedmean"}, lambda states: sum((n + 1) * row for n, row in enumerate(states))),
        (
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_max_tokens": True},
            lambda states: torch.cat([states.max(0).values, states.sum(0) / len(states) ** 0.5]),
        ),
    ],
)
def test_sentence_vectors_follow_pooling_config_before_and_after_saving(tmp_path, model_type, pooling, pool):
    directory = write_encoder(tmp_path / "encoder", model_type, pooling)
    encoder, expected = SentenceEncoder(directory, "cpu", "fp32"), compute_expected_vectors(directory, pool)
    encoder.save(tmp_path / "saved")
    assert encoder.width == expected.shape[1]
    for loaded in (encoder, SentenceEncoder(tmp_path / "saved", "cpu", "fp32")):
        np.testing.assert_allclose(next(loaded.encode([SENTENCES])), expected, atol=1e-3)


def test_pooling_is_part_of_cache_key_and_fingerprint(tmp_path):
    directory = write_encoder(tmp_path / "encoder", pooling={"pooling_mode": "cls"})
    cls_encoder = SentenceEncoder(directory, "cpu", "fp32")
    shutil.rmtree(directory / "1_Pooling")
    mean_encoder = SentenceEncoder(directory, "cpu", "fp32")
    assert cls_encoder.fingerprint != mean_encoder.fingerprint
    assert not np.allclose(cls_encoder([SENTENCES]), mean_encoder([SENTENCES]), atol=0.01)


@pytest.mark.parametrize("pooling", [{"pooling_mode": "median"}, {"pooling_mode": 3}, {}, []])
def test_invalid_pooling_config_raises_input_error(tmp_path, pooling):
    with pytest.raises(InputError, match=r"1_Pooling.config\.json"):
        encode_sentences(write_encoder(tmp_path, pooling=pooling))


@pytest.mark.parametrize(
    "pooling, pool", [(None, lambda states: states.mean(0)), ({"pooling_mode": "cls"}, lambda states: states[0])]
)
def test_pooling_config_is_requested_from_hub_only_once(tmp_path, hub_requests, pooling, pool):
    expected = compute_expected_vectors(write_encoder(tmp_path / "hub", pooling=pooling), pool)
    np.testing.assert_allclose(encode_sentences(REPOSITORY), expected, atol=1e-3)
    hub_requests.clear()
    np.testing.assert_allclose(encode_sentences(REPOSITORY), expected, atol=1e-3)
    assert not hub_requests


def test_cached_encoder_loads_offline_without_pooling_config(tmp_path, hub_requests, monkeypatch, capsys):
    expected = compute_expected_vectors(write_encoder(tmp_path / "hub"), lambda states: states.mean(0))
    encoders.open_headless(REPOSITORY), encoders.open_tokenizer(REPOSITORY, for_training=False)
    huggingface_hub.set_client_factory(default_client_factory)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    np.testing.assert_allclose(encode_sentences(REPOSITORY), expected, atol=1e-3)
    assert "without 1_Pooling/config.json" in capsys.readouterr().out


def test_bin_weights_do_not_start_online_conversion(tmp_path, hub_requests, monkeypatch):
    directory, conversion_started = write_encoder(tmp_path / "hub"), threading.Event()
    torch.save(transformers.AutoModel.from_pretrained(directory).state_dict(), directory / "pytorch_model.bin")
    (directory / "model.safetensors").unlink()
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", lambda *_, **__: conversion_started.set())
    encoders.open_pretrained(transformers.AutoModel, REPOSITORY)
    assert any(path.endswith("pytorch_model.bin") for path in hub_requests)
    assert not conversion_started.wait(0.1)
    # Without the variable, transformers does start it, so the mock is able to detect a conversion.
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION")
    transformers.AutoModel.from_pretrained(REPOSITORY)
    assert conversion_started.wait(60)


def test_scaled_embeddings_train_as_with_the_full_table():
    config = transformers.Gemma3TextConfig(vocab_size=50, head_dim=8, num_key_value_heads=1, **DIMENSIONS)
    ids = torch.tensor([[2, 17, 30, 9], [2, 44, 17, 5]])

    def build_model():
        torch.manual_seed(0)
        return transformers.AutoModelForSequenceClassification.from_config(config)

    def train_one_step(model):
        logits = model(input_ids=ids).logits
        logits.square().sum().backward()
        torch.optim.SGD(model.parameters(), lr=0.1).step()
        return logits

    full, reduced = build_model(), build_model()
    with only_used_rows(reduced, ids.unique()):
        assert len(reduced.get_input_embeddings().weight) == len(ids.unique())
        torch.testing.assert_close(train_one_step(reduced), train_one_step(full))
    torch.testing.assert_close(reduced.state_dict(), full.state_dict())
