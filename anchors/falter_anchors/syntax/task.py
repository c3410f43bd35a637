"""What to write, and where."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from falter_anchors.positions import LINE_END, Span
from falter_anchors.syntax.bodies import body_of, unit_of
from falter_anchors.syntax.definitions import Definition, around, comment_spans, find_definitions
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.nesting import find_nesting
from falter_anchors.syntax.tree import Syntax


@dataclass(frozen=True)
class Task:
    """Replace `span` with `lead` and what a model writes after it."""

    source: bytes
    language: Language
    span: Span
    lead: bytes  # ends where the model starts, usually after a newline and indentation
    indent: bytes  # of the block being written
    unit: bytes  # one level of indentation
    # A body runs to the end of its block. A paragraph also ends at a blank line.
    extent: Literal["body", "paragraph"]
    start: int  # of the line where the task's own text starts; a prompt never cuts from here on
    parents: tuple[Definition, ...]  # the definitions around `start`, outermost first
    function: Definition | None  # the function being written in
    kept: bytes = b""  # the block's code before `span`, with LF line ends
    tail: bytes = b""  # follows new code, to give the file's closing brace a line of its own
    # The file closes the brackets that `kept` opens before this offset, and the model the others.
    closed_before: int = 0

    @property
    def is_expression(self) -> bool:
        """Whether it is the body of a function such as `x => x + 1`."""
        is_bare = self.language.has_braces and self.function and self.function.inside is None
        return self.extent == "body" and bool(is_bare)

    @property
    def newline(self) -> bytes:
        line_end = LINE_END.search(self.source, self.start) or LINE_END.search(self.source)
        return line_end[0] if line_end else b"\n"

    def filled(self, text: bytes) -> bytes:
        return self.source[: self.span.start] + text + self.source[self.span.end :]

    @cached_property
    def is_sound(self) -> bool:
        """Whether the file compiles once any statement at all is written here."""
        # The kept code may open braces that only the present code closes.
        if self.language.has_braces and self.kept and self.extent == "body" and self.function:
            whole = Span(self.function.head.end, self.span.end)
            return replace(self, span=whole, kept=b"").is_sound
        filled = self.filled(self.lead + self.language.placeholder + self.tail)
        return first_error(filled, self.language, True) is None

    @property
    def name(self) -> str:
        return self.function.name if self.function else "<module>"


def body_task(syntax: Syntax, function: Definition) -> Task:
    """Writes the whole body. The docstring stays, and so do a stub's comments."""
    body = body_of(syntax, function)
    return Task(
        source=syntax.source,
        language=syntax.language,
        span=body.span,
        lead=body.lead,
        indent=body.indent,
        unit=unit_of(syntax, function),
        extent="body",
        start=syntax.lines.around(function.start).start,
        parents=function.parents,
        function=function,
        tail=body.tail,
    )


def rest_task(syntax: Syntax, function: Definition, offset: int) -> Task:
    """Writes the body again from the statement at `offset`."""
    task = body_task(syntax, function)
    lines = syntax.lines
    has_braces = syntax.language.has_braces
    line = lines.line_of(min(offset, function.code_end))
    while line + 1 < len(lines) and not lines.span(line).of(syntax.source).strip():
        line += 1
    nesting = find_nesting(syntax)
    while line and (
        nesting.continues(lines.span(line).start) or (has_braces and _is_carried_on(syntax, line))
    ):
        line -= 1
    if lines.span(line).start <= task.span.start:
        return task
    start = lines.span(line - 1).end
    return replace(
        task,
        span=Span(start, max(start, task.span.end)),
        lead=b"\n" + lines.indent_at(lines.span(line).start),
        kept=LINE_END.sub(b"\n", syntax.source[task.span.start : start]),
    )


def _is_carried_on(syntax: Syntax, line: int) -> bool:
    """Whether the line carries on a statement. With braces, that needs no bracket."""
    span = syntax.lines.span(line)
    first = span.start + len(syntax.lines.indent_at(span.start))
    parts = syntax.roles("parts", Span(first, first + 1))
    node = parts.nearest(syntax.node_at(first), "statement", "block")
    return node is not None and not parts.has(node, "block") and node.start_byte < span.start


def comment_task(syntax: Syntax, offset: int) -> Task | None:
    """Writes what the comment on the line of `offset` asks for, after that comment."""
    lines = syntax.lines
    alone = {
        row: note
        for note in comment_spans(syntax)
        if not syntax.source[lines.around(note.start).start : note.start].strip()
        and not syntax.source[note.end : lines.around(note.end).end].strip()
        for row in range(lines.line_of(note.start), lines.line_of(note.end) + 1)
    }
    last = lines.line_of(offset)
    own = alone.get(last)
    if own is None or syntax.language.directive.match(own.of(syntax.source)):
        return None
    if find_nesting(syntax).continues(lines.around(own.start).start):
        return None
    # Code after a function's documentation would part the two.
    if any(
        each.documentation.covers(own) for each in find_definitions(syntax) if each.documentation
    ):
        return None
    while last + 1 in alone:
        last += 1
    # Comments often stand at another depth than the code around them.
    rows = (range(last + 1, len(lines)), range(last, -1, -1))
    near = [next((n for n in each if _is_code(syntax, n)), last) for each in rows]
    starts = [alone[last].start, *(lines.span(n).start for n in near)]
    indents = dict.fromkeys(map(lines.indent_at, starts))
    end = lines.span(last).end
    tasks = [replace(_paragraph(syntax, end, each), lead=b"\n" + each) for each in indents]
    sound = next((task for task in tasks if task.is_sound), None)
    was_broken = not sound and first_error(syntax.source, syntax.language, True)
    return tasks[0] if was_broken else sound


def _is_code(syntax: Syntax, line: int) -> bool:
    span = syntax.lines.span(line)
    text = span.of(syntax.source).strip()
    if text and syntax.language.block_comment:
        first = syntax.node_at(span.start + len(syntax.lines.indent_at(span.start)))
        return not syntax.roles("structure").nearest(first, "comment")
    return bool(text) and not text.startswith(syntax.language.comment)


def cursor_task(syntax: Syntax, offset: int) -> Task:
    """Carries on from a cursor at the end of its line."""
    typed = syntax.source[syntax.lines.around(offset).start : offset]
    task = _paragraph(syntax, offset, syntax.lines.indent_at(offset))
    # Editors close a brace as it is typed.
    language = syntax.language
    is_closed = (
        language.has_braces and b"}" not in find_nesting(Syntax(syntax.source, language)).closers
    )
    return replace(task, kept=typed, closed_before=len(typed) if is_closed else 0)


def _paragraph(syntax: Syntax, offset: int, indent: bytes) -> Task:
    lines = syntax.lines
    line = lines.line_of(offset)
    # A comment or an empty line at the end of a block lies outside its node, so go by indentation.
    above = line - 1
    while above >= 0 and not _is_code(syntax, above):
        above -= 1
    outer = around(find_definitions(syntax), syntax, lines.span(above).end) if above >= 0 else []
    parents = [each for each in outer if len(lines.indent_at(each.head.start)) < len(indent)]
    if syntax.language.has_braces:
        parents = [e for e in find_definitions(syntax) if e.inside and e.inside.touches(offset)]
    function = parents.pop() if parents and parents[-1].is_function else None
    first = lines.line_of(function.start) if function else above + 1
    return Task(
        source=syntax.source,
        language=syntax.language,
        span=Span(offset, offset),
        lead=b"",
        indent=indent,
        unit=unit_of(syntax, function),
        extent="paragraph",
        start=lines.span(first).start,
        parents=tuple(parents),
        function=function,
    )
