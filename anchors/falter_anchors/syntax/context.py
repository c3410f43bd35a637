"""Chooses what a model sees of the file around a task."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.definitions import Definition, find_definitions
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import WORD, Syntax, span_of

# In a file up to this size, the text before a task is shown as it stands.
SHORT_FILE_BYTES = 2400
_FIELD_BYTES = 160
_TYPE_BYTES = 480


@dataclass(frozen=True)
class Context:
    # Signatures and constants. In a long file this is the same for every task,
    # so that a model which has read it once can reuse its work.
    outline: str
    code: str  # ends where the task's span starts
    after: str  # the text after the span
    calls: str = ""  # places that call the function
    tests: str = ""  # the project's tests of it


@dataclass(frozen=True)
class _Piece:
    start: int
    text: bytes
    in_outline: bool
    rank: float  # the lowest go first when space runs out


def choose_context(syntax: Syntax, task: Task, fits: Callable[[Context], bool]) -> Context:
    """The fullest context that `fits`. If none does, the task and the heads around it."""
    definitions = find_definitions(syntax)
    own = task.source[task.start : task.span.start]
    after = readable(task.source[task.span.end : task.span.end + SHORT_FILE_BYTES // 2])
    after = readable(task.tail) + after[: after.rfind("\n") + 1]
    if len(task.source) <= SHORT_FILE_BYTES:
        context = _short_file(syntax, task, definitions, own, after)
        if fits(context):
            return context

    above = [each for each in task.parents if each.head.start < task.start]
    heads = [_Piece(each.head.start, _head(syntax, each), False, 0) for each in above]
    pieces = [*_code_pieces(syntax, task, definitions), *_outline(syntax, task, definitions)]
    pieces.sort(key=lambda piece: -piece.rank)

    def assemble(count: int) -> Context:
        chosen = sorted([*heads, *pieces[:count]], key=lambda piece: piece.start)
        code = _joined(piece.text for piece in chosen if not piece.in_outline)
        outline = _joined(piece.text for piece in chosen if piece.in_outline)
        gap = "\n" if code else ""
        return Context(outline, code + gap + readable(own), after if count else "\n")

    # Counting tokens can cost a request to a server, so bisect.
    low, high = 0, len(pieces)
    middle = high
    while low < high:
        low, high = (middle, high) if fits(assemble(middle)) else (low, middle - 1)
        middle = (low + high + 1) // 2
    return assemble(low)


def _short_file(
    syntax: Syntax, task: Task, definitions: list[Definition], own: bytes, after: str
) -> Context:
    # A model that sees an empty body tends to write one, so other stubs move to the outline.
    stubs = [
        each
        for each in definitions
        if each.is_stub and each.span.end < task.start and each.parents == task.parents
    ]
    code, offset = b"", 0
    for stub in stubs:
        code += task.source[offset : syntax.lines.around(stub.start).start]
        # A comma may follow the closing brace.
        end = syntax.lines.around(stub.span.end).end if stub.inside else stub.span.end
        rest = task.source[end : task.start]
        offset = syntax.lines.around(task.start - len(rest.lstrip())).start
    code += task.source[offset : task.start]
    unseen = {stub.head.start for stub in stubs}
    outline = [
        piece
        for piece in _outline(syntax, task, definitions)
        if piece.start in unseen or piece.start > task.span.end
    ]
    outline.sort(key=lambda piece: piece.start)
    return Context(_joined(piece.text for piece in outline), readable(code + own), after)


def _code_pieces(syntax: Syntax, task: Task, definitions: list[Definition]) -> Iterable[_Piece]:
    """Imports, and what the enclosing classes and functions have set up."""
    roles = syntax.roles("structure")
    for node in roles["import"]:
        if not any(each.span.holds(node.start_byte) for each in definitions):
            yield _Piece(-1, syntax.text(node), False, 4)
    fields = {span_of(node) for node in roles["field"]}
    inner_starts = [*(each.span.start for each in task.parents[1:]), task.start]
    for parent, inner_start in zip(task.parents, inner_starts, strict=False):
        members = [each for each in definitions if each.parents[-1:] == (parent,)]
        if parent.is_function:
            wanted = [span for span in parent.statements if span.end < inner_start]
        else:
            wanted = [span for span in parent.statements if span in fields]
            wanted += [each.span for each in members if each.is_constructor and not each.is_stub]
        for span in [*filter(None, [parent.docstring]), *wanted]:
            if parent.head.end < syntax.lines.around(span.start).start and not span.touches(
                task.span.start
            ):
                yield _Piece(min(span.start, inner_start - 1), _whole(syntax, span), False, 3)


def _outline(syntax: Syntax, task: Task, definitions: list[Definition]) -> Iterable[_Piece]:
    """The names in scope, ranked by the words that they share with the task."""
    words = _words(task.source[task.start : task.span.start])

    def piece(start: int, text: bytes, bonus: float = 0) -> _Piece:
        own = _words(text)
        return _Piece(start, text, True, bonus + len(own & words) / (len(own) + 1))

    for node in syntax.roles("structure")["field"]:
        if not any(each.span.holds(node.start_byte) for each in definitions):
            text = syntax.text(node)
            if len(text) > _FIELD_BYTES or b"\n" in text:
                text = text.partition(b"=")[0] + b"= ..."
            yield piece(node.start_byte, text)
    # Methods that stand apart from their type need its fields.
    for node in syntax.roles("structure")["type"]:
        if not any(each.is_function and each.span.holds(node.start_byte) for each in definitions):
            text = syntax.text(node)
            short = (
                text if len(text) <= _TYPE_BYTES else text.splitlines()[0][:_FIELD_BYTES] + b" ..."
            )
            yield piece(node.start_byte, short, 0.5)
    for each in definitions:
        if not any(parent.is_function for parent in each.parents):
            is_near = each in task.parents or (each.parents and each.parents[-1] in task.parents)
            head = _head(syntax, each)
            text = head[:-1].rstrip() if each.inside else head.removesuffix(b":")
            text += _summary(syntax, each)
            yield piece(each.head.start, text, 1 if is_near else 0)


def _summary(syntax: Syntax, definition: Definition) -> bytes:
    text = b""
    if definition.docstring:
        text = definition.docstring.of(syntax.source).lstrip(b"rRuU").strip(b"\"'").strip()
    elif definition.documentation:
        text = definition.documentation.of(syntax.source).removesuffix(b"*/").strip(b"/*! \t\r\n")
    return b"  " + syntax.language.comment + b" " + text.splitlines()[0] if text else b""


def _head(syntax: Syntax, definition: Definition) -> bytes:
    return _whole(syntax, definition.head)


def _whole(syntax: Syntax, span: Span) -> bytes:
    return syntax.lines.indent_at(span.start) + span.of(syntax.source)


def _words(text: bytes) -> set[bytes]:
    return {part for word in WORD.findall(text.lower()) for part in word.split(b"_")}


def _joined(texts: Iterable[bytes]) -> str:
    return "".join(readable(text) + "\n" for text in texts)
