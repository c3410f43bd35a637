"""What is kept of a problem's runs, and the numbers that the tables take from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from falter.calibration.corpus.archive import pack_traces, unpack_traces, without_states
from falter.calibration.data import Problem
from falter.models.backend import Prompt
from falter.verbs.stress.variants import Generation, Variant, reworded_task
from falter_anchors.rewording.changes import Family, Perturbation
from falter_anchors.rewording.deformations import Kind
from falter_anchors.syntax.task import Task
from falter_anchors.trace.anchors import ALIGNED_WITHIN, code_anchors, reasoning_anchors
from falter_anchors.trace.draft import make_draft
from falter_anchors.trace.signals import Summary, find_spikes, measure, summarise


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Condition(_Frozen):
    perturbation: Perturbation | None = None
    reasons: bool = False
    is_told: bool = False  # that the docstring may have been perturbed


class ConditionRun(_Frozen):
    condition: Condition
    traces: bytes
    passes: bool = False
    samples: tuple[bool, ...] = ()  # whether each passes
    differs: bool | None = None  # from the clean code, when both were run

    def attempt(self, clean: Task) -> Generation:
        """Rebuilds the generation, less its prompt, which is not kept."""
        traces, perturbation = unpack_traces(self.traces), self.condition.perturbation
        task = reworded_task(clean, perturbation) if perturbation else clean
        return Generation(Prompt(""), make_draft(task, traces["code"]), traces.get("plan"))


class ProblemRuns(_Frozen):
    version: Literal[1] = 1
    results: tuple[ConditionRun, ...]


def packed(attempt: Generation) -> bytes:
    traces = {"code": attempt.draft.trace, "plan": attempt.reasoning}
    return pack_traces({name: without_states(each) for name, each in traces.items() if each})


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
