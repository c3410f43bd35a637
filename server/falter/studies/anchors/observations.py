"""One run of the grid, as the numbers that the tables need."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from falter.calibration.data import Problem
from falter.studies.anchors.records import ConditionRun, ProblemRuns
from falter.verbs.stress.variants import Generation, Variant
from falter_anchors.rewording.changes import Family
from falter_anchors.rewording.deformations import Kind
from falter_anchors.trace.anchors import ALIGNED_WITHIN, code_anchors, reasoning_anchors
from falter_anchors.trace.signals import Summary, find_spikes, measure, summarise


@dataclass(frozen=True)
class PlacedSpike:
    position: float  # as a share of the trace
    anchor: str | None  # the family of the nearest one, if it is aligned with that


@dataclass(frozen=True)
class Observation:
    data: str  # the set's name
    problem: str
    result: ConditionRun
    clean: ConditionRun  # in the same mode
    family: Family | None
    is_whole: bool
    length: int
    summary: Summary | None
    spikes: tuple[PlacedSpike, ...]
    by_chance: float  # the share of all its steps that are aligned with an anchor
    code: Kind | None  # its deformations
    reasoning: Kind | None

    @property
    def reasons(self) -> bool:
        return self.result.condition.reasons

    @property
    def is_told(self) -> bool:
        return self.result.condition.is_told


def observe(data: str, problem: Problem, stored: ProblemRuns) -> Iterator[Observation]:
    task = problem.task()[1]
    attempts = [(each, each.attempt(task)) for each in stored.results]
    clean = {e.condition.reasons: (e, own) for e, own in attempts if not e.condition.perturbation}
    for result, attempt in attempts:
        twin, perturbation = clean[result.condition.reasons], result.condition.perturbation
        variant = Variant(perturbation, twin[1], attempt) if perturbation else None
        thought = variant.reasoning_deformation if variant else None
        are_whole = attempt.draft.is_whole and twin[1].draft.is_whole
        yield Observation(
            data,
            problem.id,
            result,
            twin[0],
            perturbation.family if perturbation else None,
            attempt.draft.is_whole,
            *_uncertainty(attempt),
            variant.deformation.kind if variant and are_whole else None,
            thought.kind if thought else None,
        )


def _uncertainty(attempt: Generation) -> tuple[int, Summary | None, tuple[PlacedSpike, ...], float]:
    draft, reasoning = attempt.draft, attempt.reasoning
    thoughts = reasoning.steps if reasoning else ()
    signals = measure(thoughts) + [token.signal for token in draft.tokens]
    if not signals:
        return 0, None, (), 0.0
    anchors = reasoning_anchors(reasoning, draft) if reasoning else []
    anchors += code_anchors(draft, len(thoughts))
    # Real spikes and random ones are held to the same rule.
    nearest: list[str | None] = []
    for step in range(len(signals)):
        anchor = min(anchors, key=lambda each: abs(step - each.steps.start), default=None)
        is_near = anchor and abs(step - anchor.steps.start) <= ALIGNED_WITHIN * len(signals)
        nearest.append(anchor.family if anchor and is_near else None)
    peaks = [max(each, key=lambda step: signals[step].entropy) for each in find_spikes(signals)]
    spikes = tuple(PlacedSpike((step + 1) / len(signals), nearest[step]) for step in peaks)
    by_chance = float(np.mean([each is not None for each in nearest]))
    return len(signals), summarise(signals), spikes, by_chance
