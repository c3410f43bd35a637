"""Runs the lines that the model nearly wrote: one may pass the tests, or no test may tell."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from falter.errors import as_users_error
from falter.evidence.alternatives import finish_near_misses
from falter.evidence.failures import failed_calls, is_sound, passes_all
from falter.evidence.questions import first_question
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter_anchors.evidence import Evidence, Version
from falter_anchors.findings.near_miss import in_place, near_miss
from falter_anchors.positions import Edit, Span
from falter_anchors.trace.doubt import Doubt, find_doubts, parting_point
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap

_MOST_LINES = 3


def with_near_pass(writer: Writer, runner: VersionRunner, evidence: Evidence) -> Evidence:
    """For code that fails: adds a near miss with which it passes."""
    draft = runner.original
    reached = {row for _, outcome in failed_calls(runner, draft) for row in outcome.visited}
    for version, swap in _near_misses(writer, draft, evidence, reached):
        if passes_all(runner, whole := swap.applied(draft)):
            passing = replace(version, draft=whole, behaviour=runner.behaviour(whole))
            return replace(evidence, near_misses=(passing,))
    return evidence


def with_question(writer: Writer, runner: VersionRunner, evidence: Evidence) -> Evidence:
    """For code that passes: adds a question, if a near miss passes too and still differs."""
    draft = runner.original
    rows = range(len(draft.syntax.lines))
    swaps = (
        swap
        for version, swap in _near_misses(writer, draft, evidence, rows)
        if version.doubt and near_miss(draft, version.doubt, swap.applied(draft))
        if is_sound(runner, swap.applied(draft))
    )
    return replace(evidence, question=first_question(writer.job, runner, swaps))


def as_run(runner: VersionRunner, version: Version) -> Version:
    """A near miss within the whole draft, with how that behaves. Unchanged if it does not fit."""
    draft = runner.original
    miss = near_miss(draft, version.doubt, version.draft) if version.doubt else None
    whole = in_place(draft, miss) if miss else None
    return runner.compared(replace(version, draft=whole)) if whole else version


def _near_misses(
    writer: Writer, draft: Draft, evidence: Evidence, rows: Collection[int]
) -> Iterator[tuple[Version, Swap]]:
    """Only the doubtful lines are written again, which costs a fraction of whole branches."""
    lines, known = draft.syntax.lines, evidence.branches

    def row_of(doubt: Doubt) -> int:
        return lines.line_of(parting_point(draft, draft.tokens[doubt.step], doubt.rival))

    doubts = [
        each
        for each in find_doubts(draft)
        if row_of(each) in rows and writer.can_branch(draft.trace.branch(each.step, each.rival))
    ][:_MOST_LINES]
    try:
        if lacking := [each for each in doubts if each not in known]:
            known |= {e.doubt: e for e in finish_near_misses(writer, draft, lacking) if e.doubt}
    except Exception as error:  # the result has been shown, and this only adds to it
        if as_users_error(error) is None:
            raise
    for doubt in (each for each in doubts if each in known):
        line, other = lines.span(row_of(doubt)), known[doubt].draft
        span = Span(max(line.start, draft.span.start), min(line.end, draft.span.end))
        text = b"".join(other.source[span.start : other.span.end].splitlines()[:1])
        yield known[doubt], Swap(Edit(span, text), row_of(doubt), None, is_finished=True)
