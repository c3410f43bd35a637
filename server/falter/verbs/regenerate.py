"""Writes a function again from one of its statements, along the branches not taken."""

from dataclasses import replace
from pathlib import Path

from falter import targets
from falter.evidence.ladder import Judge
from falter.evidence.writer import Writer
from falter.models.backend import Backend
from falter.result import JobMonitor, Written
from falter.settings import Settings
from falter.verbs.repair.examiner import examining
from falter.verbs.repair.grounds import grounds_of
from falter.verbs.repair.healing import mends, run_search, traced, with_free_repairs
from falter.verbs.repair.moves import Interventions
from falter.verbs.repair.ranking import behaving_differently, rank
from falter.verbs.repair.search import Search, Tried
from falter_anchors.findings.finding import quote
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.doubt import fingerprint
from falter_anchors.trace.draft import Draft, given_draft
from falter_anchors.trace.reading import read_draft, reading_text

NO_CANDIDATE = (
    "Every branch that the model tried does the same as this code, or does not parse. "
    "Regenerate from an earlier line, or give a hint."
)
NONE_BETTER = (
    "No other version was seen to mend a failure of this code, so nothing was changed. "
    "Choose one yourself, give a hint, or add an example that the code fails and have it run."
)
_SHOWN = 3


def regenerate(
    backend: Backend,
    settings: Settings,
    monitor: JobMonitor,
    syntax: Syntax,
    offset: int,
    hint: str = "",
    path: Path | None = None,
) -> list[Written]:
    """Up to three candidates that differ from the code and from each other, best first."""
    task = targets.require_rest(syntax, offset)
    writer = Writer(backend, settings, monitor, syntax, task, hint=hint)
    judge, present = Judge(writer, path), _as_read(writer)
    with examining(writer, present, path) as examiner:
        will_do, shape = mends(writer, examiner), fingerprint(present, present.span)
        search = Search(
            [Tried("original", present)],
            Interventions(writer, examiner, judge.risk),
            lambda each: will_do(each) and fingerprint(each, each.span) != shape,
            settings.repair_tokens,
        )
        tried = run_search(writer, search, f"Trying other branches of {task.name}")
        original, ranked = rank(with_free_repairs(writer, tried, examiner), examiner, judge.risk)
        if not hint.strip():  # the user's code with the import that it lacks beats any rewrite
            ranked.sort(key=lambda each: not (each.tried.origin is present and each.will_do))
        shown = sorted(
            behaving_differently(original, ranked),
            key=lambda e: (not e.is_better_than(original), not e.is_no_worse_than(original)),
        )[:_SHOWN]
        grounds = [grounds_of(each, original, examiner) for each in shown]
    drafts = [traced(writer, each) for each in shown]
    results = judge.each_against_the_rest(drafts, [each.draft for each in tried[1:]])
    return [
        replace(
            written,
            summary=_summary(present, each.draft),
            grounds=why,
            is_better=each.is_better_than(original),
            follows_hint=bool(hint.strip())
            and each.is_no_worse_than(original)
            and not each.is_better_than(original),
        )
        for written, each, why in zip(results, shown, grounds, strict=True)
    ]


def _as_read(writer: Writer) -> Draft:
    """The present code, with the model's view of it if the backend can give one."""
    task, backend, text = writer.task, writer.backend, reading_text(writer.task)
    whole = replace(writer.prompt, text=writer.prompt.text + text)
    if (
        backend.capabilities.scores_text
        and backend.count_tokens(whole) < backend.capabilities.window
    ):
        writer.monitor.status("writing", f"Reading {task.name}")
        return read_draft(task, backend.score(writer.prompt, text, writer.monitor))
    return given_draft(task, task.span.of(task.source))


def _summary(present: Draft, draft: Draft) -> str:
    old = {line.strip() for line in present.text.splitlines()}
    comment = draft.task.language.comment
    new = [line.strip() for line in draft.text.splitlines() if not line.strip().startswith(comment)]
    first = next((line for line in new if line and line not in old), None)
    return f"Writes `{quote(first).text}`." if first else "Removes or rearranges lines."
