"""What the probes read: the mean hidden state over a function, or over one line."""

import numpy as np
from numpy.typing import NDArray

from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft

States = NDArray[np.float32]


class ProbeMisfit(ValueError):
    """A probe was made for states of another shape."""


def has_states(draft: Draft) -> bool:
    return all(token.step.states is not None for token in draft.tokens)


def _unit_states(draft: Draft) -> States:
    """[token, depth, feature]. A few tokens have huge states, which would swamp a mean."""
    states = np.stack([each.step.states for each in draft.tokens if each.step.states is not None])
    lengths = np.linalg.norm(states, axis=2, keepdims=True)
    unit: States = states / np.maximum(lengths, 1e-6)
    return unit


def function_state(draft: Draft) -> States:
    """[depth, feature]"""
    mean: States = _unit_states(draft).mean(axis=0)
    return mean


def line_states(draft: Draft) -> States:
    """[line, depth, feature]. A step's state has read only the tokens before it, so skip one."""
    states = _unit_states(draft)
    means = [
        states[min(line.steps.start + 1, line.steps.stop - 1) : line.steps.stop].mean(axis=0)
        for line in code_lines(draft)
    ]
    return np.stack(means) if means else states[:0]
