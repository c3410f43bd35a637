"""The tables of the study, with the paper's figures beside ours."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, median, pstdev

import numpy as np

from falter.calibration.fitting.regression import held_out_scores
from falter.calibration.statistics import (
    NOTHING,
    ProblemBootstrap,
    Sample,
    association,
    estimate,
    mean,
    share_of,
    signed_rank,
)
from falter.calibration.tables import table
from falter.studies.anchors.records import Observation, Passing
from falter_anchors.rewording.changes import FAMILIES
from falter_anchors.rewording.deformations import KINDS

Runs = Sequence[Observation]
_MODES = ("Direct", "With reasoning")
_KS = (1, 5, 10)


def pass_at(k: int, passes: Sequence[bool]) -> float:
    return 1 - math.comb(len(passes) - sum(passes), k) / math.comb(len(passes), k)


def relative_degradation(clean: Sequence[float], perturbed: Sequence[float]) -> str:
    def lost(before: Sample, after: Sample) -> float:
        return float(1 - after.sum() / before.sum()) if before.sum() else np.nan

    return estimate(lost, clean, perturbed, form=".0%") if any(clean) else NOTHING


def by_mode(runs: Runs) -> list[Runs]:
    return [[each for each in runs if each.reasons == reasons] for reasons in (False, True)]


def _by_problem(runs: Runs, value: Callable[[Observation], float]) -> dict[str, float]:
    problems = dict.fromkeys(each.problem for each in runs)
    return {name: fmean(value(e) for e in runs if e.problem == name) for name in problems}


def outcomes_of(runs: Runs) -> ProblemBootstrap:
    return ProblemBootstrap(
        [each.problem for each in runs], [not each.result.passes for each in runs]
    )


def passing(runs: Runs) -> str:
    count = len(runs[0].result.samples)
    ks = sorted({k for k in (*_KS, count) if 0 < k <= count})
    parts = ["Greedy pass@1:", _passing(runs, None)]
    for k in ks:
        parts += [f"pass@{k}, from {count} samples at temperature 0.8:", _passing(runs, k)]
    paper = (
        "Degradation is relative, against the clean runs of the same problems. The paper's pass@1 "
        "on MHPP, direct and with reasoning: 17.1% and 8.1% for CodeLlama-13B, and 26.2% and 27.6% "
        "for Qwen2.5-Coder-7B."
    )
    return "\n\n".join([*parts, paper])


def _passing(runs: Runs, k: int | None) -> str:
    def score(result: Passing) -> float:
        return pass_at(k, result.samples) if k else result.passes

    def cells(own: Runs) -> list[str]:
        after = list(_by_problem(own, lambda each: score(each.result)).values())
        before = list(_by_problem(own, lambda each: score(each.clean)).values())
        is_count = not k and len(after) == len(own)
        rate = share_of(after) if is_count else mean(after, ".1%")
        return [rate, relative_degradation(before, after) if own[0].family else ""]

    rows = []
    for data in dict.fromkeys(each.data for each in runs):
        own = [each for each in runs if each.data == data]
        groups = {("none", ""): [each for each in own if not each.family]}
        for name in ("any", *FAMILIES):
            for is_told in (False, True):
                groups[name, "yes" if is_told else "no"] = [
                    e
                    for e in own
                    if e.family and name in ("any", e.family) and e.is_told == is_told
                ]
        for labels, group in groups.items():
            if group:
                rows.append([data, *labels, *(c for each in by_mode(group) for c in cells(each))])
    columns = [words for mode in _MODES for words in (mode, "Degradation")]
    return table(["Set", "Perturbation", "Prompt mentions it", *columns], rows)


def differences(runs: Runs) -> str:
    def row(name: str, first: Runs, second: Runs, paper: str = "") -> list[str]:
        ours, theirs = (_by_problem(e, lambda run: run.result.passes) for e in (first, second))
        apart = [ours[each] - theirs[each] for each in ours if each in theirs]
        return [name, mean(apart, "+.1%") if apart else NOTHING, signed_rank(apart), paper]

    direct, reasoning = by_mode(runs)
    clean = [each for each in runs if not each.family]
    untold, told = ([e for e in runs if e.family and e.is_told == each] for each in (False, True))
    rows = [
        row("With reasoning, less direct", reasoning, direct, "p = 0.705, r = 0.160"),
        row("Perturbed, less clean", untold, clean),
    ]
    if told:
        rows.append(row("Told of the perturbation, less not told", told, untold))
    header = ["Greedy pass@1, paired by problem", "Difference", "Wilcoxon", "The paper"]
    return table(header, rows)


def _measures(runs: Runs, rows: Sequence[tuple[str, Callable[[Runs], str], str]]) -> str:
    cells = [
        [name, *(measure(own) if own else NOTHING for own in by_mode(runs)), paper]
        for name, measure, paper in rows
    ]
    return table(["Measure", *_MODES, "The paper"], cells)


def aligned(run: Observation, most: int | None) -> float:
    """The share of its first so many spikes that lie at an anchor."""
    return fmean(spike.anchor is not None for spike in run.doubt.spikes[:most])


def spikes(runs: Runs) -> str:
    def first(own: Runs) -> list[float]:
        return [each.doubt.spikes[0].position for each in own]

    def position(own: Runs, perturbed: bool) -> str:
        return f"{outcomes_of(own).mean(first(own), [bool(e.family) == perturbed for e in own])}"

    def average(value: Callable[[Observation], float], form: str) -> Callable[[Runs], str]:
        return lambda own: f"{outcomes_of(own).mean([value(each) for each in own]):{form}}"

    def opening(own: Runs) -> str:
        return str(sum(each.doubt.spikes != each.doubt.past_opening for each in own))

    def next_step(own: Runs) -> str:
        steps = [round(s.position * e.doubt.length) for e in own for s in e.doubt.past_opening[:1]]
        return f"{median(steps):.0f}" if steps else NOTHING

    strongly = "strong with reasoning, weak without"
    return _measures(
        [each for each in runs if each.doubt.spikes],
        [
            ("Traces with a spike", lambda own: str(len(own)), ""),
            ("… in the first two steps", opening, ""),
            ("Median step of the first spike after those", next_step, ""),
            ("First spike's position, clean", lambda e: position(e, False), "later with reasoning"),
            ("The same, perturbed", lambda own: position(own, True), ""),
            ("Its standard deviation", lambda e: f"{pstdev(first(e)):.2f}", "wider with reasoning"),
            (
                "Randomly placed spikes that are aligned",
                average(lambda e: e.doubt.by_chance, ".0%"),
                "",
            ),
            ("First spikes that are aligned", average(lambda e: aligned(e, 1), ".0%"), strongly),
            (
                "The same, less chance",
                average(lambda e: aligned(e, 1) - e.doubt.by_chance, "+.0%"),
                "",
            ),
            (
                "All spikes, less chance",
                average(lambda e: aligned(e, None) - e.doubt.by_chance, "+.0%"),
                "",
            ),
        ],
    )


def early_uncertainty(runs: Runs) -> str:
    def values(each: Observation) -> dict[str, float]:
        own = {"entropy": each.doubt.early_entropy, "gap": each.doubt.early_differential}
        # A formula weighs nothing against its meaning, and here the sign is the question.
        return own | {f"less {name}": -value for name, value in own.items()}

    def auroc(value: Callable[[Observation], float]) -> Callable[[Runs], str]:
        return lambda own: f"{outcomes_of(own).auroc([value(each) for each in own])}"

    def combined(own: Runs) -> str:
        cases, wrong = [values(each) for each in own], [not each.result.passes for each in own]
        scores = held_out_scores(list(cases[0]), cases, wrong, [each.problem for each in own])
        return f"{outcomes_of(own).auroc(scores)}"

    def count(own: Runs) -> str:
        return f"{len(own)}, and {sum(each.result.passes for each in own)}"

    weakly = "0.55 to 0.60; by one account 0.43 to 0.48 before turning the sign"
    return _measures(
        [each for each in runs if each.is_whole],
        [
            ("Complete functions, and right ones", count, ""),
            ("AUROC of early entropy", auroc(lambda each: values(each)["entropy"]), weakly),
            ("AUROC of the early differential", auroc(lambda each: values(each)["gap"]), weakly),
            ("AUROC of both, cross-validated", combined, "0.66 to 0.69, by one account"),
            ("AUROC of length", auroc(lambda each: each.doubt.length), ""),
        ],
    )


def deformations(runs: Runs) -> str:
    perturbed = [each for each in runs if each.family]
    direct, reasoning = by_mode(perturbed)
    columns = {
        "Of the reasoning": [(e.reasoning, not e.result.passes) for e in reasoning if e.reasoning],
        "Of the code after it": [(e.code, not e.result.passes) for e in reasoning if e.code],
        "Of direct code": [(e.code, not e.result.passes) for e in direct if e.code],
    }
    rows = []
    for kind in KINDS:
        own = [[fails for name, fails in pairs if name == kind] for pairs in columns.values()]
        rows.append([f"Failures after {kind}", *map(share_of, own), ""])
    rows.append(["Against failure", *map(association, columns.values()), "p < 2.34e-6"])
    patterns = [
        (
            each.doubt.spikes[0].anchor if each.doubt.spikes else None,
            each.clean.passes and not each.result.passes,
        )
        for each in perturbed
    ]
    return (
        f"{table(['Deformation', *columns, 'The paper'], rows)}\n\nThe kind of anchor at the first "
        f"spike, against a right answer turning wrong: {association(patterns)}. The paper has "
        "V = 0.094, p < 0.001. These tests take the runs of one problem to be independent."
    )
