"""Reads a function that someone else wrote, and points at the line to review."""

from collections.abc import Iterator

from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import finish_lines, read_body, reader_for
from falter.result import Result, skipped
from falter.targets import functions_in
from falter_anchors.positions import Span
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.definitions import Definition

_MOST_ENDINGS = 2


def check(job: Job, function: Definition) -> Iterator[Result]:
    """Has the model read the function. Raises `CannotRead` if the backend cannot score text."""
    reader = reader_for(job, function)
    ladder = Ladder(reader, "reading")
    try:
        draft = read_body(reader)
    except TaskTooLong as error:
        yield skipped(function.name, function.code_span, str(error))
    else:
        yield from ladder.climb(draft)


def finish_line(job: Job, offset: int) -> Iterator[Result]:
    """The quick fix: the model writes the line of `offset` on from its strongest surprise."""
    row = job.syntax.lines.line_of(offset)
    for function in functions_in(job.syntax, Span(offset, offset)):
        reader = reader_for(job, function)
        draft = read_body(reader)
        surprises = [each for each in open_surprises(draft, ()) if each.row == row]
        for swap in finish_lines(reader, draft, surprises[:_MOST_ENDINGS]):
            if not swap.is_idle:
                edit = swap.edit
                yield Result(function.name, edit.new_span, edit)
                return
    raise FalterError(
        f"The model has no other ending for line {row + 1} that fits the code after it. "
        "Regenerate from there instead."
    )
