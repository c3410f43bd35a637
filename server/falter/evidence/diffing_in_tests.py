"""Compares two revisions on the calls that the tests make, and on variations of those."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from falter.evidence.earlier import Earlier
from falter.evidence.job import Job
from falter.evidence.runner import VersionRunner
from falter.evidence.separating import Search
from falter.evidence.testing import set_aside
from falter.sandbox.interpreters import project_python
from falter.sandbox.replies import without_result
from falter.sandbox.suite import Suite
from falter_anchors.behaviour import Call, CouldNotRun, Outcome
from falter_anchors.calls.callee import Callee
from falter_anchors.calls.variations import Variations, sets_fields
from falter_anchors.evidence import Evidence, Separation, Witness, crashes
from falter_anchors.trace.draft import Draft

_NOT_MADE = without_result("blocked", "its tests do not make that call")


@dataclass(frozen=True)
class _Side:
    """One revision, which runs its own tests."""

    job: Job
    suite: Suite
    draft: Draft
    variations: Variations
    number: int

    def observe(self, calls: Sequence[Call]) -> dict[Call, Outcome]:
        assert self.draft.function
        source, offset = self.draft.source, self.draft.function.head.start
        names, checkpoint = self.variations.names, self.job.monitor.checkpoint
        seen = self.suite.observe(source, offset, calls, names, checkpoint)
        for each in seen:
            if not each.call.setup:
                self.variations.add(each.call, each.entry)
        self.variations.meet(self.number, (value for each in seen for value in each.values))
        return {each.call: each.outcome for each in seen}

    def run(self, known: dict[Call, Outcome], calls: Sequence[Call]) -> list[Outcome]:
        new = [each for each in calls if each not in known]
        seen = known | (self.observe(new) if any(each.setup for each in new) else {})
        return [seen.get(each, _NOT_MADE) for each in calls]

    def gives(self, call: Call, outcome: Outcome | None) -> bool:
        again = self.observe([call]).get(call)
        return bool(again and outcome and again.key == outcome.key)


def separate_in_tests(
    job: Job,
    runner: VersionRunner,
    earlier: Earlier,
    callees: Sequence[Callee],
    rows: frozenset[int],
) -> Separation:
    """Calls are paired by their test and their arguments."""
    tests = [each for each in runner.calls.examples if each.test]
    variations = Variations(callees, runner.neighbours)
    now = _Side(job, job.suite, runner.original, variations, 0)
    if not (own := now.observe(tests)):
        return Separation()
    with _earlier_suite(job, earlier) as suite:
        old = _Side(job, suite, earlier.draft, variations, 1)
        theirs = old.observe(tests)
        search = Search(
            partial(now.run, own),
            partial(old.run, theirs),
            variations.near,
            rows,
            is_valid=lambda call: not sets_fields(call),
            is_allowed=variations.is_allowed,
            counts=_is_plausible,
            can_vary=lambda call: variations.can_vary(call) and replace(call, setup=()) in theirs,
            seed=job.settings.seed,
        )
        seen = search.from_calls([*own])
        if (witness := seen.witness) is None:
            return seen
        # The new file must give the same among the earlier ones, or chance or a place is the cause.
        among_earlier = replace(old, draft=runner.original)
        repeats = ((now, witness.own), (old, witness.other), (among_earlier, witness.own))
        if all(side.gives(witness.call, outcome) for side, outcome in repeats):
            return replace(seen, witness=replace(witness, call=variations.spelled(witness.call)))
    return replace(seen, witness=None) if witness.is_private else Separation()


def without_earlier_failures(job: Job, earlier: Earlier, evidence: Evidence) -> Evidence:
    """Sets aside each test that failed in the same way before the change."""

    def way(outcome: Outcome) -> object:
        check = outcome.assertion
        return outcome.meets, outcome.text, check and check.source

    failed = {e: got for e, got in evidence.trial.tests if not got.meets} if evidence.trial else {}
    if not (failed and (function := earlier.draft.function)):
        return evidence
    with _earlier_suite(job, earlier) as suite:
        old = suite.run(
            earlier.draft.source, function.head.start, [*failed], job.monitor.checkpoint
        )
    pairs = () if isinstance(old, CouldNotRun) else zip(failed, old, strict=True)
    red = [call.test for call, was in pairs if call.test and way(was) == way(failed[call])]
    why = " without this change too"
    return set_aside(evidence, red, why, f"{why} (the others did run)")


def _earlier_suite(job: Job, earlier: Earlier) -> Suite:
    python = project_python(job.path, job.settings.interpreter) or sys.executable
    return Suite(earlier.path, str(python))


def _is_plausible(witness: Witness) -> bool:
    """A variation on which the earlier function crashes is most likely one that never arises."""
    return not (witness.call.setup and witness.other and crashes(witness.other))
