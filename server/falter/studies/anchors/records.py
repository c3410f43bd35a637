"""The numbers that the tables need of one run."""

from dataclasses import dataclass

from falter.verbs.stress.variants import Generation, Variant
from falter_anchors.rewording.changes import Family, Perturbation
from falter_anchors.rewording.deformations import Kind
from falter_anchors.trace.anchors import ALIGNED_WITHIN, code_anchors, reasoning_anchors
from falter_anchors.trace.signals import find_spikes, measure, summarise


@dataclass(frozen=True)
class Condition:
    perturbation: Perturbation | None = None
    reasons: bool = False
    is_told: bool = False  # that the docstring may have been perturbed


@dataclass(frozen=True)
class Passing:
    passes: bool
    samples: tuple[bool, ...] = ()  # whether each passes


@dataclass(frozen=True)
class PlacedSpike:
    position: float  # as a share of the trace
    anchor: str | None = None  # the family of the nearest one, if it is aligned with that


@dataclass(frozen=True)
class Uncertainty:
    length: int = 0
    early_entropy: float = 0.0
    early_differential: float = 0.0
    spikes: tuple[PlacedSpike, ...] = ()
    by_chance: float = 0.0  # the share of all its steps that are aligned with an anchor

    @property
    def past_opening(self) -> tuple[PlacedSpike, ...]:
        """Nearly every trace has a spike in its first two steps, where any start would do."""
        return tuple(each for each in self.spikes if round(each.position * self.length) > 2)


@dataclass(frozen=True)
class Observation:
    data: str  # the set's name
    problem: str
    reasons: bool
    is_told: bool
    family: Family | None
    result: Passing
    clean: Passing  # in the same mode
    is_whole: bool
    doubt: Uncertainty
    code: Kind | None = None  # its deformations
    reasoning: Kind | None = None


Run = tuple[Generation, Passing]


def observe(data: str, problem: str, condition: Condition, own: Run, clean: Run) -> Observation:
    (attempt, result), perturbation = own, condition.perturbation
    variant = Variant(perturbation, clean[0], attempt) if perturbation else None
    thought = variant.reasoning_deformation if variant else None
    are_whole = attempt.draft.is_whole and clean[0].draft.is_whole
    return Observation(
        data,
        problem,
        condition.reasons,
        condition.is_told,
        perturbation.family if perturbation else None,
        result,
        clean[1],
        attempt.draft.is_whole,
        _uncertainty(attempt),
        variant.deformation.kind if variant and are_whole else None,
        thought.kind if thought else None,
    )


def _uncertainty(attempt: Generation) -> Uncertainty:
    draft, reasoning = attempt.draft, attempt.reasoning
    thoughts = reasoning.steps if reasoning else ()
    signals = measure(thoughts) + [token.signal for token in draft.tokens]
    if not signals:
        return Uncertainty()
    anchors = reasoning_anchors(reasoning, draft) if reasoning else []
    anchors += code_anchors(draft, len(thoughts))
    # Real spikes and random ones are held to the same rule.
    nearest: list[str | None] = []
    for step in range(len(signals)):
        anchor = min(anchors, key=lambda each: abs(step - each.steps.start), default=None)
        is_near = anchor and abs(step - anchor.steps.start) <= ALIGNED_WITHIN * len(signals)
        nearest.append(anchor.family if anchor and is_near else None)
    peaks = [max(each, key=lambda step: signals[step].entropy) for each in find_spikes(signals)]
    length, summary = len(signals), summarise(signals)
    return Uncertainty(
        length,
        round(summary.early_entropy, 4),
        round(summary.early_differential, 4),
        tuple(PlacedSpike(round((step + 1) / length, 3), nearest[step]) for step in peaks),
        round(sum(each is not None for each in nearest) / length, 3),
    )
