"""Measures of doubt for each token and for a whole trace, as in docs/research/signals.md."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from falter_anchors.trace import Step

ENTROPY_WEIGHT = 1.0  # lambda in arXiv 2602.02863
WINDOW = 50  # w in the same paper
EARLY_SHARE = 0.35  # arXiv 2604.12214 takes the first 30 to 40% of a trace
ENTROPY_FLOOR = 1.0  # nats
DIFFERENTIAL_FLOOR = 0.5

Timing = Literal["early", "middle", "late"]


@dataclass(frozen=True, slots=True)
class Signal:
    """One step, over its top-k alternatives."""

    entropy: float
    differential: float  # 1 - (p_top1 - p_top2)
    divergence: float  # Jensen-Shannon, from the step before
    margin: float  # ln p_top1 - ln p_top2
    turnover: float  # 1 - Jaccard similarity to the step before

    @property
    def instability(self) -> float:
        return self.divergence + ENTROPY_WEIGHT * self.entropy


@dataclass(frozen=True)
class Summary:
    strength: float
    window_strength: float
    peak: int  # index of the step
    peak_position: float
    timing: Timing
    margin_drop: float
    peak_turnover: float
    early_entropy: float
    early_differential: float


class SignalStream:
    """Takes a trace one step at a time, in O(k) time and memory."""

    def __init__(self) -> None:
        self._previous: dict[int | bytes, float] | None = None

    def push(self, step: Step) -> Signal:
        best = step.top[0].logprob
        weights: dict[int | bytes, float] = {}
        for text, logprob, token in step.top:
            key = text if token is None else token
            weights[key] = weights.get(key, 0.0) + math.exp(logprob - best)
        total = sum(weights.values())
        current = {key: weight / total for key, weight in weights.items() if weight > 0}
        second = step.top[1].logprob if len(step.top) > 1 else -math.inf
        previous, self._previous = self._previous, current
        divergence, turnover = (0.0, 0.0) if previous is None else _shift(previous, current)
        return Signal(
            entropy=-sum(q * math.log(q) for q in current.values()) + 0.0,
            differential=1 - (math.exp(best) - math.exp(second)),
            divergence=divergence,
            margin=best - second,
            turnover=turnover,
        )


def _shift(
    before: dict[int | bytes, float], after: dict[int | bytes, float]
) -> tuple[float, float]:
    shared = before.keys() & after.keys()
    # Disjoint supports give ln 2, and only shared tokens take anything off that.
    overlap = 0.0
    for key in shared:
        p, q = before[key], after[key]
        overlap += (p + q) * math.log(p + q) - p * math.log(p) - q * math.log(q)
    divergence = max(0.0, math.log(2) - overlap / 2)
    return divergence, 1 - len(shared) / (len(before) + len(after) - len(shared))


def measure(steps: Iterable[Step]) -> list[Signal]:
    stream = SignalStream()
    return [stream.push(step) for step in steps]


def summarise(signals: Sequence[Signal], window: int = WINDOW) -> Summary:
    """Sums up a trace, which needs at least one step."""
    instability = [signal.instability for signal in signals]
    peak = instability.index(max(instability))
    position = (peak + 1) / len(signals)
    early = signals[: math.ceil(EARLY_SHARE * len(signals))]
    return Summary(
        strength=instability[peak],
        window_strength=max(instability[:window]),
        peak=peak,
        peak_position=position,
        timing=timing(position),
        margin_drop=signals[peak - 1].margin - signals[peak].margin if peak else 0.0,
        peak_turnover=signals[peak].turnover,
        early_entropy=fmean(signal.entropy for signal in early),
        early_differential=fmean(signal.differential for signal in early),
    )


def timing(position: float) -> Timing:
    return "early" if position < 0.25 else "late" if position > 0.5 else "middle"


def find_spikes(signals: Sequence[Signal]) -> list[range]:
    """Runs of steps whose entropy or differential stands out from the trace."""
    if not signals:
        return []
    entropy = np.array([signal.entropy for signal in signals])
    differential = np.array([signal.differential for signal in signals])
    high = entropy > max(entropy.mean() + 2 * entropy.std(), ENTROPY_FLOOR)
    high |= differential > max(differential.mean() + 2 * differential.std(), DIFFERENTIAL_FLOOR)
    edges = np.flatnonzero(np.diff(high, prepend=False, append=False)).tolist()
    return [range(start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
