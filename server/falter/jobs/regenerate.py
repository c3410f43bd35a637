"""Writes a function again from one of its statements, along the branches not taken."""

from dataclasses import replace
from pathlib import Path

from falter.jobs import targets
from falter.jobs.judge import Judge
from falter.jobs.results import JobMonitor, Written
from falter.jobs.writer import Writer
from falter.models.backend import Backend
from falter.settings import Settings
from falter_anchors.doubt import fingerprint, rivals
from falter_anchors.draft import Draft, given_draft, make_draft
from falter_anchors.findings.finding import quote
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.tree import Syntax
from falter_anchors.task import Task
from falter_anchors.trace import Trace

NO_CANDIDATE = (
    "Every branch that the model tried gave the same code, or code that does not parse. "
    "Regenerate from an earlier line, or say more in the docstring."
)
_BRANCHES = 3
_TEMPERATURE = 0.8
_FAILURES = ("cut-off", "undefined-name", "failed-example")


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
    judge = Judge(writer, path)
    forks = _forks(writer, _read_statement(writer, syntax, offset))
    samples = range(1, _BRANCHES - len(forks) + 1)
    requests = [
        writer.request(),
        *(writer.request(fork) for fork in forks),
        *(writer.request(temperature=_TEMPERATURE, seed=seed) for seed in samples),
    ]
    drafts = writer.write(requests, f"Trying other branches of {task.name}")

    present = _as_it_stands(task)
    seen = {fingerprint(present, present.span)}
    distinct = []
    for draft in drafts:
        if draft.tokens and not draft.error and not draft.is_empty:
            shape = fingerprint(draft, draft.span)
            if shape not in seen:
                seen.add(shape)
                distinct.append(draft)
    candidates = [
        replace(written, summary=_summary(present, draft))
        for draft, written in zip(
            distinct, judge.each_against_the_rest(distinct, drafts), strict=True
        )
    ]
    return sorted(candidates, key=_rank)[:_BRANCHES]


def _as_it_stands(task: Task) -> Draft:
    return given_draft(task, task.span.of(task.source))


def _read_statement(writer: Writer, syntax: Syntax, offset: int) -> Draft:
    """The model's view of the present code, through the line of `offset`."""
    task, lines = writer.task, syntax.lines
    start = _as_it_stands(task).visible(task.span).start
    text = readable(Span(start, lines.around(max(offset, start)).end).of(task.source)) + "\n"
    if writer.backend.capabilities.scores_text:
        writer.monitor.status("writing", f"Reading {task.name}")
        trace = writer.backend.score(writer.prompt, text, writer.monitor)
    else:
        # A server that cannot read shows its alternatives by writing these lines once more.
        skip, count = len(writer.prompt.text.encode()), text.count("\n")
        request = replace(writer.request(), stop=lambda done: done.count(b"\n", skip) >= count)
        (trace,) = writer.backend.generate([request], writer.monitor)
    return make_draft(task, trace, tidy=False)


def _forks(writer: Writer, present: Draft) -> list[Trace]:
    """The likeliest turns that would have meant something else."""
    turns = [
        (rival.logprob, present.trace.branch(index, rival))
        for index, token in enumerate(present.tokens)
        for rival in rivals(present, token, is_opening=True)
    ]
    turns.sort(key=lambda turn: -turn[0])
    return [fork for _, fork in turns if writer.can_branch(fork)][:_BRANCHES]


def _rank(written: Written) -> tuple[int, float]:
    """Fewest seen failures, then the lowest risk."""
    assessment = written.assessment
    return sum(finding.code in _FAILURES for finding in assessment.findings), assessment.risk


def _summary(present: Draft, draft: Draft) -> str:
    old = {line.strip() for line in present.text.splitlines()}
    comment = draft.task.language.comment
    new = [line.strip() for line in draft.text.splitlines() if not line.strip().startswith(comment)]
    first = next((line for line in new if line and line not in old), None)
    return f"Writes `{quote(first).text}`." if first else "Removes or rearranges lines."
