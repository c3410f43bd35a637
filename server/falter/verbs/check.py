"""Reads a function that someone else wrote, and points at the line to review."""

from pathlib import Path

from falter.errors import FalterError
from falter.evidence.gathering import gather
from falter.evidence.ladder import Judge
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import Reader
from falter.models.backend import Backend
from falter.result import Edit, JobMonitor, Skipped, Written
from falter.settings import Settings
from falter_anchors.positions import Span
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.definitions import Definition, find_definitions
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.reading import reading_context

_MOST_ENDINGS = 2


def functions_in(syntax: Syntax, span: Span | None = None) -> list[Definition]:
    """Those with code that touch `span`. One inside another is read as a part of that."""
    lines = syntax.lines
    return [
        each
        for each in find_definitions(syntax)
        if each.is_function and not any(parent.is_function for parent in each.parents)
        if span is None
        or (lines.around(each.start).start <= span.end and span.start <= each.span.end)
        if each.statements and not each.is_stub and not _is_declared(syntax, each)
    ]


def _is_declared(syntax: Syntax, function: Definition) -> bool:
    roles = syntax.roles("structure")
    nodes = (syntax.node_at(each.start) for each in function.statements)
    return all(roles.nearest(node, "placeholder") for node in nodes)


def reading_key(syntax: Syntax, function: Definition) -> bytes:
    """All in the file that a result without execution depends on, wherever the function lies."""
    task = body_task(syntax, function)
    own = Span(task.start, max(task.span.end, syntax.lines.around(function.span.end).end))
    undefined = sorted({syntax.text(each) for each in names_of(syntax).undefined(task.span)})
    seen = reading_context(syntax, task).code.encode()
    return b"\0".join([syntax.language.name.encode(), seen, own.of(syntax.source), *undefined])


def check(
    backend: Backend,
    settings: Settings,
    monitor: JobMonitor,
    syntax: Syntax,
    function: Definition,
    path: Path | None = None,
) -> Written | Skipped:
    """The result's edit changes nothing. The monitor hears of every result but the last."""
    reader = Reader(backend, settings, monitor, syntax, function)
    whole = Span(function.head.start, function.code_end)
    judge = Judge(reader, path, "reading")
    try:
        draft = reader.read()
    except TaskTooLong as error:
        return Skipped(function.name, whole, str(error))
    written = None
    for evidence in gather(reader, draft, path):
        if written:
            monitor.assessed(written)
        written = judge.result(draft, evidence)
    assert written
    return written


def finish_line(
    backend: Backend, settings: Settings, monitor: JobMonitor, syntax: Syntax, offset: int
) -> Edit:
    """The quick fix: the model writes the line of `offset` on from its strongest surprise."""
    row = syntax.lines.line_of(offset)
    for function in functions_in(syntax, Span(offset, offset)):
        reader = Reader(backend, settings, monitor, syntax, function)
        draft = reader.read()
        surprises = [each for each in open_surprises(draft, ()) if each.row == row]
        for swap in reader.finish_lines(draft, surprises[:_MOST_ENDINGS]):
            if not swap.is_idle:
                return Edit(swap.span, swap.text)
    raise FalterError(
        f"The model has no other ending for line {row + 1} that fits the code after it. "
        "Regenerate from there instead."
    )
