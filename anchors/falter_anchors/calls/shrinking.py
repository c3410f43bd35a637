"""Smaller calls, for finding the least input that tells two versions apart."""

import ast
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import Any

from falter_anchors.behaviour import Call
from falter_anchors.calls.literals import (
    is_literal,
    is_number,
    members,
    parse,
    read,
    write,
)
from falter_anchors.positions import Edit, Lines, Span, apply_edits

_MOST = 24
_SIZED = (str, bytes, list, tuple, set, dict)


def size(call: Call) -> tuple[int, ...]:
    """A key that orders calls: by setup, items and characters, magnitude, and length as text."""
    weights = [_weigh(read(node)) for node in literals_of(call)]
    items, magnitude = (sum(each[n] for each in weights) for n in (0, 1))
    return len(call.setup), items, magnitude, len(changeable(call))


def smaller(call: Call) -> list[Call]:
    """Strictly smaller calls with arguments of the same types, boldest first."""
    nodes = literals_of(call)
    values = [read(node) for node in nodes]
    alone = [_changes(values, index) for index in range(len(values))]
    limit, setup = size(call), call.setup if call.test else ()
    fewer = (replace(call, setup=setup[:at] + setup[at + 1 :]) for at in range(len(setup)))
    found = {each: size(each) for each in fewer}
    for changed in islice(_in_turn([_together(values), *alone]), 20 * _MOST):
        candidate = with_literals(call, nodes, changed)
        if (weight := size(candidate))[:3] < limit[:3]:
            found[candidate] = weight
        if len(found) == _MOST:
            break
    return sorted(found, key=found.__getitem__)


def changeable(call: Call) -> str:
    """What can be changed. In a variation of a test's call, that is the setup."""
    return "\n".join(call.setup) if call.test else call.code.strip()


def literals_of(call: Call) -> list[ast.expr]:
    return _literals_in(parse(changeable(call)))


def _literals_in(node: ast.AST | None) -> list[ast.expr]:
    """The outermost literals among the arguments, left to right."""
    match node:
        case None | ast.Lambda() | ast.JoinedStr() | ast.Call(ast.Name("__import__")):
            return []
        case ast.Subscript(inner):
            return _literals_in(inner)
        case ast.expr() if is_literal(node):
            return [node]
    found = [each for child in ast.iter_child_nodes(node) for each in _literals_in(child)]
    return sorted(found, key=lambda each: (each.lineno, each.col_offset))


def with_literals(call: Call, nodes: Sequence[ast.expr], values: Sequence[Any]) -> Call:
    lines = Lines(changeable(call).encode())

    def place(node: ast.expr) -> Span:
        start, end = lines.span(node.lineno - 1).start, lines.span((node.end_lineno or 1) - 1).start
        return Span(start + node.col_offset, end + (node.end_col_offset or 0))

    edits = (Edit(place(n), write(value).encode()) for n, value in zip(nodes, values, strict=True))
    text = apply_edits(lines.source, edits).decode()
    return replace(call, setup=(*text.split("\n"),)) if call.test else Call(text, call.setup)


def _weigh(value: Any) -> tuple[int, int]:
    if isinstance(value, str | bytes):
        return 1 + len(value), sum(each not in ("a", 97) for each in value)
    if isinstance(value, _SIZED):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        weights = [_weigh(each) for each in parts]
        return 1 + sum(w[0] for w in weights), sum(w[1] for w in weights)
    if isinstance(value, float) and not math.isfinite(value):
        return 1, 10**400
    if isinstance(value, int | float):
        decimals = len(repr(value).partition(".")[2].rstrip("0"))
        return 1, 4 * math.ceil(abs(value)) + 4 * decimals + (value < 0)
    return 1, 0


def _in_turn(streams: Sequence[Iterator[Any]]) -> Iterator[Any]:
    """Takes one from each in turn, so that a long argument cannot crowd out the others."""
    gap = object()
    return (
        each for each in chain(*islice(zip_longest(*streams, fillvalue=gap), 99)) if each is not gap
    )


def _changes(values: Sequence[Any], index: int) -> Iterator[list[Any]]:
    for simpler in _simpler(values[index]):
        yield [*values[:index], simpler, *values[index + 1 :]]


def _together(values: Sequence[Any]) -> Iterator[list[Any]]:
    """Cuts sequences of one length alike, along with any argument that is that length."""
    kinds = (str, list, tuple)
    for length in sorted({len(each) for each in values if isinstance(each, kinds)}):
        tied = [
            len(each) == length if isinstance(each, kinds) else type(each) is int and each == length
            for each in values
        ]
        for start, end in _cuts(length) if sum(tied) > 1 else ():
            yield [
                _cut(each, start, end) if is_tied else each
                for each, is_tied in zip(values, tied, strict=True)
            ]


def _cut(value: Any, start: int, end: int) -> Any:
    return value - (end - start) if isinstance(value, int) else value[:start] + value[end:]


def _cuts(length: int) -> Iterator[tuple[int, int]]:
    """Stretches to remove: all, halves, quarters, and so on down to single items."""
    width = length
    while width:
        yield from ((at, min(at + width, length)) for at in range(0, length, width))
        width //= 2


def _simpler(value: Any) -> Iterator[Any]:
    if value is True:
        yield False
    elif is_number(value):
        yield from _simpler_numbers(value)
    elif isinstance(value, str | bytes):
        yield from (_cut(value, *cut) for cut in _cuts(len(value)))
    elif isinstance(value, dict):
        items = list(value.items())
        fewer = (dict(_cut(items, *cut)) for cut in _cuts(len(items)))
        plainer = (dict(zip(value, each, strict=True)) for each in _plainer(list(value.values())))
        yield from _in_turn([fewer, plainer])
    elif isinstance(value, list | tuple | set):
        parts = members(value)
        # A tuple of mixed types is a record, whose length is part of its type.
        is_record = isinstance(value, tuple) and len(set(map(type, value))) > 1
        shorter = (_cut(parts, *cut) for cut in _cuts(0 if is_record else len(parts)))
        yield from map(type(value), _in_turn([shorter, _narrower(parts), _plainer(parts)]))


def _plainer(items: list[Any]) -> Iterator[list[Any]]:
    if items and all(type(each) is int for each in items):
        # Ranks keep order and ties, which are often what a fault depends on.
        ranks = sorted(set(items))
        yield [ranks.index(each) + 1 for each in items]
    has_rows = bool(items) and all(isinstance(each, list | tuple) for each in items)
    is_table = has_rows and len(items) > 1 and len(set(map(len, items))) == 1
    for changed in _in_turn([_changes(items, index) for index in range(min(len(items), 40))]):
        keeps_rows = not has_rows or all(
            len(new) == len(old) or not (is_table or isinstance(old, tuple))
            for new, old in zip(changed, items, strict=True)
        )
        if keeps_rows:
            yield changed


def _narrower(rows: list[Any]) -> Iterator[list[Any]]:
    """Cuts whole columns from a table."""
    if rows and all(isinstance(row, list) and len(row) == len(rows[0]) for row in rows):
        for cut in _cuts(len(rows[0])):
            yield [_cut(row, *cut) for row in rows]


def _simpler_numbers(value: Any) -> Iterator[Any]:
    kind = type(value)
    yield from (kind(0), kind(1))
    if kind is int or math.isfinite(value):
        sign, whole = (-1 if value < 0 else 1), int(abs(value))
        yield abs(value)
        for each in (2, whole // 10, whole // 2, whole, whole - whole // 4, whole - 2, whole - 1):
            if 0 <= each <= whole:
                yield kind(sign * each)
        if kind is float:
            yield from (round(value, 1), sign * 0.5)
