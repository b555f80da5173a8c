import os
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from tonecast.features.vectors import SentenceEncoder

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CALLS = [["Yes.", "Margins fell by far more than we had expected."], ["Thank you, and good morning.", "Yes."]]


@pytest.mark.parametrize(
    "packed, precision, least", [(True, "fp32", 0.9999), (True, "auto", 0.9999), (False, "fp32", 0.9999)]
)
def test_vectors_are_the_stock_models_mean_states(small_encoder, packed, precision, least):
    name = str(small_encoder) if packed else SST2
    tokens = transformers.AutoTokenizer.from_pretrained(name)([*CALLS[0], *CALLS[1]], padding=True, return_tensors="pt")
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(name)(tokens.input_ids, tokens.attention_mask).last_hidden_state
    stock = torch.nn.functional.normalize((states * tokens.attention_mask[..., None]).sum(1)).numpy()
    ours = np.vstack(SentenceEncoder(name, "cpu", precision)(CALLS)).astype(float)
    assert (ours * stock).sum(1).min() > least - 1e-3


def test_vectors_are_never_computed_in_int8(small_encoder):
    assert SentenceEncoder(small_encoder, "cpu", "auto")._scorer.stages in (["bf16"], ["bf16_network"], ["fp32"])


def test_a_saved_copy_shares_the_cache_and_a_damaged_entry_is_made_again(tmp_path, small_encoder, monkeypatch):
    monkeypatch.setenv("TONECAST_CACHE", str(tmp_path / "cache"))
    encoder = SentenceEncoder(str(small_encoder), "cpu", "fp32")
    first = encoder(CALLS)
    encoder.save(tmp_path / "copy")
    copy = SentenceEncoder(str(tmp_path / "copy"), "cpu", "fp32")
    with monkeypatch.context() as patch:
        patch.setattr(copy, "encode", None)
        assert np.array_equal(copy(CALLS), first)
    entry, _ = Path(os.environ["TONECAST_CACHE"]).rglob("*.npy")
    entry.write_bytes(entry.read_bytes()[:200])
    assert np.allclose(copy(CALLS), first, atol=1e-3)
