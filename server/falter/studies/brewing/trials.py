"""Follows each task through the layers, and makes the paper's three causal checks."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from falter.calibration.cluster import Worker
from falter.calibration.digits.fitting import DigitFit
from falter.calibration.digits.snippets import Snippet
from falter.calibration.workers import one_by_one
from falter.inspection import BrewingOutcome
from falter.models.local.inspector.patches import Patch
from falter.studies.shared.rows import StudyRows
from falter.verbs.inspect.brewing import Asker, Brewing, first_layer

PART = "brewing-"
OFFSETS = (-8, -4, -2, 0, 2, 4)  # from the first joint-correct layer
SKIPS = (2, 4, 6)
BLENDS = (4, 3, 2)  # layers before the end
_EARLIER_SHARE = 0.3


class Trajectory(BaseModel):
    """One task, as one set of probes sees it."""

    model_config = ConfigDict(frozen=True)

    outcome: BrewingOutcome
    first_probe: int | None
    first_joint: int | None
    index: float
    is_read: bool  # by the late probes together

    @classmethod
    def of(
        cls, brewing: Brewing, truth: int, answer: str, among: NDArray[np.bool_] | bool = True
    ) -> "Trajectory":
        return cls(
            outcome=brewing.outcome(truth, answer, among),
            first_probe=first_layer(brewing.probe_right(truth) & among),
            first_joint=first_layer(brewing.both_right(truth) & among),
            index=round(brewing.resolution_index, 4),
            is_read=brewing.probed_late == truth,
        )

    @property
    def duration(self) -> int | None:
        return None if self.first_joint is None else self.first_joint - (self.first_probe or 0)


class BrewingTrial(BaseModel):
    model_config = ConfigDict(frozen=True)

    family: str
    size: int
    layers: int
    is_right: bool
    course: Trajectory
    trusted: Trajectory  # with only the probes that beat guessing
    control: Trajectory  # with the probes of shuffled labels
    # Whether the answer is right under each causal check that applies.
    decoded: dict[int, bool]
    skipped: dict[int, bool]
    blended: dict[int, bool]


def run_trials(
    rows: StudyRows, size: int, fit: Callable[[], DigitFit], snippets: Sequence[Snippet]
) -> list[BrewingTrial]:
    """`fit` gives probes fitted on `size` snippets, and is called only if a row is lacking."""

    def followed(lacking: list[Snippet]) -> Iterator[tuple[str, BrewingTrial]]:
        work = one_by_one(partial(_follow, fit()))
        return rows.stream(f"{PART}{size}", BrewingTrial, "Following values", work, lacking)

    return rows.file.part(f"{PART}{size}", BrewingTrial, snippets, followed)


def _follow(fitted: DigitFit, worker: Worker, snippet: Snippet) -> BrewingTrial:
    """Reads the task with the real and the shuffled probes, and makes the causal checks."""
    asker, layers, truth = Asker(worker.inspector), worker.inspector.layers, snippet.answer
    (reading,) = asker.ask(snippet.code, snippet.variable)
    states, answer = reading.states, asker.answer(reading.logits)
    decoded = asker.decode(states)
    own, shuffled = (
        Brewing(e.read(states), decoded) for e in (fitted.probes.weights, fitted.shuffled)
    )
    course, control = Trajectory.of(own, truth, answer), Trajectory.of(shuffled, truth, answer)
    trusted = Trajectory.of(own, truth, answer, fitted.probes.trusted)

    def checked(patches: dict[int, Patch]) -> dict[int, bool]:
        own = {key: patch for key, patch in patches.items() if 0 <= patch.layer < layers}
        tokens = asker.tokens(snippet.code, snippet.variable)
        logits = list(asker.inspector.patched(tokens, list(own.values()))) if own else []
        return {
            key: asker.answer(each) == str(truth) for key, each in zip(own, logits, strict=True)
        }

    around, skipped, blended = {}, {}, {}
    if (joint := course.first_joint) is not None:
        near = (offset for offset in OFFSETS if 0 <= joint + offset < layers)
        around = {offset: bool(decoded[joint + offset].argmax() == truth) for offset in near}
        skipped = checked({skip: Patch(joint + skip, states[joint]) for skip in SKIPS})
    if course.first_probe is not None and course.outcome in ("resolved", "unresolved"):
        earlier = _EARLIER_SHARE * states[course.first_probe]
        blended = checked({n: Patch(layers - n, earlier, 1 - _EARLIER_SHARE) for n in BLENDS})
    return BrewingTrial(
        family=snippet.family,
        size=snippet.size,
        layers=layers,
        is_right=answer == str(truth),
        course=course,
        trusted=trusted,
        control=control,
        decoded=around,
        skipped=skipped,
        blended=blended,
    )
