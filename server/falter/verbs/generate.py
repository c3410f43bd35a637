"""Writes the code for a stub or a comment."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from falter.evidence.context.recipes import OUTLINE
from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.prompts import TaskTooLong, make_prompter
from falter.evidence.watching import write_watched
from falter.evidence.writer import Writer, writer_for
from falter.models.backend import Request
from falter.result import Result
from falter.targets import find_todos
from falter.verbs.repair.healing import heal
from falter_anchors.findings.finding import plain
from falter_anchors.findings.invented import what_it_used
from falter_anchors.positions import Edit, readable
from falter_anchors.syntax.task import Task, body_task, cursor_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.draft import Draft

_COMPLETION_TOKENS = 64


def generate(job: Job, task: Task, hint: str = "") -> Iterator[Result]:
    """Has the model write the task's code. Raises `NothingWritten` or `TaskTooLong` if it can't."""
    writer = writer_for(job, task, hint, job.settings.mode == "reasoning")
    ladder = Ladder(writer)
    draft, removed = write_watched(writer), _placeholder(job.syntax, task)
    for result in heal(writer, ladder, draft) if job.settings.heal else ladder.climb(draft):
        own = _taken_back(draft) if result.edit.text == draft.text else ()
        yield replace(result, removed=removed, grounds=(*own, *result.grounds))


def _taken_back(draft: Draft) -> tuple[str, ...]:
    if not (flaws := draft.trace.taken_back):
        return ()
    return (plain(("The model first ", *what_it_used(flaws), ". It went back and wrote this.")),)


def _placeholder(syntax: Syntax, task: Task) -> str:
    statements = task.function.statements if task.function and task.extent == "body" else ()
    texts = (syntax.lines.indent_at(each.start) + each.of(syntax.source) for each in statements)
    return readable(b"\n".join(texts))


def complete(job: Job, offset: int) -> Iterator[Result]:
    """Inline completion: a few statements from the cursor on, with no assessment."""
    task = cursor_task(job.syntax, offset)
    # The outline is the same at each keystroke, so the model reads it once.
    brief = job.with_settings(max_tokens=min(job.settings.max_tokens, _COMPLETION_TOKENS))
    writer = Writer(brief, make_prompter(brief, task, recipe=OUTLINE))
    (draft,) = writer.write([writer.request()], "Completing")
    if draft.text.strip():
        yield Result(task.name, draft.span, Edit(task.span, draft.text))


def read_ahead(job: Job, offset: int) -> None:
    """Has a local model read the next to-do after `offset`, which is likely to be asked for."""
    stub = next((each for each in find_todos(job.syntax) if each.head.start > offset), None)
    if stub and job.settings.backend == "local" and job.settings.mode == "direct":
        with suppress(TaskTooLong):
            writer = writer_for(job, body_task(job.syntax, stub))
            job.backend.generate([Request(writer.prompt, 1)], job.monitor)
