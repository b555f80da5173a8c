import numpy as np
import pytest
import torch
import transformers
from helpers import MINILM
from torch.nn.functional import scaled_dot_product_attention
from torch.nn.utils.rnn import pad_sequence

from tonecast.features import attention
from tonecast.features.dropout import dropout
from tonecast.features.embeddings import only_used_rows
from tonecast.features.forward import text_logits
from tonecast.features.packed import can_pack
from tonecast.features.packing import Pack

LENGTHS = (7, 3, 40, 7, 2, 19, 7)
GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


def network(kind):
    torch.manual_seed(0)
    if kind == "minilm":
        return transformers.AutoModelForSequenceClassification.from_pretrained(MINILM, num_labels=3).eval()
    shape = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 4, "intermediate_size": 64}
    config = transformers.AutoConfig.for_model(kind, vocab_size=200, num_labels=3, initializer_range=0.2, **shape)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval()


def windows(lengths=LENGTHS):
    random = np.random.default_rng(0)
    return [random.integers(5, 200, length).astype(np.int32) for length in lengths]


def stock_logits(model, rows):
    ids = pad_sequence([torch.from_numpy(row).long() for row in rows], True, model.config.pad_token_id)
    return model(input_ids=ids, attention_mask=(ids != model.config.pad_token_id).long()).logits


def gradients(model, logits):
    model.zero_grad()
    torch.nn.functional.cross_entropy(logits, torch.arange(len(logits), device=logits.device) % 3).backward()
    return {name: parameter.grad.cpu().clone() for name, parameter in model.named_parameters()}


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("kind", ["minilm", "bert", "roberta", "xlm-roberta", "distilbert", "electra"])
def test_outputs_and_gradients_are_the_stock_models(kind, device):
    model, rows = network(kind), windows()
    assert can_pack(model) == (kind not in ("distilbert", "electra"))
    stock = stock_logits(model, rows)
    expected = gradients(model, stock)
    ours = text_logits(model.to(device), [[row] for row in rows])
    torch.testing.assert_close(ours.cpu(), stock, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(gradients(model, ours), expected, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("device", ["cpu", GPU])
def test_bf16_stays_close(device):
    model, rows = network("bert"), windows()
    stock = stock_logits(model, rows)
    expected = gradients(model, stock)
    with torch.autocast(device, torch.bfloat16):
        ours = text_logits(model.to(device), [[row] for row in rows])
    torch.testing.assert_close(ours.cpu(), stock, atol=0.1, rtol=0)
    found, exact = (torch.cat([each.flatten() for each in own.values()]) for own in (gradients(model, ours), expected))
    assert (found - exact).norm() < 0.1 * exact.norm()


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("kind", ["bert", "roberta", "distilbert"])
def test_a_network_cast_whole_to_bf16_stays_close(kind, device):
    """As it scores on a GPU, and on a CPU whose products oneDNN cannot take over."""
    model, rows = network(kind), windows()
    with torch.inference_mode():
        stock = stock_logits(model, rows)
        ours = text_logits(model.to(device, torch.bfloat16), [[row] for row in rows])
    torch.testing.assert_close(ours.cpu(), stock, atol=0.15, rtol=0)


def test_the_dropout_route_through_attention_computes_the_same():
    model, rows = network("bert"), windows()
    stock = stock_logits(model, rows)
    expected = gradients(model, stock)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 1e-12
    ours = text_logits(model.train(), [[row] for row in rows])
    torch.testing.assert_close(gradients(model, ours), expected, atol=1e-5, rtol=1e-3)


def test_training_applies_as_much_dropout_as_the_stock_model():
    model, rows = network("bert").train(), windows([12]) * 2000
    with torch.no_grad():
        ours, stock = text_logits(model, [[row] for row in rows]), stock_logits(model, rows)
    torch.testing.assert_close(ours.std(0), stock.std(0), atol=0, rtol=0.08)


def test_a_very_long_text_is_the_mean_of_its_windows():
    model, rows = network("bert"), windows([500] * 12)
    stock = stock_logits(model, rows).mean(0, keepdim=True)
    expected = gradients(model, stock)
    ours = text_logits(model, [rows])
    torch.testing.assert_close(ours, stock, atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(gradients(model, ours), expected, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("dtype, tolerance", [(torch.float32, 1e-5), (torch.bfloat16, 0.05)])
@pytest.mark.parametrize("autocast", [False, True])
@pytest.mark.parametrize("learning", [False, True])
def test_a_window_attends_to_itself_alone_whatever_it_is_padded_to(dtype, tolerance, autocast, learning):
    lengths = (1, 2, 7, 8, 9, 31, 32, 33, 3)
    rows = torch.randn(sum(lengths), 3 * 4 * 8, generator=torch.Generator().manual_seed(0)).to(dtype)
    alone = [own.float().unflatten(1, (3, 4, 8)).permute(1, 2, 0, 3) for own in rows.split(lengths)]
    expected = torch.cat([scaled_dot_product_attention(*own).transpose(0, 1).flatten(1) for own in alone])
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        pack = Pack.of(windows(lengths), torch.device("cpu"))
        spare = torch.full((len(pack.ids) - len(rows), rows.size(1)), torch.nan, dtype=dtype)
        ours = attention.attend(torch.cat([rows, spare]).requires_grad_(learning), 4, pack, 0.0)
    assert (len(ours), bool(len(spare))) == (len(pack.ids), autocast)
    torch.testing.assert_close(ours[: len(rows)].float(), expected, atol=0.05 if autocast else tolerance, rtol=0)


def test_the_gpu_kernel_takes_our_arguments():
    """Meta tensors check the call's signature and shapes where there is no GPU."""
    rows = torch.empty(sum(LENGTHS), 3 * 4 * 8, device="meta", dtype=torch.bfloat16)
    pack = Pack.of(windows(), torch.device("meta"))
    assert attention.variable_length(rows, 4, pack, 0.1).shape == (sum(LENGTHS), 4 * 8)


def test_dropout_masks_are_fair_fresh_and_seeded():
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(200_000), 0.1) for _ in range(2))
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.005)
    assert first.mean() == pytest.approx(1, abs=0.005)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01
    torch.manual_seed(0)
    assert torch.equal(first, dropout(torch.ones(200_000), 0.1))


def test_training_only_the_used_embedding_rows_changes_nothing():
    texts = [[row] for row in windows()]

    def train(model):
        optimizer = torch.optim.Adam(model.parameters(), lr=1e-2, eps=1e-4)
        for part in (texts[:4], texts[4:]):
            gradients(model, text_logits(model, part))
            optimizer.step()

    whole, shrunk = network("bert"), network("bert")
    train(whole)
    with only_used_rows(shrunk, torch.from_numpy(np.unique(np.concatenate(windows()))).long()):
        train(shrunk)
    torch.testing.assert_close(shrunk.state_dict(), whole.state_dict())


def test_spare_tokens_leave_sentence_vectors_as_they_are():
    model, rows = network("bert").base_model, windows()
    expected = torch.cat([model(torch.from_numpy(row).long()[None]).last_hidden_state.mean(1) for row in rows])
    with torch.autocast("cpu", torch.bfloat16):
        assert len(Pack.of(rows, model.device).ids) == 96 > sum(LENGTHS)
        torch.testing.assert_close(text_logits(model, [[row] for row in rows]), expected, atol=0.15, rtol=0)
