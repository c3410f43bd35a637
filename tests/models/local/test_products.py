"""No sum may overflow, whatever the weights and activations."""

import numpy as np
import pytest
import torch
from scipy.linalg import hadamard

from falter.models.local.int8 import BLOCK
from falter.models.local.int8.processor import configure_compiler, target

configure_compiler()

from falter.models.local.int8 import matmul, packing, program  # noqa: E402

pytestmark = pytest.mark.parametrize(
    "product", [each for each in (target().fine, target().coarse) if each]
)


def worst_cases():
    """Rows as they are after mixing: flat, spiked, in pairs, or all in one short sum."""
    at = np.arange(BLOCK)
    shapes = [at >= 0, at == 5, at < 2, at < 4, (at < 32) & (at % 4 < 2), (at > 31) & (at % 4 > 1)]
    signs = [1, -1, (-1) ** at, (-1) ** (at // 2)]
    rows = [shape * sign for shape in shapes for sign in signs]
    return np.array([*rows, *np.random.default_rng(0).normal(size=(BLOCK - len(rows), BLOCK))])


@pytest.mark.parametrize("size", [1e-6, 1, 1e6])
def test_rows_that_line_up_with_the_weights_give_their_true_products(product, size):
    matrix = (worst_cases() @ hadamard(BLOCK) / BLOCK).astype(np.float32)
    inputs = matrix * np.float32(size)
    blocks, scales = packing.quantise(torch.tensor(matrix), product)
    phases = np.array([program.Phase(0, block=0, depth=1, bias=0)], program.PHASE)
    weights = program.Weights(
        phases,
        blocks.numpy().ravel(),
        scales.numpy().ravel().view(np.uint16),
        np.zeros(BLOCK, np.float32),
    )
    x = matmul.Quantised(
        np.zeros(BLOCK * BLOCK, f"int{product.bits}"),
        np.zeros(BLOCK, np.float32),
        np.zeros(BLOCK * product.spans, np.int32),
    )
    for row in range(BLOCK):
        matmul.quantise(inputs.ravel(), row * BLOCK, x, row)
    out = np.empty(BLOCK * BLOCK, np.float32)
    matmul.multiply(weights, phases[0], 0, x, BLOCK, out, 0)

    lengths = np.outer(np.linalg.norm(inputs, axis=1), np.linalg.norm(matrix, axis=1))
    assert np.abs((out.reshape(BLOCK, BLOCK) - inputs @ matrix.T) / lengths).max() < 0.02


@pytest.mark.parametrize("size", [1e-7, 1e-5, 1e-3, 1, 1e4])
def test_weights_keep_their_bounds_however_coarse_their_float16_scale(product, size):
    mixed = worst_cases() * size * np.linspace(1, 2, BLOCK)[:, None]
    matrix = torch.tensor(mixed @ hadamard(BLOCK) / BLOCK).float()
    blocks, scales = packing.quantise(matrix, product)
    stored = blocks.numpy()[0, 0].swapaxes(0, 1).reshape(BLOCK, BLOCK)
    whole = (stored.view(np.uint8) - np.uint8(product.offset)).view(np.int8).astype(int)

    assert np.abs(whole - mixed / scales.numpy().reshape(BLOCK, 1)).max() < 0.501
    assert np.abs(whole).max() <= 127
    if product.has_short_sums:
        assert (whole.reshape(BLOCK, 2, 8, 2, 2) ** 2).sum(axis=(2, 4)).max() < 2**15
