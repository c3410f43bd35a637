"""The execution tier's features: examples, crashes, and whether other versions behave alike."""

import math
from collections import Counter
from statistics import fmean

from falter_anchors.behaviour import Outcome
from falter_anchors.evidence import Behaviour, Evidence, Trial, crashes, differ, fails
from falter_anchors.risk.features import Values
from falter_anchors.risk.from_agreement import has_line
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft


def ordinary_inputs(trial: Trial) -> list[int]:
    """Those that are very likely valid. A guessed one is, if the guess works at all."""
    works = any(outcome.kind == "value" for outcome in trial.own.inputs)
    return [
        index
        for index, each in enumerate(trial.inputs)
        if each.origin != "edge" and (works or each.origin != "guessed")
    ]


def _behaviours(evidence: Evidence) -> list[Behaviour]:
    return [each.behaviour for each in evidence.versions if each.behaviour]


def _is_credible(behaviour: Behaviour) -> bool:
    """A version that fails an example, or never returns, is no witness against another."""
    return not behaviour.failed and any(each.kind == "value" for each in behaviour.inputs)


def function_values(evidence: Evidence, trial: Trial) -> Values:
    own, others = trial.own, _behaviours(evidence)
    credible = [each for each in others if _is_credible(each)]
    ordinary = [own.inputs[index] for index in ordinary_inputs(trial)]
    results = [each.key for each in own.inputs if each.kind == "value"]
    # The root lets one input in thirty count for much.
    apart = [math.sqrt(len(own.differences(each)) / len(own.inputs)) for each in credible]
    differing = sum(apart) / (len(apart) + 1)
    needless = (
        crashes(outcome) and any(each.inputs[index].kind == "value" for each in credible)
        for index, outcome in enumerate(own.inputs)
    )
    return {
        "failed_example": float(bool(own.failed)),
        "few_examples": 1.0 if own.failed else 1 / (1 + own.passed),
        "stopped": float(any(each.kind == "stopped" for each in (*own.examples, *ordinary))),
        "crashes": math.sqrt(fmean([crashes(each) for each in ordinary] or [0])),
        "edge_crashes": float(any(needless)),
        "constant": float(len(results) > 3 and len(set(results)) == 1),
        "others_fail": fmean([bool(each.failed) for each in others] or [0]),
        "others_differ": differing,
        "unchecked_others_differ": 0.0 if own.passed else differing,
        "outvoted": math.sqrt(len(_outvoted(own, credible)) / max(len(own.inputs), 1)),
    }


def _outvoted(own: Behaviour, others: list[Behaviour]) -> list[int]:
    """The inputs on which more versions agree on some other value than on the draft's result."""
    found = []
    for index, outcome in enumerate(own.inputs):
        theirs = [each.inputs[index] for each in others]
        votes = Counter(each.key for each in theirs if each.kind == "value")
        if outcome.is_evidence and max(votes.values(), default=0) > votes[outcome.key] + 1:
            found.append(index)
    return found


def line_values(draft: Draft, evidence: Evidence, trial: Trial) -> list[Values]:
    own = trial.own
    credible = [v for v in evidence.versions if v.behaviour and _is_credible(v.behaviour)]
    better = [v for v in credible if v.behaviour and (own.failed or own.differences(v.behaviour))]
    bad, good = _bad_and_good(trial, [each.behaviour for each in credible if each.behaviour])
    raised = {each.line for each in bad if crashes(each)}
    turns = [
        doubt.step
        for doubt, version in evidence.branches.items()
        if version.behaviour and version in better
    ]
    found = []
    for line in code_lines(draft):
        in_bad, in_good = (sum(line.row in each.visited for each in side) for side in (bad, good))
        found.append(
            {
                "raises": float(line.row in raised),
                # Ochiai's measure, as in spectrum-based fault localisation.
                "in_failures": in_bad / math.sqrt(len(bad) * (in_bad + in_good)) if in_bad else 0.0,
                "better_lacks": float(bool(better))
                * all(not has_line(each.draft, line) for each in better),
                "branch_differs": float(any(step in line.steps for step in turns)),
            }
        )
    return found


def _bad_and_good(trial: Trial, credible: list[Behaviour]) -> tuple[list[Outcome], list[Outcome]]:
    bad = [each for each in trial.own.examples if fails(each) or each.kind == "stopped"]
    good = [each for each in trial.own.examples if each.meets]
    for index in ordinary_inputs(trial):
        own, theirs = trial.own.inputs[index], [each.inputs[index] for each in credible]
        if crashes(own) or (theirs and all(differ(own, each) for each in theirs)):
            bad.append(own)
        elif theirs:
            good.append(own)
    return bad, good
