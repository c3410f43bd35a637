"""The Mechanistic Perturbation Diagnostics of "Fragile Reasoning" (arXiv 2604.01639).

They compare the runs on an original prompt and on an equivalent variant, at the token after which
the outputs part.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from falter.inspection import FlipClass
from falter.models.local.inspector import Inspector, Tokens
from falter.models.local.inspector.patches import Patch, ablation
from falter.models.local.runner import Floats
from falter.verbs.inspect.brewing import first_layer

_PATCHED_SHARE = 0.75  # of the layers; a later patch merely copies the next token


def distances(original: Floats, variant: Floats) -> Floats:
    """The distance between the states at each layer. It is relative, as they grow with depth."""
    return np.asarray(np.linalg.norm(original - variant, axis=1) / np.linalg.norm(original, axis=1))


def amplification(original: Floats, variant: Floats) -> float:
    """The Cascading Amplification Index: the share of layers at which the distance grows."""
    grows = np.diff(distances(original, variant)) > 0
    return float(grows.sum() / max(len(grows), 1))


@dataclass(frozen=True)
class Lenses:
    """What each layer of each run would predict: [layer, vocabulary]."""

    original: Floats
    variant: Floats

    @classmethod
    def of(cls, inspector: Inspector, original: Floats, variant: Floats) -> "Lenses":
        return cls(*np.split(inspector.lens(np.concatenate([original, variant])), 2))

    @property
    def first_divergence(self) -> int | None:
        return first_layer(self.original.argmax(axis=1) != self.variant.argmax(axis=1))


@dataclass(frozen=True)
class Goal:
    """What the original run wrote after the runs parted."""

    text: bytes  # empty if it ended there
    tokens: int  # enough to write it, and to see what follows where that matters
    spoiler: re.Pattern[bytes] | None = None  # must not follow it, as a digit after a number

    def is_open(self, written: bytes) -> bool:
        if self.spoiler and written.startswith(self.text):
            # A full stop may yet turn out to be a decimal point.
            return bool(self.spoiler.fullmatch(written[len(self.text) :] + b"0"))
        return self.text.startswith(written) and written != self.text

    def is_met(self, written: bytes) -> bool:
        if self.spoiler:
            return written.startswith(self.text) and not self.spoiler.match(written, len(self.text))
        return written.startswith(self.text) if self.text else not written


@dataclass(frozen=True)
class LayerSweep:
    """One kind of intervention, tried at each layer from 0 on."""

    chances: Floats  # of the original's next token
    restoring: tuple[int, ...]  # the layers at which the goal is met


@dataclass(frozen=True)
class Recovery:
    patching: LayerSweep
    attention: LayerSweep
    mlp: LayerSweep

    @property
    def flip_class(self) -> FlipClass | None:
        kinds = (self.patching, self.attention, self.mlp)
        patched, attention, mlp = (len(each.restoring) for each in kinds)
        return classify(patched > 0, attention, mlp) if patched or attention or mlp else None


def classify(patching_works: bool, attention: int, mlp: int) -> FlipClass:
    return "localized" if patching_works else "entangled" if mlp > attention else "distributed"


def patched_layers(layers: int) -> range:
    return range(max(int(_PATCHED_SHARE * layers), 1))


def intervene(
    inspector: Inspector, variant: Tokens, donor: Floats, token: int, goal: Goal
) -> Recovery:
    """Patches and ablates each layer. `donor` and `token` are the original's states and word."""
    kinds = (
        [Patch(layer, donor[layer]) for layer in patched_layers(inspector.layers)],
        [ablation(layer, "attention") for layer in range(inspector.layers)],
        [ablation(layer, "mlp") for layer in range(inspector.layers)],
    )
    patches = [patch for kind in kinds for patch in kind]
    logits = inspector.patched(variant, patches)
    chances = dict(zip(patches, softmax(logits, axis=1)[:, token], strict=True))
    firsts = map(inspector.vocabulary.text, logits.argmax(axis=1).tolist())
    written = dict(zip(patches, firsts, strict=True))
    # Most have gone astray at their first token, and need no more work.
    hopeful = [p for p in patches if goal.tokens > 1 and written[p] and goal.is_open(written[p])]
    written |= zip(
        hopeful, inspector.write(variant, hopeful, goal.tokens, goal.is_open), strict=True
    )

    def trials(kind: Sequence[Patch]) -> LayerSweep:
        restoring = tuple(each.layer for each in kind if goal.is_met(written[each]))
        return LayerSweep(np.array([chances[each] for each in kind]), restoring)

    return Recovery(*map(trials, kinds))
