"""The project's tests that reach one function, and how each version of it fares in them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property

from falter.sandbox.replies import without_result
from falter.sandbox.suite import Suite
from falter.text import counted
from falter_anchors.behaviour import Call, CouldNotRun, Outcome, ProjectTest
from falter_anchors.calls.project_tests import definitions_in, points_at
from falter_anchors.evidence import Evidence, Trial
from falter_anchors.findings.finding import quote
from falter_anchors.risk.from_execution import tested_coverage
from falter_anchors.trace.draft import Draft, given_draft


class ReachingTests:
    """Finds the tests once, and runs no version twice on any."""

    def __init__(self, suite: Suite, draft: Draft, checkpoint: Callable[[], None]) -> None:
        self._suite, self._checkpoint, task = suite, checkpoint, draft.task
        self._offset = draft.function.head.start if draft.function else 0
        # A broken draft's other versions still need the tests.
        stub = given_draft(task, task.lead + task.language.placeholder)
        self._source = (draft if draft.is_whole else stub).source
        self._seen: dict[tuple[bytes, Call], Outcome] = {}

    @cached_property
    def _found(self) -> list[Call] | CouldNotRun:
        return self._suite.reaching(self._source, self._offset, self._checkpoint)

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        """The tests, each with its text."""

        @cache
        def definitions(path: str) -> dict[range, str]:
            with suppress(OSError):
                if self._suite.root:
                    return definitions_in((self._suite.root / path).read_bytes())
            return {}

        found = []
        for call in () if isinstance(self._found, CouldNotRun) else self._found:
            test = call.test
            assert test
            texts = (text for rows, text in definitions(test.path).items() if test.line in rows)
            found.append(replace(call, test=replace(test, source=next(texts, ""))))
        return tuple(found)

    def arguments(self) -> list[Call]:
        if not self.calls:
            return []
        return self._suite.arguments(self._source, self._offset, self._checkpoint)

    def run(self, draft: Draft, tests: Sequence[Call]) -> list[Outcome]:
        new = [each for each in tests if (draft.text, each) not in self._seen]
        if new:
            offset = draft.function.head.start if draft.function else self._offset
            seen = self._suite.run(draft.source, offset, new, self._checkpoint)
            if isinstance(seen, CouldNotRun):
                seen = [without_result("blocked", seen.reason)] * len(new)
            self._seen |= {(draft.text, call): e for call, e in zip(new, seen, strict=True)}
        return [self._seen[draft.text, each] for each in tests]

    def why_unused(self, draft: Draft) -> str:
        """Why all or some say nothing of the draft. A file in no project misses none."""
        if self._suite.root is None:
            return ""
        if isinstance(self._found, CouldNotRun):
            return self._found.reason
        outcomes = self.run(draft, self.calls)
        if any(each.meets is not None for each in outcomes):
            return f"{left_out} (the others did run)" if (left_out := self._suite.left_out) else ""
        return outcomes[0].text if outcomes else "no saved test reaches this function"


def without_others_failures(draft: Draft, evidence: Evidence) -> Evidence:
    """For code that was only read: sets aside each failed test that does not point at it."""
    trial, reading = evidence.trial, evidence.reading
    if not (trial and reading and draft.function) or any(each.repairs for each in reading.swaps):
        return evidence
    name = draft.function.name
    others = [
        call.test
        for call, outcome in trial.tests
        if call.test and not outcome.meets and not points_at(name, call.test, outcome)
    ]
    return set_aside(evidence, others, ", but nothing points at this function", "")


def set_aside(
    evidence: Evidence, failed: Sequence[ProjectTest], why: str, beside_others: str
) -> Evidence:
    """Makes these failures no evidence. The last two arguments can follow "the tests fail"."""
    trial = evidence.trial
    if not (trial and failed):
        return evidence
    outcomes = tuple(
        without_result("blocked", "it may fail elsewhere") if call.test in failed else outcome
        for call, outcome in zip(trial.examples, trial.own.examples, strict=True)
    )
    trial = replace(trial, own=replace(trial.own, examples=outcomes))
    more = f" and {counted(len(failed) - 1, 'other')} fail" if failed[1:] else " fails"
    why = beside_others if trial.tests else why
    said = why and f"`{quote(failed[0].name).text}`{more}{why}"
    return replace(evidence, trial=trial, not_tested=said or evidence.not_tested)


def what_it_passes(draft: Draft, trial: Trial, present: Trial | None = None) -> list[str]:
    """Sentences on how far examples and tests vouch for a draft, and for the `present` code."""

    def passed(pairs: list[tuple[Call, Outcome]]) -> int:
        return sum(outcome.meets is True for _, outcome in pairs)

    found = []
    if examples := trial.docstring_examples:
        now = f" (now: {passed(present.docstring_examples)})" if present else ""
        found.append(f"It passes {passed(examples)} of {counted(len(examples), 'example')}{now}.")
    if not (tests := trial.tests):
        return found
    now, is_one = f" (now: {passed(present.tests)})" if present else "", len(tests) == 1
    those = "the one test that reaches it" if is_one else f"the {len(tests)} tests that reach it"
    if passed(tests) < len(tests):
        verdict = "fails" if is_one else f"passes {passed(tests)} of"
        return [*found, f"It {verdict} {those}{now}."]
    coverage = tested_coverage(draft, trial)
    total, lines = coverage.statements, draft.syntax.lines
    share = f"{total - len(coverage.not_run)} of its {total} statements"
    which = f", which run{'s' * is_one} {share if coverage.not_run else 'all of it'}"
    found.append(f"It passes {those}{now}{which if total else ''}.")
    untried = [("No test runs `{}`.", row) for row in coverage.not_run]
    untried += [("The tests take `{}` only one way.", row) for row in coverage.one_sided]
    for words, row in untried[:1]:
        found.append(words.format(quote(lines.span(row).of(draft.source).rstrip(b": ")).text))
    return found
