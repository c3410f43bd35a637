"""Follows each task through the layers, and makes the paper's three causal checks."""

from collections.abc import Sequence
from functools import partial

import xxhash
from pydantic import BaseModel, ConfigDict

from falter.calibration.cluster import Worker
from falter.calibration.digits.fitting import DigitFit
from falter.calibration.digits.snippets import Snippet
from falter.calibration.digits.states import VERSION
from falter.calibration.store import json_codec
from falter.calibration.workers import Workers
from falter.inspection import BrewingOutcome
from falter.models.local.inspector.patches import Patch
from falter.verbs.inspect.brewing import Asker, Brewing, first_layer
from falter.verbs.inspect.probes import ProbeWeights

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

    @classmethod
    def of(cls, brewing: Brewing, truth: int, answer: str) -> "Trajectory":
        return cls(
            outcome=brewing.outcome(truth, answer),
            first_probe=first_layer(brewing.probe_right(truth)),
            first_joint=first_layer(brewing.both_right(truth)),
            index=brewing.resolution_index,
        )


class BrewingTrial(BaseModel):
    model_config = ConfigDict(frozen=True)

    family: str
    size: int
    layers: int
    is_right: bool
    course: Trajectory
    control: Trajectory  # with the probes of shuffled labels
    # Whether the answer is right under each causal check that applies.
    decoded: dict[int, bool]
    skipped: dict[int, bool]
    blended: dict[int, bool]


def run_trials(
    workers: Workers, fitted: DigitFit, snippets: Sequence[Snippet]
) -> list[BrewingTrial]:
    weights = fitted.probes.weights
    probes = xxhash.xxh3_64_hexdigest(weights.slopes.tobytes())
    store = workers.store(json_codec(BrewingTrial), "brewing", f"trials-{VERSION}-{probes}")
    follow = partial(_follow, (weights, fitted.shuffled))
    return workers.map("Following values", follow, snippets, store)


def _follow(weights: Sequence[ProbeWeights], worker: Worker, snippet: Snippet) -> BrewingTrial:
    """Reads the task with the real and the shuffled probes, and makes the causal checks."""
    asker, layers, truth = Asker(worker.inspector), worker.inspector.layers, snippet.answer
    (reading,) = asker.ask(snippet.code, snippet.variable)
    states, answer = reading.states, asker.answer(reading.logits)
    decoded = asker.decode(states)
    course, control = (
        Trajectory.of(Brewing(each.read(states), decoded), truth, answer) for each in weights
    )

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
        control=control,
        decoded=around,
        skipped=skipped,
        blended=blended,
    )
