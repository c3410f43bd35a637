"""The paper's claims. Only the probes that beat guessing count, as in `inspect`."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from falter.calibration.rows import RowFile
from falter.calibration.statistics import ProblemBootstrap, wilson_of
from falter.studies.brewing.trials import BLENDS, PART, SKIPS, BrewingTrial
from falter.studies.shared.claims import ABOVE_CHANCE, POSITIVE, Claim

Trials = Sequence[BrewingTrial]


def claims(file: RowFile) -> dict[str, list[Claim]]:
    return {
        f"On {len(own)} generated programs, with probes fitted on {size} others": [
            *_layers(own),
            *_outcomes([each for each in own if each.trusted.outcome != "no brewing"]),
            *_rescues(own),
        ]
        for size, own in file.starting(PART, BrewingTrial).items()
    }


def _layers(trials: Trials) -> Iterator[Claim]:
    tasks = ProblemBootstrap.of_cases([not each.is_right for each in trials])
    yield Claim(
        "Probes read the value",
        "The late probes' accuracy, less that with shuffled labels",
        tasks.mean([each.course.is_read - each.control.is_read for each in trials]),
        "+.0%",
        holds=POSITIVE,
        size=(0.2, math.inf),
        paper="Taken as +20%",
    )
    spans = [(each.trusted.duration or 0) / each.layers for each in trials]
    yield Claim(
        "A value brews for many layers before it can be used",
        "FJC less FPCL, as a share of the depth",
        tasks.mean(spans, [each.trusted.duration is not None for each in trials]),
        ".0%",
        holds=(0.1, math.inf),
        size=(0.24, 0.42),
        paper="24% to 42%",
    )
    yield _beyond_chance(trials)


def _beyond_chance(trials: Trials) -> Claim:
    """Among many layers even a blind probe is soon right once, which looks like brewing."""
    timed = [
        (str(n), is_real, own.duration / each.layers)
        for n, each in enumerate(trials)
        for is_real, own in ((True, each.course), (False, each.control))
        if own.duration is not None
    ]
    real = np.array([is_real for _, is_real, _ in timed], bool)
    tasks = ProblemBootstrap([task for task, _, _ in timed], real)
    return Claim(
        "… and for longer than by chance",
        "That with every probe, less with shuffled labels",
        tasks.difference([span for _, _, span in timed], real, ~real),
        "+.0%",
        holds=POSITIVE,
        size=(0.1, math.inf),
        paper="No figure; taken as +10% after measuring",
    )


def _outcomes(trials: Trials) -> Iterator[Claim]:
    resolved = [each.trusted.outcome == "resolved" for each in trials]
    tasks, sizes = ProblemBootstrap.of_cases(resolved), np.array([each.size for each in trials])
    tracking = np.array([each.family == "Value tracking" for each in trials], bool)
    yield Claim(
        "Under half of the values are resolved",
        "Resolved, of those that brew",
        wilson_of(resolved),
        ".0%",
        holds=(-math.inf, 0.5),
        size=(0.257, 0.415),
        paper="26% at 1.5B, 42% at 7B",
    )
    yield Claim(
        "Value tracking is easiest",
        "Resolved, less the other families",
        tasks.difference(resolved, tracking, ~tracking),
        "+.0%",
        holds=POSITIVE,
        size=(0.355, 0.355),
        paper="+36%",
    )
    yield Claim(
        "Depth hurts",
        "Resolved when shallow, less when deep",
        tasks.difference(resolved, sizes == 0, sizes == 2),
        "+.0%",
        holds=POSITIVE,
        size=(0.2, 0.586),
        paper="Up to +59%; taken as +20%",
    )
    yield Claim(
        "The resolution index picks out Resolved",
        "AUROC",
        tasks.auroc([each.trusted.index for each in trials]),
        ".2f",
        holds=ABOVE_CHANCE,
        size=(0.85, 0.901),
        paper="0.85 to 0.90",
    )


def _rescues(trials: Trials) -> Iterator[Claim]:
    skip, back = SKIPS[0], BLENDS[0]
    lost = [each.skipped for each in trials if each.course.outcome == "overprocessed"]
    stuck = [e.blended for e in trials if e.course.outcome == "unresolved" and not e.is_right]
    yield Claim(
        "Skipping layers rescues some overprocessed answers",
        f"Rescued by skipping {skip}",
        wilson_of(each[skip] for each in lost if skip in each),
        ".0%",
        holds=(0.02, math.inf),
        size=(0.02, 0.29),
        paper="2% to 29%",
    )
    yield Claim(
        "Blending in the FPCL state rescues unresolved ones",
        f"Rescued at layer L-{back}",
        wilson_of(each[back] for each in stuck if back in each),
        ".0%",
        holds=(0.1, math.inf),
        size=(0.22, 0.38),
        paper="22% to 38%",
    )
