import numpy as np
import pytest
import torch

from tonecast.features.kernels import GELU_FLOOR, quantise, quantise_gelu, softmax_bf16

# Widths on both sides of a vector register's, so that the loops' remainders run too.
pytestmark = pytest.mark.parametrize("width", [1, 7, 16, 389])


def rows(width):
    """Each of another size, from all zeros to far past where exp overflows."""
    sizes = torch.tensor([0, 1e-6, 0.1, 1, 5, 100, 1e5])[:, None]
    return torch.randn(len(sizes), width, generator=torch.Generator().manual_seed(0)) * sizes


def test_bytes_are_within_half_a_step(width):
    values = rows(width).numpy()
    levels, peaks = quantise(values)
    np.testing.assert_allclose(peaks[:, 0], np.abs(values).max(1), atol=1e-11)
    assert (np.abs((levels - 128.0) * peaks / 127 - values) <= 0.501 * peaks / 127).all()


def test_bytes_of_a_gelu_are_within_half_a_step_and_a_thousandth(width):
    product, sizes, bias = rows(width), torch.linspace(0.5, 2, 7)[:, None], torch.linspace(-1, 1, width)
    levels, peaks = quantise_gelu(product.numpy(), sizes.numpy(), bias.numpy())
    exact = torch.nn.functional.gelu(product * sizes + bias).numpy()
    assert (levels.max(1) == 255).all()
    assert (np.abs(levels * peaks / 255 + GELU_FLOOR - exact) <= 0.501 * peaks / 255 + 1e-3).all()


def test_the_softmax_is_torchs_and_gives_padding_nothing(width):
    scores, mask = torch.stack([rows(width), rows(width) - 50]).bfloat16(), torch.zeros(2, width)
    mask[1, width // 2 + 1 :] = -torch.inf
    exact = (scores.float() * 0.25 + mask[:, None]).softmax(-1)
    softmax_bf16(scores.view(torch.uint16).numpy(), mask.numpy(), np.float32(0.25))
    torch.testing.assert_close(scores.float(), exact, atol=1e-5, rtol=0.005)
