"""The failures that can be seen in a version: its syntax, its names, its examples and its tests."""

import ast
import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from falter.evidence.runner import VersionRunner
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.literals import parse_expression
from falter_anchors.calls.project_tests import special_cases
from falter_anchors.evidence import Evidence, fails
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.findings.registry import find_at
from falter_anchors.findings.rule import RuleContext
from falter_anchors.positions import readable
from falter_anchors.trace.draft import Draft, given_draft
from falter_anchors.trace.mutations import Mutation

_FEWEST_EXAMPLES = 2  # some edit passes a single one by luck
_BASE_CASE = 3  # characters


def failed_calls(runner: VersionRunner, draft: Draft) -> list[tuple[Call, Outcome]]:
    seen = runner.behaviour(draft, with_inputs=False)
    pairs = zip(runner.calls.examples, seen.examples if seen else (), strict=False)
    return [(call, got) for call, got in pairs if _is_bad(got)]


def failed_examples(runner: VersionRunner, draft: Draft) -> frozenset[int]:
    """The numbers of the examples that the draft fails.

    An example that ran for the original counts as failed unless the draft is seen to pass it.
    """
    first, own = (runner.behaviour(each, with_inputs=False) for each in (runner.original, draft))
    known = {n for n, e in enumerate(first.examples if first else ()) if e.meets or _is_bad(e)}
    if own is None:
        return frozenset(known)
    outcomes = enumerate(own.examples)
    return frozenset(n for n, e in outcomes if _is_bad(e) or (n in known and not e.meets))


def shows_no_failure(runner: VersionRunner, draft: Draft) -> bool:
    is_failing = not is_sound(runner, draft) or failed_examples(runner, draft)
    return not (is_failing or is_tailored(runner, draft))


def distance(runner: VersionRunner, draft: Draft) -> tuple[float, ...]:
    """Orders whole versions, the nearest to passing first."""
    gaps = [_gap(draft, *each) for each in failed_calls(runner, draft)]
    return (
        is_tailored(runner, draft),
        len(failed_examples(runner, draft)),
        not is_sound(runner, draft),
        *map(sum, zip(*gaps, strict=True)),
    )


def _gap(draft: Draft, call: Call, failure: Outcome) -> tuple[float, ...]:
    """How far a call was from passing.

    A test that fails at a later line has got further. Then a wrong value is nearer than a crash, a
    late crash nearer than an early one, and a value the nearer the more it is like the right one.
    """
    assertion, last = failure.assertion, draft.syntax.lines.line_of(draft.span.end)
    is_crash = failure.kind != "value"
    unlike = 1.0
    if assertion and assertion.actual and assertion.expected:
        unlike -= SequenceMatcher(None, assertion.actual, assertion.expected, False).ratio()
    lines_left = last - failure.line if is_crash and failure.line is not None else 0
    lines_done = assertion.line - call.test.line if assertion and call.test else 0
    return -lines_done, is_crash, lines_left, unlike


def comes_nearer(runner: VersionRunner, old: Draft, new: Draft, call: Call | None = None) -> bool:
    """Whether `new` does better in this failed call, or the first. One is quicker than all."""
    if not (failures := dict(failed_calls(runner, old))):
        return distance(runner, new) < distance(runner, old)
    call = call or next(iter(failures))
    if (now := runner.outcome(new, call)) is None or now.meets is None:
        return False
    return now.meets or _gap(new, call, now) < _gap(old, call, failures[call])


def is_tailored(runner: VersionRunner, draft: Draft) -> bool:
    """Whether the draft, unlike the original, may pass by knowing the very values that it gets."""
    tests = [each.test for each in runner.calls.examples if each.test]

    def cases(version: Draft) -> set[str]:
        if not (tests and version.function):
            return set()
        known = readable(version.task.filled(b""))
        return special_cases(version.source, version.function.head.start, tests, known)

    return bool((own := cases(draft)) and own - cases(runner.original)) or _knows_examples(
        runner, draft
    )


def _knows_examples(runner: VersionRunner, draft: Draft) -> bool:
    task, examples = draft.task, [each for each in runner.calls.examples if not each.test]
    words = _bare(task.source[task.start : task.span.start])
    shown = _bare("".join(f"{each.code} {each.expected}" for each in examples).encode())
    literals = {
        _bare(ast.unparse(argument).encode())
        for example in examples
        if isinstance(call := parse_expression(example.code), ast.Call)
        for argument in call.args
    }
    # A short one is an ordinary base case, and so is one that the description names.
    tests = [
        re.compile(rb"==%s(?![\d.])" % re.escape(each))
        for each in literals
        if len(each) > _BASE_CASE and words.count(each) <= shown.count(each)
    ]
    own, first = _bare(draft.text), _bare(runner.original.text)
    return any(each.search(own) and not each.search(first) for each in tests)


def passes_all(runner: VersionRunner, draft: Draft) -> bool:
    """Whether the draft was seen to pass every example."""
    seen = runner.behaviour(draft, with_inputs=False)
    return bool(seen and seen.passed) and shows_no_failure(runner, draft)


def find_edit(
    runner: VersionRunner, draft: Draft, edits: Sequence[Mutation], most: int
) -> Mutation | None:
    """The first edit that passes every example, of those on a line that each failing one runs."""
    if len(runner.calls.examples) < _FEWEST_EXAMPLES:
        return None
    failures = failed_calls(runner, draft)
    paths = [outcome.visited for _, outcome in failures]
    reached = [each for each in edits if all(each.row in path for path in paths if path)][:most]
    screen = [call for call, _ in failures if call.test][:1]  # one test is quicker than all

    def passes(other: Draft) -> bool:
        outcomes = (runner.outcome(other, call) for call in screen)
        return all(each and each.meets for each in outcomes) and passes_all(runner, other)

    return next((each for each in reached if passes(given_draft(draft.task, each.text))), None)


def _is_bad(outcome: Outcome) -> bool:
    return fails(outcome) or outcome.kind == "stopped"


def _bare(code: bytes) -> bytes:
    return b"".join(code.replace(b'"', b"'").split())


def is_sound(runner: VersionRunner, draft: Draft) -> bool:
    """Whether the draft is whole, and all that it uses exists or is silenced."""
    if not draft.is_whole:
        return False
    facts = find_at("fact", RuleContext(draft, Evidence(flaws=runner.flaws(draft))))
    return all(is_ignored(each, draft.syntax) for each in facts)
