"""The examples in a function's docstring. A misread one is a false Error, so doubt drops it."""

import ast
from collections.abc import Sequence

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, bind_call, find_callee, last_name
from falter_anchors.calls.doctest_config import DoctestConfig, config_of
from falter_anchors.calls.doctests import read_doctests
from falter_anchors.calls.entries import entries
from falter_anchors.calls.hints import Hints
from falter_anchors.calls.literals import parse, parse_expression, read
from falter_anchors.calls.prose import read_prose
from falter_anchors.calls.scopes import Neighbours, home_scope
from falter_anchors.calls.shapes import has_type


def find_examples(source: bytes, offset: int, neighbours: Neighbours | None = None) -> list[Call]:
    """Reads the doctests, then the looser forms. `offset` lies in the function's head."""
    callee = find_callee(source, offset)
    if callee is None:
        return []
    config = config_of(callee, neighbours) if ">>>" in callee.docstrings[0] else DoctestConfig()
    return max((_read(callee, docstring, config) for docstring in callee.docstrings), key=len)


def _read(callee: Callee, docstring: str, config: DoctestConfig) -> list[Call]:
    lines = docstring.split("\n")
    for entry in entries(docstring):
        # `>>> f(1) => 2` only looks like a doctest.
        if parse(entry.source):
            lines[entry.lines.start : entry.lines.stop] = [""] * len(entry.lines)
    loose = [each for each in read_prose(callee, "\n".join(lines)) if _suits_hints(callee, each)]
    return _consistent([*read_doctests(callee, docstring, config), *loose])


def _suits_hints(callee: Callee, example: Call) -> bool:
    """Whether the values have the hinted types. `Input: 101` for a `str` has lost its quotes."""
    call = parse_expression(example.code)
    if not isinstance(call, ast.Call) or last_name(call.func) != callee.name:
        return True
    bound = bind_call(callee.parameters, call) or {}
    pairs = [(each.hint, bound.get(each.name)) for each in callee.parameters]
    pairs.append((callee.node.returns, parse_expression(example.expected or "")))
    hints = Hints(home_scope(callee.module, None), callee.owners)
    return all(
        has_type(read(node), shape)
        for hint, node in pairs
        if isinstance(node, ast.expr) and read(node) is not None and (shape := hints.shape(hint))
    )


def _consistent(examples: Sequence[Call]) -> list[Call]:
    """Drops a call that has two results: one was misread, or the function is random."""
    results: dict[tuple[str, tuple[str, ...]], dict[str | None, Call]] = {}
    for each in examples:
        node = parse_expression(each.expected or "")
        meaning = ast.dump(node) if node else each.expected
        results.setdefault((each.code, each.setup), {}).setdefault(meaning, each)
    return [each for found in results.values() if len(found) == 1 for each in found.values()]
