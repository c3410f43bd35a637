"""Looks for a line that the model nearly wrote, and with which the failing tests pass."""

from dataclasses import replace

from falter.errors import as_users_error
from falter.evidence.alternatives import finish_near_misses
from falter.evidence.failures import failed_calls, passes_all
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter_anchors.evidence import Evidence
from falter_anchors.trace.doubt import Doubt, find_doubts, parting_point
from falter_anchors.trace.draft import given_draft

_MOST_LINES = 3


def with_near_pass(writer: Writer, runner: VersionRunner, evidence: Evidence) -> Evidence:
    """Only the doubtful lines are written again, which costs a fraction of whole branches."""
    draft, lines = runner.original, runner.original.syntax.lines
    reached = {row for _, outcome in failed_calls(runner, draft) for row in outcome.visited}

    def row_of(doubt: Doubt) -> int:
        return lines.line_of(parting_point(draft, draft.tokens[doubt.step], doubt.rival))

    doubts = [
        each
        for each in find_doubts(draft)
        if row_of(each) in reached and writer.can_branch(draft.trace.branch(each.step, each.rival))
    ][:_MOST_LINES]
    try:
        finished = finish_near_misses(writer, draft, doubts) if doubts else []
    except Exception as error:  # the failure has been shown, and this only looks for a fix
        if as_users_error(error) is None:
            raise
        return evidence
    for each in finished:
        assert each.doubt
        line, own = lines.span(row_of(each.doubt)), draft.span
        start = max(line.start, own.start)
        other = b"".join(each.draft.source[start : each.draft.span.end].splitlines()[:1])
        text = draft.source[own.start : start] + other + draft.source[line.end : own.end]
        if passes_all(runner, whole := given_draft(draft.task, text)):
            passing = replace(each, draft=whole, behaviour=runner.behaviour(whole))
            return replace(evidence, near_misses=(passing,))
    return evidence
