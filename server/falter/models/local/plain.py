"""Runs any causal model through transformers, one sequence at a time."""

import copy
import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from transformers.cache_utils import DynamicCache, DynamicLayer, DynamicSlidingWindowLayer

from falter.models.local.runner import Feed, Floats, Integers, shared_length

_ENDED = -1  # the key under which the latest ended sequence stays
_PROMPT = -2  # and that of the latest prompt, for a cache that cannot be wound back to it
_ROUNDING = 1e-3  # of the logits' norm, in float32


class PlainRunner:
    cheap_tokens = 1

    def __init__(self, model: Any) -> None:
        self.model = model
        self._argument = cache_argument(model)
        self._keeps_logits = "logits_to_keep" in inspect.signature(model.forward).parameters
        self._caches: dict[int, tuple[Integers, Any]] = {}
        self._crops, self._takes_many = self._try_cache()
        # Where the cache takes one token at a time, each chunk would start from the first token.
        self.chunk = 128 if self._takes_many else sys.maxsize
        self.blocks = len(find_blocks(model))
        self.weight_bytes = sum(each.nbytes for each in model.parameters())
        self.precision = str(model.dtype).removeprefix("torch.")
        self.description = f"transformers, {self.precision}, {model.device.type}"

    @torch.inference_mode()
    def _try_cache(self) -> tuple[bool, bool]:
        """Whether it can be wound back, and whether it takes several more tokens at once."""
        tokens = np.arange(3, 11)
        cache = self._run(tokens[:4], None, 1)[1]
        layers = getattr(cache, "layers", [None])
        attends = all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in layers)
        if attends and not getattr(self.model, "_is_stateful", False):
            return type(cache) is DynamicCache, True
        # Some recurrent models raise, and some start afresh without a word.
        whole = self._run(tokens, None, 4)[0]
        try:
            continued = self._run(tokens[4:], cache, 4)[0]
        except (RuntimeError, ValueError, AssertionError):
            return False, False
        return False, bool(np.linalg.norm(continued - whole) < _ROUNDING * np.linalg.norm(whole))

    def cached(self, tokens: Integers) -> int:
        return max((self._usable(key, tokens, 0) for key in self._caches), default=0)

    def _usable(self, key: int, tokens: Integers, wanted: int) -> int:
        seen = self._caches[key][0]
        length = shared_length(seen, tokens[: len(tokens) - wanted])
        can_continue = self._takes_many or len(tokens) - length <= 1
        return length if self._crops or (length == len(seen) and can_continue) else 0

    def forward(self, feeds: Sequence[Feed]) -> Floats:
        return np.concatenate([self._forward(feed) for feed in feeds])

    def tap(self, feeds: Sequence[Feed], layers: Sequence[int]) -> tuple[Floats, Floats]:
        logits, states = [], []
        for feed in feeds:
            with block_outputs(self.model, layers) as outputs:
                logits.append(self._forward(feed))
            rows = [last_rows(each, feed.wanted) for each in outputs]
            states.append(np.stack(rows, 1) if rows else np.empty((feed.wanted, 0, 0), np.float32))
        return np.concatenate(logits), np.concatenate(states)

    @torch.inference_mode()
    def _forward(self, feed: Feed) -> Floats:
        wanted = max(feed.wanted, 1)
        options = [
            (self._usable(key, feed.tokens, wanted), key == feed.key, key) for key in self._caches
        ]
        length, is_own, key = max(options, default=(0, False, 0))
        # Without a config this cache keeps all keys. The model's mask still slides its window.
        cache = DynamicCache() if self._crops else None
        if length:
            seen, cache = self._caches.pop(key) if is_own else copy.deepcopy(self._caches[key])
            if length < len(seen):
                cache.crop(length - len(seen))
        logits, cache = self._run(feed.tokens[length:], cache, feed.wanted)
        if cache is not None:
            self._caches[feed.key] = (feed.tokens, cache)
            if not feed.wanted and not self._crops:
                self._caches[_PROMPT] = (feed.tokens, copy.deepcopy(cache))
        return logits

    def _run(self, tokens: Integers, cache: Any, wanted: int) -> tuple[Floats, Any]:
        options = {self._argument: cache}
        if self._keeps_logits:
            options["logits_to_keep"] = max(wanted, 1)  # 0 would keep them all
        batch = torch.tensor(tokens, device=self.model.device)[None]
        output = self.model(batch, use_cache=True, **options)
        return last_rows(output.logits, wanted), getattr(output, self._argument, None)

    def release(self, key: int) -> None:
        if key in self._caches:
            self._caches[_ENDED] = self._caches.pop(key)

    def forget(self) -> None:
        self._caches.clear()

    def close(self) -> None:
        self.forget()


def cache_argument(model: Any) -> str:
    """The name under which the model takes its cache, which transformers has changed."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


def last_rows(batch: torch.Tensor, count: int) -> Floats:
    return batch[0, batch.shape[1] - count :].float().cpu().numpy()


def find_blocks(model: Any) -> Sequence[torch.nn.Module]:
    count = getattr(model.config.get_text_config(), "num_hidden_layers", None)
    lists = (each for each in model.modules() if isinstance(each, torch.nn.ModuleList))
    return next((list(each) for each in lists if len(each) == count), [])


@contextmanager
def block_outputs(model: Any, layers: Sequence[int]) -> Iterator[list[torch.Tensor]]:
    """Collects these blocks' outputs. The last of transformers' own hidden states is normalised."""
    seen: list[torch.Tensor] = []

    def keep(module: Any, inputs: Any, output: Any) -> None:
        seen.append(output[0] if isinstance(output, tuple) else output)

    blocks = find_blocks(model) if layers else []
    with ExitStack() as hooks:
        for layer in layers:
            hooks.enter_context(blocks[layer].register_forward_hook(keep))
        yield seen
