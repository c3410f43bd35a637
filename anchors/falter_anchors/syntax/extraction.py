"""Finds the code in a model's answer, and moves it to the depth of the task's block.

Text that is as the prompt asked passes unchanged. The stop rule calls this on text that is still
growing, so a preamble that is not over yet counts as one with no code after it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from falter_anchors.positions import Edit, Span, apply_edits
from falter_anchors.syntax.nesting import Nesting, find_nesting
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax

_USUAL_UNIT = 4  # columns that models indent by
_THOUGHT = re.compile(rb"\s*<(think|thinking)>.*?(?:</\1>|\Z)", re.DOTALL)
_PROSE = rb"(?:\s*[A-Z][^\n=]*[.:!] *\n)*"
# A bare fence may also close the one that the prompt opened. Then prose follows it, not code.
_FENCE = re.compile(
    _PROSE + rb"\s*```+(?:[\w+#-]+ *\n|[\w+#-]* *\n?[ \t]*\Z| *\n(?=[ \t]*[^\sA-Z`<]))"
)
_UNFINISHED = re.compile(rb"\s*(?:``?|<(?:th|think|thinking)?)\Z")
_BLANK_LINES = re.compile(rb"(?:[ \t]*\n)*")
_BEFORE_HEAD = rb"(?:[ \t]*(?:(?:import|from|use|package|(?:public )?class|impl)\b.*|[@#/*].*)?\n)*"
_DOCSTRING = re.compile(rb"""\s*[rR]?("{3}|'{3}).*?(?:\1[^\n]*\n?|\Z)""", re.DOTALL)
_OPENS_BLOCK = re.compile(rb":[ \t]*(?:#.*)?$")


class _Line(NamedTuple):
    start: int
    depth: int
    code: bytes
    indent_end: int


@dataclass(frozen=True)
class Extracted:
    text: bytes
    preamble_end: int = 0  # in the model's text: of what was dropped before the code
    _changes: tuple[Edit, ...] = ()  # in order

    def place(self, old: int) -> int:
        """The offset in `text` of an offset in the model's text."""
        grown = 0
        for (start, end), text in self._changes:
            if old < end:
                return grown + min(old, start + len(text))
            grown += len(text) - (end - start)
        return grown + old


def width(line: bytes) -> int:
    return len(line[: len(line) - len(line.lstrip(b" \t"))].expandtabs(4))


def extract_code(task: Task, text: bytes) -> Extracted:
    """Finds and indents the code in `text`: the task's kept code and all after it."""
    given = task.kept + task.lead
    starts_line = b"\n" in task.lead and not task.is_expression
    # Where the model's first line starts, with the indentation that the prompt gave it.
    start = given.rindex(b"\n") + 1 if starts_line else len(given)
    code = _preamble_end(task, text, start)
    if starts_line:
        changes = [Edit(Span(start, code), b""), *_shifts(task, text, code, is_fresh=code > start)]
    else:
        code = len(text) - len(text[code:].lstrip()) if code > start else start
        changes = [Edit(Span(start, code), b"")]
    if changes == [Edit(Span(start, start), b"")]:
        return Extracted(text)
    return Extracted(apply_edits(text, changes), code if code > start else 0, tuple(changes))


def _preamble_end(task: Task, text: bytes, start: int) -> int:
    """Where code starts: after a think block, a fence, and the signature if that is repeated."""
    end = start
    for pattern in (_THOUGHT, _FENCE, _UNFINISHED):
        end = match.end() if (match := pattern.match(text, end)) else end
    if end == start:
        return start
    if task.function and task.extent == "body" and not task.is_expression:
        name = task.source[task.function.head.start : task.function.name_span.end]
        opener = rb"\{[ \t]*(?://.*)?" if task.language.has_braces else rb":[ \t]*(?:#.*)?"
        head = rb"%s[ \t]*%s\b(?s:.*?)(?:%s\n|\Z)" % (_BEFORE_HEAD, re.escape(name), opener)
        if again := re.compile(head).match(text, end):
            if task.kept:  # it starts over, and would repeat the code that stays
                return start
            end = match.end() if (match := _DOCSTRING.match(text, again.end())) else again.end()
    return match.end() if (match := _BLANK_LINES.match(text, end)) else end


def _lines(text: bytes, start: int) -> Iterator[_Line]:
    for line in text[start:].split(b"\n"):
        if code := line.lstrip(b" \t"):
            yield _Line(start, width(line), code.rstrip(), start + len(line) - len(code))
        start += len(line) + 1


def _shifts(task: Task, text: bytes, start: int, is_fresh: bool) -> Iterator[Edit]:
    """Edits that move lines to the task's depth. With `is_fresh`, a preamble came first."""
    indent, lines = task.lead.rpartition(b"\n")[2], list(_lines(text, start))
    wanted = width(indent)
    # Kept code shows the model the file's depths, so any that it takes there is meant.
    if not lines or (task.kept and not is_fresh):
        return
    function = task.function if task.extent == "body" else None
    outer = wanted - width(task.unit) if function else wanted - 1
    is_usual = width(task.unit) == _USUAL_UNIT and not any(outer < e.depth < wanted for e in lines)
    if lines[0].depth == wanted and (is_usual or len(lines) == 1):
        return
    nesting = find_nesting(Syntax(b" " * start + text[start:], task.language))
    statements = _statements(task, lines, nesting)
    first = next(iter(statements), lines[0])
    base = first.depth
    if lines[0].depth == wanted and not is_fresh:  # that depth is the prompt's
        base = _later_base(task, statements, lines, wanted) if first == lines[0] else base
        lines = lines[1:]
    if base == wanted or (base <= outer and not is_fresh):
        return
    for line in lines:
        if line.depth >= base and not nesting.in_string(line.start):
            yield Edit(Span(line.start, line.indent_end), indent + b" " * (line.depth - base))
        elif line in statements:
            # In the model's layout, a definition out here is the function's neighbour.
            is_next = task.language.definition_line and base - line.depth >= _USUAL_UNIT
            if is_next and line.code.startswith((b"def ", b"async def ", b"@")):
                yield Edit(Span(line.start, line.indent_end), b"")
            return


def _statements(task: Task, lines: list[_Line], nesting: Nesting) -> list[_Line]:
    """The lines that start a statement. With braces, those that surely do, outside inner blocks."""
    code = [e for e in lines if not e.code.startswith(task.language.comment_openers)]
    code = [each for each in code if not nesting.continues(each.start)]
    if not task.language.has_braces:
        return code
    return [
        line
        for before, line in zip([None, *code], code, strict=False)
        if before is None or before.code.endswith((b";", b"}")) or line.code.startswith(b"}")
        if not any(0 <= pair.opens < line.indent_end < pair.closes for pair in nesting.pairs)
    ]


def _later_base(task: Task, statements: list[_Line], lines: list[_Line], wanted: int) -> int:
    """The depth at which the model goes on with the block that its first statement is in."""
    if len(statements) < 2:
        return wanted
    _, second, *rest = statements
    comment = task.language.comment_openers
    if task.language.has_braces:  # a brace here may be the function's own
        is_own = second.code.startswith(b"}") and not statements[0].code.endswith(b"{")
        return wanted if is_own else second.depth
    above = (
        e for e in reversed(lines) if e.start < second.start and not e.code.startswith(comment)
    )
    if not _OPENS_BLOCK.search(next(above).code):
        return second.depth
    back = next((each.depth for each in rest if each.depth < second.depth), None)
    if second.depth <= wanted:
        return second.depth - _USUAL_UNIT
    return back if back is not None and back % _USUAL_UNIT == 0 and back > wanted else wanted
