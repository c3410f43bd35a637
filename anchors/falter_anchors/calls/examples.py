"""The examples in a function's docstring. A misread one is a false Error, so doubt drops it."""

import ast
from collections.abc import Sequence

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, bind_call, find_subject, last_name
from falter_anchors.calls.doctest_config import DoctestConfig, runner_of
from falter_anchors.calls.doctests import read_doctests
from falter_anchors.calls.entries import entries
from falter_anchors.calls.hints import Hints
from falter_anchors.calls.literals import parse, parse_expression, read
from falter_anchors.calls.prose import read_prose
from falter_anchors.calls.scopes import Neighbours, home_scope
from falter_anchors.calls.shapes import has_type


def find_examples(source: bytes, offset: int, neighbours: Neighbours | None = None) -> list[Call]:
    """Doctests first, then the looser forms. `offset` lies in the function's head."""
    subject = find_subject(source, offset)
    if subject is None:
        return []
    runner = runner_of(subject, neighbours) if ">>>" in subject.docstrings[0] else DoctestConfig()
    return max((_read(subject, docstring, runner) for docstring in subject.docstrings), key=len)


def _read(subject: Callee, docstring: str, runner: DoctestConfig) -> list[Call]:
    lines = docstring.split("\n")
    for entry in entries(docstring):
        # `>>> f(1) => 2` only looks like a doctest.
        if parse(entry.source):
            lines[entry.lines.start : entry.lines.stop] = [""] * len(entry.lines)
    loose = [each for each in read_prose(subject, "\n".join(lines)) if _suits_hints(subject, each)]
    return _consistent([*read_doctests(subject, docstring, runner), *loose])


def _suits_hints(subject: Callee, example: Call) -> bool:
    """`Input: 101` for a `str` has lost its quotes, and would fail for that alone."""
    call = parse_expression(example.code)
    if not isinstance(call, ast.Call) or last_name(call.func) != subject.name:
        return True
    bound = bind_call(subject.parameters, call) or {}
    pairs = [(each.hint, bound.get(each.name)) for each in subject.parameters]
    pairs.append((subject.node.returns, parse_expression(example.expected or "")))
    hints = Hints(home_scope(subject.module, None), subject.owners)
    return all(
        has_type(read(node), shape)
        for hint, node in pairs
        if isinstance(node, ast.expr) and read(node) is not None and (shape := hints.shape(hint))
    )


def _consistent(examples: Sequence[Call]) -> list[Call]:
    """Two results for one call mean that one was misread, or that the function is random."""
    results: dict[tuple[str, tuple[str, ...]], dict[str | None, Call]] = {}
    for each in examples:
        node = parse_expression(each.expected or "")
        meaning = ast.dump(node) if node else each.expected
        results.setdefault((each.code, each.setup), {}).setdefault(meaning, each)
    return [each for found in results.values() if len(found) == 1 for each in found.values()]
