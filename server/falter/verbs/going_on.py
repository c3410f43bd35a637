"""Puts in a line that the model nearly wrote, and has it write the code that the line needs."""

from collections.abc import Iterator
from dataclasses import replace

from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.writer import NothingWritten, writer_for
from falter.result import Result
from falter.targets import require_rest
from falter.verbs.repair.editing import with_trace
from falter.verbs.repair.search import RepairVersion
from falter_anchors.findings.finding import quote
from falter_anchors.positions import LINE_END, encode
from falter_anchors.trace.draft import Draft, given_draft


def go_on(job: Job, offset: int, opening: str) -> Iterator[Result]:
    """`opening` takes the place of the line at `offset`, or goes before it if it is a new step."""
    task, lines = require_rest(job.syntax, offset), job.syntax.lines
    start = lines.around(offset).start + len(lines.indent_at(offset))
    before = LINE_END.sub(b"\n", task.source[task.span.start : start])
    writer = writer_for(job, replace(task, lead=before + encode(opening)))
    (draft,) = writer.write([writer.request()], f"Writing {task.name}")
    present = task.source[lines.around(offset).start : task.span.end]
    if job.backend.capabilities.scores_text and (joined := _joined(draft, before, present)):
        writer = writer_for(job, task)
        draft = with_trace(writer, RepairVersion("statement", given_draft(task, joined)))
    if not draft.is_whole:
        raise NothingWritten(
            f"The model could not go on from `{quote(opening).text}`. Write that part yourself."
        )
    result = replace(
        Ladder(writer).against_peers(draft, []),
        summary=f"Goes on from `{quote(opening).text}`.",
        is_better=False,
        follows_hint=True,
    )
    yield replace(result, candidates=(result,))


def _joined(draft: Draft, before: bytes, present: bytes) -> bytes | None:
    """The new lines up to the first that the present code has too, and from there that code."""
    new, old = draft.text.splitlines(keepends=True), present.splitlines(keepends=True)
    known = [each.rstrip() for each in old]
    for number in range(before.count(b"\n") + 1, len(new)):
        if (line := new[number].rstrip()) and line in known:
            text = b"".join([*new[:number], *old[known.index(line) :]])
            other = given_draft(draft.task, text)
            if other.is_whole and not other.undefined:
                return text
    return None
