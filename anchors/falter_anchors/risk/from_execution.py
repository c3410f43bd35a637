"""The execution tier's features: examples, tests, crashes, and how other versions behave."""

import math
from collections import Counter
from statistics import fmean
from typing import NamedTuple

from falter_anchors.behaviour import Outcome
from falter_anchors.calls.coverage import Coverage, coverage_of
from falter_anchors.evidence import Behaviour, Evidence, Trial, Version, crashes, differ, fails
from falter_anchors.risk.features import Feature, Values, at_tier, values_of
from falter_anchors.risk.from_agreement import has_line
from falter_anchors.trace.code_lines import CodeLine, code_lines
from falter_anchors.trace.draft import Draft


def ordinary_inputs(trial: Trial) -> list[int]:
    """The inputs that are very likely valid. A guessed one is, if the guess works at all."""
    works = any(outcome.kind == "value" for outcome in trial.own.inputs)
    return [
        index
        for index, each in enumerate(trial.inputs)
        if each.origin != "edge" and (works or each.origin != "guessed")
    ]


def _is_credible(behaviour: Behaviour) -> bool:
    """Whether a version can speak against another: it fails no example, and returns at times."""
    return not behaviour.failed and any(each.kind == "value" for each in behaviour.inputs)


class _Tried(NamedTuple):
    own: Behaviour
    ordinary: list[Outcome]  # its own, on the ordinary inputs
    others: list[Behaviour]
    credible: list[Behaviour]
    was_chosen: bool
    tests: list[Outcome]  # of the project's tests that passed or failed
    coverage: Coverage

    @property
    def vouching(self) -> int:
        """How many examples and tests speak for it."""
        return 0 if self.was_chosen else self.own.passed


class _TriedLine(NamedTuple):
    line: CodeLine
    bad: list[Outcome]  # of the calls that go wrong
    good: list[Outcome]
    better: list[Version]  # the credible ones that pass where it fails, or that differ from it
    turns: list[int]  # the steps at which those branched off
    coverage: Coverage


def tested_coverage(draft: Draft, trial: Trial) -> Coverage:
    """What the passing tests leave untried. Nothing is measured where no test gave a verdict."""
    if not (trial.tests and draft.function):
        return Coverage()
    passes = [outcome for _, outcome in trial.tests if outcome.meets]
    return coverage_of(draft.source, draft.function.head.start, passes)


def _few_tests(tried: _Tried) -> float:
    is_vouched_for = not tried.was_chosen and all(each.meets for each in tried.tests)
    return 1 / (1 + len(tried.tests)) if is_vouched_for else 1


def _differing(tried: _Tried) -> float:
    # The root lets one input in thirty count for much.
    own = tried.own
    apart = [math.sqrt(len(own.differences(each)) / len(own.inputs)) for each in tried.credible]
    return sum(apart) / (len(apart) + 1)


def _crashes_alone(tried: _Tried) -> bool:
    return any(
        crashes(outcome) and any(each.inputs[index].kind == "value" for each in tried.credible)
        for index, outcome in enumerate(tried.own.inputs)
    )


def _is_constant(tried: _Tried) -> bool:
    results = [each.key for each in tried.own.inputs if each.kind == "value"]
    return len(results) > 3 and len(set(results)) == 1


def _ochiai(tried: _TriedLine) -> float:
    """Ochiai's measure, as in spectrum-based fault localisation."""
    bad, good = (sum(tried.line.row in e.visited for e in side) for side in (tried.bad, tried.good))
    return bad / math.sqrt(len(tried.bad) * (bad + good)) if bad else 0.0


_OF_FUNCTION: dict[str, Feature[_Tried]] = {
    "failed_example": Feature("an example or a test fails", lambda f: bool(f.own.failed)),
    "few_examples": Feature(
        "few examples vouch for it", lambda f: 1 if f.own.failed else 1 / (1 + f.vouching)
    ),
    "failed_test": Feature("a test fails", lambda f: not all(each.meets for each in f.tests)),
    "no_tests": Feature("no test of the project judged it", lambda f: not f.tests),
    "few_tests": Feature("few tests vouch for it", _few_tests),
    "untested_lines": Feature(
        "no passing test runs some of its lines",
        lambda f: math.sqrt(len(f.coverage.not_run) / max(f.coverage.statements, 1)),
    ),
    "untested_branches": Feature(
        "the tests take a condition only one way", lambda f: math.log1p(len(f.coverage.one_sided))
    ),
    "stopped": Feature(
        "it had to be stopped",
        lambda f: any(each.kind == "stopped" for each in (*f.own.examples, *f.ordinary)),
    ),
    "crashes": Feature(
        "it crashes on ordinary inputs",
        lambda f: math.sqrt(fmean([crashes(each) for each in f.ordinary] or [0])),
    ),
    "edge_crashes": Feature("it crashes where another version does not", _crashes_alone),
    "constant": Feature("it gives one result for every input", _is_constant),
    "others_fail": Feature(
        "other versions fail the examples",
        lambda f: fmean([bool(each.failed) for each in f.others] or [0]),
    ),
    "others_differ": Feature("other versions give other results", _differing),
    "unchecked_others_differ": Feature(
        "other versions give other results", lambda f: 0 if f.vouching else _differing(f)
    ),
    "outvoted": Feature(
        "other versions agree on another result",
        lambda f: math.sqrt(len(_outvoted(f.own, f.credible)) / max(len(f.own.inputs), 1)),
    ),
}
_OF_LINE: dict[str, Feature[_TriedLine]] = {
    "raises": Feature(
        "this line raises", lambda e: e.line.row in {o.line for o in e.bad if crashes(o)}
    ),
    "in_failures": Feature("this line runs in the calls that go wrong", _ochiai),
    "untested": Feature(
        "no passing test runs this line", lambda e: e.line.row in e.coverage.not_run
    ),
    "better_lacks": Feature(
        "versions that do better lack this line",
        lambda e: bool(e.better) and not any(has_line(each.draft, e.line) for each in e.better),
    ),
    "branch_differs": Feature(
        "the near miss here gives other results",
        lambda e: any(step in e.line.steps for step in e.turns),
        uses_anchors=True,
    ),
}
OF_FUNCTION, OF_LINE = at_tier("execution", _OF_FUNCTION), at_tier("execution", _OF_LINE)


def feature_values(draft: Draft, evidence: Evidence) -> tuple[Values, list[Values]]:
    """The function's values, and each line's."""
    trial = evidence.trial
    assert trial
    own, run = trial.own, [(e, e.behaviour) for e in evidence.versions if e.behaviour]
    credible = [seen for _, seen in run if _is_credible(seen)]
    better = [e for e, seen in run if _is_credible(seen) and (own.failed or own.differences(seen))]
    turns = [doubt.step for doubt, version in evidence.branches.items() if version in better]
    bad, good = _bad_and_good(trial, credible)
    coverage, tests = tested_coverage(draft, trial), [outcome for _, outcome in trial.tests]
    lines = [
        values_of(OF_LINE, _TriedLine(each, bad, good, better, turns, coverage))
        for each in code_lines(draft)
    ]
    ordinary = [own.inputs[index] for index in ordinary_inputs(trial)]
    tried = _Tried(own, ordinary, [e for _, e in run], credible, trial.was_chosen, tests, coverage)
    return values_of(OF_FUNCTION, tried), lines


def _outvoted(own: Behaviour, others: list[Behaviour]) -> list[int]:
    """The inputs on which more versions agree on some other value than on the draft's result."""
    found = []
    for index, outcome in enumerate(own.inputs):
        theirs = [each.inputs[index] for each in others]
        votes = Counter(each.key for each in theirs if each.kind == "value")
        if outcome.is_evidence and max(votes.values(), default=0) > votes[outcome.key] + 1:
            found.append(index)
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
