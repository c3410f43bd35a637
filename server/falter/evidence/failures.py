"""The failures that can be seen in a version: its syntax, its names and its examples."""

import ast
import re
from collections.abc import Sequence

from falter.evidence.runner import VersionRunner
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.literals import parse_expression
from falter_anchors.evidence import fails
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.findings.rule import RuleContext
from falter_anchors.findings.rules import undefined_name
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
    return is_sound(draft) and not failed_examples(runner, draft) and not is_tailored(runner, draft)


def is_tailored(runner: VersionRunner, draft: Draft) -> bool:
    """Whether the draft tests for an example's very argument, and so may pass by cheating."""
    task, examples = draft.task, runner.calls.examples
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
    paths = [outcome.visited for _, outcome in failed_calls(runner, draft)]
    reached = [each for each in edits if all(each.row in path for path in paths if path)][:most]
    return next((e for e in reached if passes_all(runner, given_draft(draft.task, e.text))), None)


def _is_bad(outcome: Outcome) -> bool:
    return fails(outcome) or outcome.kind == "stopped"


def _bare(code: bytes) -> bytes:
    return b"".join(code.replace(b'"', b"'").split())


def is_sound(draft: Draft) -> bool:
    """Whether the draft is whole, and each of its names is defined or silenced."""
    undefined = undefined_name.find(RuleContext(draft))
    return draft.is_whole and all(is_ignored(each, draft.syntax) for each in undefined)
