"""Patches on any transformer that torch runs, through forward hooks."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch

from falter.errors import FalterError
from falter.models.local.inspector.patches import Component, NextToken, Patch
from falter.models.local.plain import cache_argument, find_blocks
from falter.models.local.runner import Floats, Integers

_NAMES = {"attention": ("self_attn", "attn", "self_attention", "attention"), "mlp": ("mlp", "ffn")}
_MOST_CACHED = 4096  # tokens in one batch, since each row has a copy of the prompt's cache
_CHUNK = 128

# From a module's inputs and its output, as [row, position, hidden], to what goes on in its place.
Rewrite = Callable[[tuple[torch.Tensor, ...], torch.Tensor], torch.Tensor]


def find_parts(model: Any, part: Component) -> list[torch.nn.Module]:
    """The module that computes this part, for each layer."""
    found = list(find_blocks(model))
    if part != "block":
        found = [getattr(b, name) for b in found for name in _NAMES[part] if hasattr(b, name)]
    if not found or len(found) != len(find_blocks(model)):
        raise FalterError(
            f"Falter cannot find the {part} of each layer of a {model.config.model_type} model. "
            "Choose a transformer such as Llama, Qwen2 or GPT-2."
        )
    return found


@contextmanager
def rewriting(rewrites: Mapping[torch.nn.Module, Rewrite]) -> Iterator[None]:
    """Rewrites each module's output, through hooks that are removed at the end."""

    def hook(rewrite: Rewrite, module: Any, inputs: Any, output: Any) -> Any:
        if isinstance(output, tuple):
            return (rewrite(inputs, output[0]), *output[1:])
        return rewrite(inputs, output)

    with ExitStack() as hooks:
        for module, rewrite in rewrites.items():
            hooks.enter_context(module.register_forward_hook(partial(hook, rewrite)))
        yield


class TorchPatchRunner:
    def __init__(self, model: Any, checkpoint: Callable[[], None]) -> None:
        self._model, self._checkpoint = model, checkpoint
        self._argument = cache_argument(model)
        parts: tuple[Component, ...] = ("block", "attention", "mlp")
        self._parts = {part: find_parts(model, part) for part in parts}
        self._latest: tuple[bytes, Any] = (b"", None)  # a prefix, and its cache

    @torch.inference_mode()
    def branch(
        self, tokens: Integers, patches: Sequence[Patch], most: int, choose: NextToken
    ) -> None:
        size = max(_MOST_CACHED // (len(tokens) + most), 1)
        for start in range(0, len(patches), size):
            going = dict.fromkeys(range(len(patches))[start : start + size], int(tokens[-1]))
            cache = self._prefix(tokens, len(going))
            for step in range(most):
                rows = list(going)
                active = [patches[r] if patches[r].lasts or not step else None for r in rows]
                logits, cache = self._step(list(going.values()), cache, active)
                chosen = zip(rows, map(choose, rows, logits), strict=True)
                going = {row: token for row, token in chosen if token is not None}
                if not going:
                    break
                kept = [rows.index(row) for row in going]
                cache.batch_select_indices(torch.tensor(kept, device=self._model.device))

    @torch.inference_mode()
    def unembed(self, states: Floats) -> Floats:
        """Patches each state into the last block, since architectures differ in what follows."""
        last = len(self._parts["block"]) - 1
        return self._step([0] * len(states), None, [Patch(last, each) for each in states])[0]

    def _prefix(self, tokens: Integers, rows: int) -> Any:
        prefix = tokens[:-1]
        if self._latest[0] != prefix.tobytes():
            cache = None
            for start in range(0, len(prefix), _CHUNK):
                self._checkpoint()
                ids = torch.tensor(prefix[None, start : start + _CHUNK], device=self._model.device)
                output = self._model.base_model(ids, use_cache=True, **{self._argument: cache})
                cache = getattr(output, self._argument)
            self._latest = (prefix.tobytes(), cache)
        cache = copy.deepcopy(self._latest[1])
        if cache is not None:
            cache.batch_repeat_interleave(rows)
        return cache

    def _step(
        self, tokens: list[int], cache: Any, patches: Sequence[Patch | None]
    ) -> tuple[Floats, Any]:
        self._checkpoint()
        by_module: dict[torch.nn.Module, dict[int, Patch]] = {}
        for row, patch in enumerate(patches):
            if patch:
                by_module.setdefault(self._parts[patch.part][patch.layer], {})[row] = patch
        ids = torch.tensor(tokens, device=self._model.device)[:, None]
        with rewriting({module: partial(_patched, own) for module, own in by_module.items()}):
            output = self._model(ids, use_cache=True, **{self._argument: cache})
        return output.logits[:, -1].float().cpu().numpy(), getattr(output, self._argument)


def _patched(patches: dict[int, Patch], inputs: object, output: torch.Tensor) -> torch.Tensor:
    output = output.clone()
    for row, patch in patches.items():
        add = torch.tensor(patch.add, dtype=output.dtype, device=output.device)
        output[row, -1] = patch.keep * output[row, -1] + add
    return output
