"""The paper's claims, on runs whose prompt does not warn of rewording."""

import math
from collections.abc import Callable

from falter.calibration.rows import RowFile
from falter.studies.anchors.grid import PART
from falter.studies.anchors.records import Observation
from falter.studies.anchors.sections import Runs, aligned, by_mode, outcomes_of
from falter.studies.shared.claims import ABOVE_CHANCE, POSITIVE, Claim
from falter_anchors.rewording.deformations import Kind


def claims(file: RowFile) -> dict[str, list[Claim]]:
    found = {}
    for design, problems in file.starting(PART, list[Observation]).items():
        if runs := [run for each in problems for run in each if not run.is_told]:
            clean = [each.result.passes for each in by_mode(runs)[0] if not each.family]
            words = f"On {len(clean)} problems of {runs[0].data}, {sum(clean)} of them solved"
            words += " directly from the clean docstring"
            found[f"{words} ({design})" if words in found else words] = _claims(runs)
    return found


def _claims(runs: Runs) -> list[Claim]:
    spiky, whole = [each for each in runs if each.doubt.spikes], [e for e in runs if e.is_whole]
    direct, reasoning = by_mode(spiky)

    def with_reasoning(own: Runs) -> tuple[list[bool], list[bool]]:
        return [each.reasons for each in own], [not each.reasons for each in own]

    later = [each for each in runs if each.doubt.past_opening]
    positions = [each.doubt.past_opening[0].position for each in later]
    return [
        _gathering("with reasoning", reasoning, "Strongly; taken as +10%", 0.1),
        _gathering("in direct code", direct, "Weakly; taken as +2%", 0.02),
        Claim(
            "First spikes come later with reasoning",
            "Their place in the trace, less that in direct code; after measuring, we left out the "
            "first two steps",
            outcomes_of(later).difference(positions, *with_reasoning(later)),
            "+.0%",
            holds=POSITIVE,
            size=(0.05, math.inf),
            paper="Taken as +5%",
        ),
        _failing("reasoning", runs, lambda each: each.reasoning),
        _failing("code", runs, lambda each: each.code),
        Claim(
            "Early uncertainty predicts failure, weakly",
            "AUROC of early entropy",
            outcomes_of(whole).auroc([each.doubt.early_entropy for each in whole]),
            ".2f",
            holds=ABOVE_CHANCE,
            size=(0.55, 0.6),
            paper="0.55 to 0.60",
        ),
        Claim(
            "Reasoning neither helps nor hurts",
            "pass@1 with it, less without",
            outcomes_of(runs).difference([e.result.passes for e in runs], *with_reasoning(runs)),
            "+.0%",
            holds=(-0.1, 0.1),
            size=(0, 0),
            paper="No difference; taken as within 10%",
            is_of_no_effect=True,
        ),
    ]


def _gathering(where: str, runs: Runs, paper: str, least: float) -> Claim:
    return Claim(
        f"Spikes gather at anchors, {where}",
        "Spikes at an anchor, less chance",
        outcomes_of(runs).mean([aligned(each, None) - each.doubt.by_chance for each in runs]),
        "+.0%",
        holds=POSITIVE,
        size=(least, math.inf),
        paper=paper,
    )


def _failing(what: str, runs: Runs, kind: Callable[[Observation], Kind | None]) -> Claim:
    own = [each for each in runs if kind(each)]
    outcomes, stable = outcomes_of(own), [kind(each) == "stable" for each in own]
    return Claim(
        f"Deformed {what} goes with failure",
        "Failures, less those where it is stable",
        outcomes.difference(outcomes.is_wrong, [not each for each in stable], stable),
        "+.0%",
        holds=POSITIVE,
        size=(0.1, math.inf),
        paper="Taken as +10%",
    )
