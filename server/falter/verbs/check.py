"""Reads a function that someone else wrote, and points at the line to review."""

from collections.abc import Iterator

from falter.errors import Slip
from falter.evidence.context.used import wants_leads
from falter.evidence.job import Job
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import finish_lines, read_again, read_body, reader_for
from falter.evidence.reading_ladder import ReadingLadder
from falter.result import Result, skipped
from falter.targets import functions_in
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.trace.reading import unread_draft
from falter_anchors.trace.surprises import find_surprises

_MOST_ENDINGS = 2


def check(job: Job, function: Definition, is_read: bool | None = None) -> Iterator[Result]:
    """Has the model read the function. Raises `CannotRead` if the backend cannot score text.

    Unless `is_read` says, a test is not read, and gets only what facts and runs show.
    """
    is_read = wants_leads(job.path, job.settings) if is_read is None else is_read
    reader = reader_for(job if is_read else job.with_settings(context_tokens=0), function)
    ladder = ReadingLadder(reader)
    try:
        draft = read_body(reader) if is_read else unread_draft(reader.task)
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
        again = read_again(reader, draft)
        surprises = [each for each in find_surprises(draft, again) if each.row == row]
        for swap in finish_lines(reader, draft, again, surprises[:_MOST_ENDINGS]):
            if not (swap.is_idle or swap.is_partial):
                edit = swap.edit
                yield Result(function.name, edit.new_span, edit)
                return
    raise Slip(
        f"The model has no other ending for line {row + 1} that fits the code after it. "
        "Regenerate from there instead."
    )
