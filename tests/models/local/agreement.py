"""Holds a runner to transformers' own logits."""

import numpy as np
import torch

from falter.models.local.runner import Feed

# Every size of tile, and then enough tokens that the cache has to grow.
THOROUGH = (1, 2, 3, 4, 5, 6, 7, 13, 29, *[400] * 6)
QUICK = (1, 7, 13, 200)


def tolerance(product):
    return 0.07 if product.has_short_sums else {16: 0.003, 8: 0.04}[product.bits]


@torch.inference_mode()
def disagreement(runner, model, lengths=THOROUGH):
    """The largest relative error, over sequences that share a prefix."""
    random = np.random.default_rng(0)
    prefix, errors = random.integers(3, 600, 40), []
    for key, length in enumerate(lengths):
        tokens = np.append(prefix, random.integers(3, 600, length))
        feeds = [Feed(key, tokens, length), Feed(99, tokens[:-1], 1)][: 1 + (length > 6)]
        truth = model(torch.tensor(tokens)[None]).logits[0].numpy()
        wanted = np.concatenate([truth[-length:], truth[-2:-1]][: len(feeds)])
        errors.append(np.linalg.norm(runner.forward(feeds) - wanted) / np.linalg.norm(wanted))
    return np.max(errors)  # unlike Python's, it keeps a NaN
