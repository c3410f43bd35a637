"""Plants faults: a wrong word or variable, or a missing guard, condition or argument."""

import ast
import random
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from falter.calibration.reading.specimens import Specimen, Version
from falter_anchors.positions import Lines, Span
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.draft import Draft, given_draft
from falter_anchors.trace.mutations import mutations_of

# Half of real fixes only add something, so half of the weight goes to what is missing.
_WRONG = {"word": 7, "variable": 4, "term": 1, "result": 1}
_WEIGHTS = _WRONG | {"part": 3, "line": 2, "guard": 3, "condition": 3, "argument": 2}


def planted(draft: Draft, seed: str) -> Iterator[bytes]:
    """Yields whole files, each with one fault. The kind is drawn first, so that all occur."""
    kinds: dict[str, list[bytes]] = defaultdict(list)
    for edit in mutations_of(draft):
        kinds[edit.kind].append(edit.text)
    for kind, span, new in _logic(draft):
        start = draft.span.start
        kinds[kind].append(draft.text[: span.start - start] + new + draft.text[span.end - start :])
    chance = random.Random(seed)
    while left := [kind for kind in _WEIGHTS if kinds[kind]]:
        (kind,) = chance.choices(left, [_WEIGHTS[each] for each in left])
        faulty = given_draft(draft.task, kinds[kind].pop(chance.randrange(len(kinds[kind]))))
        # A name that is defined nowhere is a linter's finding, and would flatter the figures.
        if faulty.is_whole and not faulty.names.undefined(faulty.span):
            yield faulty.source


def with_planted(specimen: Specimen) -> Specimen:
    """The sound function, followed by a twin with one fault if one can be planted."""
    syntax, function = specimen.function_of(specimen.versions[0])
    if function is None:
        return specimen
    task, sound = body_task(syntax, function), Version(syntax.source, function.head.start)
    faults = planted(given_draft(task, task.span.of(syntax.source)), specimen.id)
    return replace(specimen, versions=(sound, *map(sound.with_fault, islice(faults, 1))))


def _logic(draft: Draft) -> Iterator[tuple[str, Span, bytes]]:
    source, lines = draft.source, Lines(draft.source, "utf-8")

    def span(node: ast.expr | ast.stmt | ast.keyword) -> Span:
        end = lines.offset((node.end_lineno or 1) - 1, node.end_col_offset or 0)
        return Span(lines.offset(node.lineno - 1, node.col_offset), end)

    rows = range(lines.line_of(draft.span.start) + 2, lines.line_of(draft.span.end) + 2)
    with warnings.catch_warnings(action="ignore"):
        nodes = ast.walk(ast.parse(source))
    for node in nodes:
        if not isinstance(node, ast.expr | ast.stmt) or node.lineno not in rows:
            continue
        own = span(node)
        match node:
            case ast.BoolOp(values=parts):
                yield from (("condition", own, span(each).of(source)) for each in parts)
            case ast.IfExp(body=part):
                yield "guard", own, span(part).of(source)
            case ast.Call(args=args, keywords=[*others, last]) if args or others:
                yield "argument", Span(span((others or args)[-1]).end, span(last).end), b""
            case ast.Call(args=[*_, before, last]):
                yield "argument", Span(span(before).end, span(last).end), b""
            case ast.Call(func=ast.Name(), args=[part]):
                yield "part", own, span(part).of(source)
            case ast.Call(func=ast.Attribute(value=part), args=[]) | ast.BinOp(left=part):
                yield "part", own, span(part).of(source)
            case (
                ast.Compare(comparators=[ast.Name() | ast.Call() as part])
                | ast.Subscript(slice=ast.Name() as part)
            ):
                end = span(part).end
                yield from (("term", Span(end, end), each) for each in (b" + 1", b" - 1"))
            case ast.AugAssign() | ast.Expr() | ast.If(orelse=[]) | ast.Assign() | ast.Break():
                above = lines.span(node.lineno - 2).end
                if not source[above : own.start].strip():
                    kind = "guard" if isinstance(node, ast.If) else "line"
                    yield kind, Span(above, own.end), b""
