"""Where a function's body lies, how it is indented, and what a stub's placeholder says."""

import re
from dataclasses import dataclass

from falter_anchors.positions import LINE_END, Span
from falter_anchors.syntax.definitions import Definition, comment_spans, find_definitions, nodes_in
from falter_anchors.syntax.tree import Syntax, span_of

_STEP = re.compile(rb"^([ \t]*)[^\s*/][^\n]*\{[ \t\r]*\n(?:[ \t\r]*\n)*\1([ \t]+)\S", re.MULTILINE)
_QUOTED = re.compile(rb"""[A-Za-z]*#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)
_LINE_BREAK = re.compile(rb"\r\n?|\n|(?<!\\)\\n|\xe2\x80[\xa8\xa9]")
_MARKER = re.compile(rb"^(?:todo|fixme|not (?:yet )?implemented(?: yet)?)\b[\s:.,-]*", re.I)
# A message of these words and the function's name only says that the code is missing.
_ROUTINE = re.compile(
    rb"todo|fixme|(?:un)?implement\w*|(?:un)?supported|subclass\w*|overrid\w*|abstract|stub"
    rb"|method|function|operation|not|yet|later|me|this|it|is|in|by|be|to|an?|the|must|should",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Body:
    """Where a body is written. See `Task` for the fields."""

    span: Span
    lead: bytes
    indent: bytes
    tail: bytes = b""


def body_of(syntax: Syntax, function: Definition) -> Body:
    return (_braced_body if syntax.language.has_braces else _indented_body)(syntax, function)


def _braced_body(syntax: Syntax, function: Definition) -> Body:
    """The body between braces. The closing one stays, and so do a stub's comments."""
    if function.inside is None:
        return _expression(syntax, function)
    lines, source, inside = syntax.lines, syntax.source, function.inside
    outer = lines.indent_at(function.head.start)
    head_line = lines.around(inside.start)
    code = function.statements[0].start if function.statements else inside.end
    notes = [note for note in comment_spans(syntax, inside) if inside.covers(note)]
    below = [each.start for each in (*notes, *function.statements) if each.start > head_line.end]
    starts_lines = (each for each in sorted(below) if _starts_line(syntax, each))
    first = next(starts_lines, None) if code > head_line.end or function.is_stub else None
    indent = outer + _braced_unit(syntax, function) if first is None else lines.indent_at(first)

    last = code if function.is_stub else min(code, head_line.end)
    start = max([inside.start, *(note.end for note in notes if note.start < last)])
    if lines.around(start).end < code and not source[start : lines.around(start).end].strip():
        start = lines.around(start).end
    moved = [note.of(source) for note in notes if function.is_stub and note.start >= start]
    moved += plan_comments(syntax, function)
    lead = b"".join(b"\n" + indent + LINE_END.sub(b"\n", text) for text in [*moved, b""])

    if not _starts_line(syntax, inside.end):
        return Body(Span(start, inside.end), lead, indent, b"\n" + outer)
    end = lines.span(lines.line_of(inside.end) - 1).end
    if not function.is_stub:
        end = lines.around(inside.start + len(inside.of(source).rstrip())).end
    return Body(Span(start, max(start, end)), lead, indent)


def _expression(syntax: Syntax, function: Definition) -> Body:
    code = function.statements[0]
    indent = syntax.lines.indent_at(code.start)
    lead = b"\n" + indent if _starts_line(syntax, code.start) else b" "
    return Body(Span(function.head.end, code.end), lead, indent)


def _starts_line(syntax: Syntax, offset: int) -> bool:
    return not syntax.source[syntax.lines.around(offset).start : offset].strip()


def _braced_unit(syntax: Syntax, function: Definition | None) -> bytes:
    """One level of indentation, as the code has it from the function on, or else before it."""
    start = syntax.lines.around(function.head.start).start if function else 0
    step = _STEP.search(syntax.parsed, start) or _STEP.search(syntax.parsed)
    return step[2] if step else syntax.language.unit


def _indented_body(syntax: Syntax, function: Definition) -> Body:
    lines, source = syntax.lines, syntax.source
    unit = unit_of(syntax, function)
    head_line = lines.around(function.head.end)
    first = function.docstring or next(iter(function.statements), None)
    on_head_line = first is not None and first.start < head_line.end
    notes = _comments_after(syntax, function)
    if first and not on_head_line:
        indent = lines.indent_at(first.start)
    else:
        indent = lines.indent_at(function.head.start) + unit

    moved: list[bytes] = []  # what shares a line with a placeholder gets a line of its own
    if on_head_line:
        start = function.head.end
        moved += [function.docstring.of(source)] if function.docstring else []
    else:
        before = function.statements[0].start if function.statements else len(source)
        stays = [note for note in notes if note.end <= before and function.is_stub]
        start = max(each.end for each in [function.docstring or function.head, *stays])
        if lines.around(start).end < before:
            start = lines.around(start).end
    end = max(start, lines.around(function.code_end).end)
    if function.is_stub:
        moved += [note.of(source).rstrip() for note in notes if Span(start, end).holds(note.start)]
        moved += plan_comments(syntax, function)
    lead = b"".join(b"\n" + indent + LINE_END.sub(b"\n", text) for text in [*moved, b""])
    return Body(Span(start, end), lead, indent)


def comments_in(syntax: Syntax, function: Definition) -> list[Span]:
    if not syntax.language.has_braces:
        return _comments_after(syntax, function)
    return [span_of(each) for each in nodes_in(syntax, "comment", function.inside or function.head)]


def _comments_after(syntax: Syntax, function: Definition) -> list[Span]:
    """The comments from the function's colon to the first line that is outside it."""
    lines = syntax.lines
    depth = len(lines.indent_at(function.head.start))
    end = lines.around(function.code_end).end
    notes = []
    for note in map(
        span_of, nodes_in(syntax, "comment", Span(function.head.end, len(syntax.source)))
    ):
        follows = not syntax.source[end : note.start].strip()
        if note.start >= end and not (follows and len(lines.indent_at(note.start)) > depth):
            break
        note = Span(note.start, lines.around(note.start).end)
        notes.append(note)
        end = max(end, note.end)
    return notes


def unit_of(syntax: Syntax, function: Definition | None) -> bytes:
    """One level of indentation, as the function has it, or else the rest of the file."""
    if syntax.language.has_braces:
        return _braced_unit(syntax, function)
    lines = syntax.lines
    near = [function, *reversed(function.parents)] if function else []
    for each in [*near, *find_definitions(syntax)]:
        first = each.docstring or next(iter(each.statements), None)
        outer = lines.indent_at(each.head.start)
        if first and len(inner := lines.indent_at(first.start)) > len(outer):
            return inner[len(outer) :]
    return b"    "


def message_of(syntax: Syntax, stub: Definition) -> bytes:
    """What a placeholder says, without its quotes. Each string starts a line."""
    texts, end = [], 0
    for statement in stub.statements:
        for node in nodes_in(syntax, "string", statement):
            if node.start_byte >= end and (quoted := _QUOTED.fullmatch(syntax.text(node))):
                texts.append(quoted[2])
                end = node.end_byte
    return _LINE_BREAK.sub(b"\n", b"\n".join(texts))


def plan_comments(syntax: Syntax, function: Definition) -> list[bytes]:
    """The message as comments, which the model reads and the file keeps, if it says anything."""
    message = message_of(syntax, function) if function.is_stub else b""
    words = set(re.findall(rb"[\w\x80-\xff]+", message))
    words -= {each.name.encode() for each in (*function.parents, function)}
    if all(map(_ROUTINE.fullmatch, words)):
        return []
    lines = map(bytes.strip, _MARKER.sub(b"", message.strip()).split(b"\n"))
    return [syntax.language.comment + b" " + line for line in lines if line]
