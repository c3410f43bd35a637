"""One run of a model: what it wrote, and what else it weighed at each step."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from falter_anchors.facts import Flaw

# "end": the model ended its turn. "rule": the caller's stop rule. "length": out of tokens.
# "lost": a watched run was ended early, since it was getting nowhere.
Stop = Literal["end", "rule", "length", "lost"]


class Choice(NamedTuple):
    """A token and its natural log-probability, before temperature."""

    text: bytes  # may end inside a character; empty for a control token such as end-of-turn
    logprob: float
    id: int | None = None  # servers do not always tell

    @property
    def probability(self) -> float:
        return math.exp(self.logprob)


@dataclass(frozen=True, slots=True)
class Step:
    chosen: Choice
    top: tuple[Choice, ...]  # likeliest first; holds the chosen token unless that was unlikely
    # The hidden states that this choice came from, where the backend has them: [depth, feature].
    states: NDArray[np.float32] | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Trace:
    steps: tuple[Step, ...]
    stop: Stop
    # A prompt that ends inside a natural token is backed up by this many bytes,
    # and the first steps write them again.
    overlap: int = 0
    # Of a watched run: what the model used first and then did without, and if it was lost,
    # what it could not do without. Their spans lie in earlier texts.
    taken_back: tuple[Flaw, ...] = ()
    missing: tuple[Flaw, ...] = ()

    @cached_property
    def text(self) -> bytes:
        return b"".join(step.chosen.text for step in self.steps)

    def branch(self, index: int, choice: Choice) -> "Trace":
        """This run up to step `index`, where it takes `choice` instead."""
        turn = replace(self.steps[index], chosen=choice)
        return Trace((*self.steps[:index], turn), "length", self.overlap)
