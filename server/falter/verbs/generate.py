"""Writes the code for a stub or a comment."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from falter.errors import FalterError
from falter.evidence.ladder import Judge
from falter.evidence.prompts import TaskTooLong
from falter.evidence.writer import Writer
from falter.models.backend import Backend, Request
from falter.result import Edit, JobMonitor, Written
from falter.settings import Settings
from falter.targets import find_todos
from falter.verbs.repair.examiner import examining
from falter.verbs.repair.grounds import grounds_of, healed, not_healed
from falter.verbs.repair.healing import (
    choose,
    known_versions,
    mends,
    run_search,
    traced,
    with_free_repairs,
)
from falter.verbs.repair.moves import Interventions
from falter.verbs.repair.search import Search
from falter_anchors.evidence import Evidence
from falter_anchors.syntax.task import Task, body_task, cursor_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.draft import Draft

_RETRIES = 4
_COMPLETION_TOKENS = 64


class NothingWritten(FalterError):
    """The model gave no code, though the task was sound."""


def generate(
    backend: Backend,
    settings: Settings,
    monitor: JobMonitor,
    syntax: Syntax,
    task: Task,
    hint: str = "",
    path: Path | None = None,
) -> Written:
    writer = Writer(backend, settings, monitor, syntax, task, settings.mode == "reasoning", hint)
    judge = Judge(writer, path)
    (draft,) = writer.write([writer.request()], f"Writing {task.name}", streams=True)
    draft = with_code(writer, draft)
    return _healed(writer, judge, draft, path) if settings.heal else judge.in_tiers(draft)


def _healed(writer: Writer, judge: Judge, draft: Draft, path: Path | None) -> Written:
    with examining(writer, draft, path) as examiner:
        if examiner.will_do(draft):
            return judge.in_tiers(draft)
        # The agreement tier's versions are the first candidates, and serve twice.
        budget, compared = writer.settings.repair_tokens, Evidence()
        if draft.is_whole and writer.settings.evidence != "trace":
            compared = judge.compare(draft)
        known = known_versions(draft, compared.versions)
        moves = Interventions(writer, examiner, judge.risk)
        search = Search(known, moves, mends(writer, examiner), budget)
        tried = run_search(writer, search, f"Healing {writer.task.name}", keeps_going=True)
        tried = with_free_repairs(writer, tried, examiner)
        best = choose(tried, examiner, judge.risk)
        if best is None:
            written = judge.in_tiers(draft, compared if compared.versions else None)
            return replace(written, grounds=(not_healed(len(tried) - 1),))
        grounds = (healed(examiner, best), *grounds_of(best, None, examiner))
    (written,) = judge.each_against_the_rest([traced(writer, best)], [e.draft for e in tried])
    return replace(written, grounds=grounds)


def with_code(writer: Writer, draft: Draft) -> Draft:
    """Models like to answer a stub with another: `pass`, or a comment that says "your code"."""
    if not draft.is_empty:
        return draft
    steps = draft.trace.steps
    first = next((n for n, step in enumerate(steps) if step.chosen.text.strip()), None)
    if first is not None:
        others = [
            c for c in steps[first].top if c != steps[first].chosen and c.text.strip().isalpha()
        ]
        forks = filter(writer.can_branch, (draft.trace.branch(first, each) for each in others))
        for fork in list(forks)[:_RETRIES]:
            message = f"Writing {writer.task.name}"
            (retry,) = writer.write([writer.request(fork)], message, streams=True)
            if not retry.is_empty:
                return retry
    raise NothingWritten(
        f"The model wrote no code for {writer.task.name}. Say more in the docstring or comment, "
        "or choose a larger model."
    )


def complete(
    backend: Backend, settings: Settings, monitor: JobMonitor, syntax: Syntax, offset: int
) -> Edit | None:
    """Inline completion: a few statements from the cursor on."""
    task = cursor_task(syntax, offset)
    settings = settings.model_copy(
        update={"max_tokens": min(settings.max_tokens, _COMPLETION_TOKENS)}
    )
    writer = Writer(backend, settings, monitor, syntax, task)
    (draft,) = writer.write([writer.request()], "Completing")
    return Edit(task.span, draft.text) if draft.text.strip() else None


def read_ahead(
    backend: Backend, settings: Settings, monitor: JobMonitor, syntax: Syntax, offset: int
) -> None:
    """Has a local model read the next to-do after `offset`, which is likely to be asked for."""
    stub = next((each for each in find_todos(syntax) if each.head.start > offset), None)
    if stub and settings.backend == "local" and settings.mode == "direct":
        with suppress(TaskTooLong):
            writer = Writer(backend, settings, monitor, syntax, body_task(syntax, stub))
            backend.generate([Request(writer.prompt, 1)], monitor)
