"""Reads, patches and ablates a local model's states.

It works on the model that is loaded already, so that inspecting needs no second copy.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from falter.errors import FalterError
from falter.models.backend import Backend, Monitor
from falter.models.local.engine import Engine
from falter.models.local.inspector.patches import Patch, PatchRunner
from falter.models.local.runner import Feed, Floats, Integers, prefill
from falter.settings import Settings

_NEEDS_LOCAL = (
    "Inspecting reads the model's hidden states, which a model server does not give. "
    "Set the backend to local."
)
_FIRST_KEY = -3  # counting down; the engine's sequences count up from 0
Tokens = Sequence[int]


def require_local(settings: Settings) -> None:
    """Refuses any backend but the local one, before a server is asked."""
    if settings.backend != "local":
        raise FalterError(_NEEDS_LOCAL)


@dataclass(frozen=True)
class Activations:
    """What the model computes at a prompt's last token."""

    logits: Floats
    states: Floats  # [layer, hidden]: each block's output, before the final normalisation


class Inspector:
    def __init__(self, backend: Backend, monitor: Monitor) -> None:
        if not isinstance(backend, Engine):
            raise FalterError(_NEEDS_LOCAL)
        self.engine, self.vocabulary = backend, backend.vocabulary
        self.layers = backend.runner.blocks
        self._monitor = monitor
        self._patch_runner = _patch_runner(backend, monitor)

    def read(self, prompts: Sequence[Tokens]) -> list[Activations]:
        """Runs the prompts as one batch, in which those that start alike share that work."""
        runner, sequences = self.engine.runner, [self._checked(each) for each in prompts]
        feeds = [Feed(_FIRST_KEY - n, tokens, 1) for n, tokens in enumerate(sequences)]
        try:
            for feed in feeds:
                prefill(runner, feed.key, feed.tokens, lambda _: self._monitor.checkpoint())
            self._monitor.checkpoint()
            return list(map(Activations, *runner.tap(feeds, range(self.layers))))
        finally:
            for feed in feeds:
                runner.release(feed.key)

    def lens(self, states: Floats) -> Floats:
        """The logit lens: [state, vocabulary]."""
        return self._patch_runner.unembed(states)

    def patched(self, tokens: Tokens, patches: Sequence[Patch]) -> Floats:
        """The next token's logits under each patch alone: [patch, vocabulary]."""
        found: dict[int, Floats] = {}
        self._patch_runner.branch(self._checked(tokens), self._valid(patches), 1, found.__setitem__)
        return np.stack([found[row] for row in range(len(patches))])

    def write(
        self, tokens: Tokens, patches: Sequence[Patch], most: int, goes_on: Callable[[bytes], bool]
    ) -> list[bytes]:
        """What the model writes greedily under each patch alone, for as long as `goes_on` it."""
        texts = [b""] * len(patches)

        def choose(row: int, logits: Floats) -> int | None:
            text = self.vocabulary.text(token := int(logits.argmax()))
            texts[row] += text
            return token if text and goes_on(texts[row]) else None

        most = min(most, self.engine.capabilities.window - len(tokens) + 1)
        if patches:
            self._patch_runner.branch(self._checked(tokens), self._valid(patches), most, choose)
        return texts

    def _checked(self, tokens: Tokens) -> Integers:
        self.engine.check_length(len(tokens))
        return np.array(tokens, np.int64)

    def _valid(self, patches: Sequence[Patch]) -> Sequence[Patch]:
        if any(not 0 <= each.layer < self.layers for each in patches):
            raise IndexError(f"This model's layers are 0 to {self.layers - 1}")
        return patches


def _patch_runner(engine: Engine, monitor: Monitor) -> PatchRunner:
    # Neither import is made without need: one takes seconds, and the other a processor's features.
    if (model := getattr(engine.runner, "model", None)) is not None:
        from falter.models.local.inspector.hooked import TorchPatchRunner

        return TorchPatchRunner(model, monitor.checkpoint)
    from falter.models.local.inspector.stepped import Int8PatchRunner
    from falter.models.local.int8.runner import Int8Runner

    assert isinstance(engine.runner, Int8Runner)
    return Int8PatchRunner(engine.runner, monitor.checkpoint)
