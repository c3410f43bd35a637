"""From rows to the formulas and thresholds of each tier, with probes and without."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from falter.calibration.corpus.cases import PLANTED
from falter.calibration.corpus.solving import BRANCH, GREEDY, SAMPLE
from falter.calibration.fitting.probing import FittedProbe, fit_probe
from falter.calibration.fitting.regression import (
    FOLDS,
    SEEN_FAILURES,
    fit_beside,
    fit_formula,
    fold_of,
)
from falter.calibration.fitting.rows import CaseFeatures, CaseRow
from falter.calibration.fitting.thresholds import set_thresholds
from falter.errors import FalterError
from falter_anchors.evidence import TIERS, Tier
from falter_anchors.risk.estimate import FUNCTION, LINE, PROBE
from falter_anchors.risk.features import usable
from falter_anchors.risk.profile import Formula, Probe, Probes, Profile, Subject, TierModel

SAMPLE_WEIGHT = 0.4  # users mostly see first answers, and a problem's samples are much alike
BESIDE_WEIGHT = 0.25  # of exercises, in a profile for projects
_FEWEST = 2  # right answers, and wrong ones


def fit_profile(
    rows: Sequence[CaseRow], subject: Subject, fitted_on: str, without: Collection[str] = ()
) -> Profile:
    answers = [row.is_wrong for row in rows if row.kind in (GREEDY, SAMPLE) and not row.is_beside]
    if min(sum(answers), len(answers) - sum(answers)) < _FEWEST:
        flag = "tasks" if subject.activity == "project" else "problems"
        raise FalterError(
            f"Of {len(answers)} complete answers, {sum(answers)} are wrong. A fit needs both "
            f"right and wrong ones: raise --{flag}."
        )
    probes = None
    if subject.weights and all(row.states for row in rows):
        function, line, probed = cross_probe(rows)
        probes = Probes(function, line, fit_tiers(probed, True, without))
    return Profile(1, subject, fitted_on, fit_tiers(rows, False, without), probes)


def cross_probe(rows: Sequence[CaseRow]) -> tuple[Probe, Probe, list[CaseRow]]:
    """The two probes, and the rows with scores from probes that never saw their problem."""
    whole = [
        (r.problem, r.states.function, r.is_wrong) for r in rows if r.states and r.kind != PLANTED
    ]
    lines = [
        (row.problem, state, is_wrong)
        for row in rows
        if row.states and row.wrong_lines and row.kind != BRANCH
        for state, is_wrong in zip(row.states.lines, row.wrong_lines, strict=True)
    ]

    def fitted(cases: list[tuple[str, np.ndarray, bool]]) -> FittedProbe:
        problems, states, labels = zip(*cases, strict=True)
        folds = np.array([fold_of(each) for each in problems])
        return fit_probe(np.stack(states), np.array(labels, float), folds)

    function, line = fitted(whole), fitted(lines)
    folds = [fold_of(row.problem) for row in rows]
    probed = [
        with_scores(r, function.held_out[f], line.held_out[f])
        for r, f in zip(rows, folds, strict=True)
    ]
    return function.probe, line.probe, probed


def with_scores(row: CaseRow, function: Probe, line: Probe) -> CaseRow:
    assert row.states
    own, others = function.scores(np.stack([row.states.function, row.states.others]))
    scores = line.scores(row.states.lines)

    def scored(features: CaseFeatures) -> CaseFeatures:
        lines = [each | {PROBE: score} for each, score in zip(features.lines, scores, strict=True)]
        return CaseFeatures(features.function | {PROBE: own, "others_probe": others}, lines)

    executed = {view: scored(each) for view, each in row.executed.items()}
    return replace(row, features=scored(row.features), executed=executed)


@dataclass(frozen=True)
class _Seen:
    """A row, as one tier sees it."""

    row: CaseRow
    features: CaseFeatures
    weight: float
    is_usual: bool  # a first answer, with nothing withheld


def _seen_by(tier: Tier, rows: Sequence[CaseRow]) -> list[_Seen]:
    found = []
    for row in rows:
        weight, is_first = (1.0, True) if row.kind == GREEDY else (SAMPLE_WEIGHT, False)
        if row.is_beside:
            weight, is_first = weight * BESIDE_WEIGHT, False
        if tier == "execution":
            # Much real code has no examples, so the fit also learns from withholding them.
            views = row.executed.items()
            found += [
                _Seen(row, each, weight / len(views), is_first and v == "shown")
                for v, each in views
            ]
        elif row.kind in (GREEDY, SAMPLE) or (tier, row.kind) == ("trace", PLANTED):
            found.append(_Seen(row, row.features, weight, is_first))
    return found


def fit_tiers(
    rows: Sequence[CaseRow], has_states: bool, without: Collection[str] = ()
) -> dict[Tier, TierModel]:
    return {tier: _fit_tier(tier, _seen_by(tier, rows), has_states, without) for tier in TIERS}


def _fit_tier(
    tier: Tier, seen: list[_Seen], has_states: bool, without: Collection[str]
) -> TierModel:
    of_function, of_line = (
        [name for name in usable(features, tier, has_states) if name not in without]
        for features in (FUNCTION, LINE)
    )

    def function(among: list[_Seen]) -> Formula:
        own = [each for each in among if each.row.kind != PLANTED]
        values, labels = [e.features.function for e in own], [e.row.is_wrong for e in own]
        weights, kinds = [each.weight for each in own], [each.row.is_beside for each in own]
        return fit_beside(of_function, values, labels, weights, kinds)

    lines = [
        (values, is_wrong, each.weight)
        for each in seen
        if each.row.is_wrong and each.row.wrong_lines
        for values, is_wrong in zip(each.features.lines, each.row.wrong_lines, strict=True)
    ]
    line = fit_formula(of_line, [e[0] for e in lines], [e[1] for e in lines], [e[2] for e in lines])

    held_out = [function([e for e in seen if fold_of(e.row.problem) != n]) for n in range(FOLDS)]
    usual = [(each.row, each.features.function) for each in seen if each.is_usual]
    thresholds = set_thresholds(
        tier,
        np.array([held_out[fold_of(row.problem)].probability(values) for row, values in usual]),
        np.array([row.is_wrong for row, _ in usual], bool),
        np.array([any(map(values.get, SEEN_FAILURES)) for _, values in usual], bool),
    )
    return TierModel(function(seen), line, thresholds)
