"""A fitted risk model, and the states that its probes read.

docs/internals/risk.md describes the stored form.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from falter_anchors.evidence import Tier
from falter_anchors.risk.features import Values
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft

States = NDArray[np.float32]
# "project" is writing code that leans on a project, and "generating" code that stands alone.
Activity = Literal["generating", "project", "reading"]
Sensitivity = Literal["quiet", "balanced", "thorough"]


class ProbeMisfit(ValueError):
    """A probe was made for states of another shape."""


def has_states(draft: Draft) -> bool:
    return all(token.step.states is not None for token in draft.tokens)


def _unit_states(draft: Draft) -> States:
    """[token, depth, feature], at length 1, since a few huge states would swamp a mean."""
    states = np.stack([each.step.states for each in draft.tokens if each.step.states is not None])
    lengths = np.linalg.norm(states, axis=2, keepdims=True)
    unit: States = states / np.maximum(lengths, 1e-6)
    return unit


def function_state(draft: Draft) -> States:
    """The function's mean state: [depth, feature]."""
    mean: States = _unit_states(draft).mean(axis=0)
    return mean


def line_states(draft: Draft) -> States:
    """Each line's mean: [line, depth, feature]. A state has not read its own token: skip one."""
    states = _unit_states(draft)
    means = [
        states[min(line.steps.start + 1, line.steps.stop - 1) : line.steps.stop].mean(axis=0)
        for line in code_lines(draft)
    ]
    return np.stack(means) if means else states[:0]


@dataclass(frozen=True)
class Term:
    weight: float
    usual: float  # the feature's mean among the fitted cases


@dataclass(frozen=True)
class Formula:
    """A logistic regression: the odds at the usual values, and what each feature adds."""

    bias: float
    terms: dict[str, Term]

    def parts(self, values: Values) -> Values:
        return {name: t.weight * (values[name] - t.usual) for name, t in self.terms.items()}

    def log_odds(self, values: Values) -> float:
        return self.bias + sum(self.parts(values).values())

    def probability(self, values: Values) -> float:
        return (1 + math.tanh(self.log_odds(values) / 2)) / 2


@dataclass(frozen=True)
class Threshold:
    """The function risk that raises a warning, and what it gave on held-out problems."""

    risk: float
    precision: float | None  # none where nothing was warned of
    recall: float
    false_alarms: float  # the share of correct functions


@dataclass(frozen=True)
class TierModel:
    function: Formula  # that the function is wrong
    # That a line is among those to change, if the function is wrong. In a profile for reading,
    # the lines compete for one fault, and the function's formula weighs their odds.
    line: Formula
    thresholds: dict[Sensitivity, Threshold]


@dataclass(frozen=True)
class Probe:
    depth: int  # which of a step's states
    bias: float
    weights: tuple[float, ...]

    def scores(self, states: States) -> list[float]:
        """Scores each case of [case, depth, feature]."""
        if not 0 <= self.depth < states.shape[1] or len(self.weights) != states.shape[2]:
            raise ProbeMisfit("a probe does not fit the model's hidden states")
        scores: list[float] = (states[:, self.depth] @ np.array(self.weights) + self.bias).tolist()
        return scores


@dataclass(frozen=True)
class Probes:
    function: Probe
    line: Probe
    tiers: dict[Tier, TierModel]


@dataclass(frozen=True)
class Subject:
    """What a profile was fitted for."""

    model: str  # for people; `weights` decides
    weights: str  # a fingerprint, or for a server its name for the model; empty if generic
    quantisation: str
    prompt: str  # the style and the version of its wording
    activity: Activity = "generating"


@dataclass(frozen=True)
class Profile:
    version: Literal[1]
    subject: Subject
    fitted_on: str
    tiers: dict[Tier, TierModel]  # without probes
    probes: Probes | None = None
