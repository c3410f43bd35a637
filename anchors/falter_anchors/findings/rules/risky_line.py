"""risky-line: the evidence points at a line, though no one rival does."""

from falter_anchors.findings.finding import Finding, may_be_wrong
from falter_anchors.positions import Span
from falter_anchors.risk.estimate import LineRisk
from falter_anchors.trace.anchors import head_of
from falter_anchors.trace.draft import Draft


def find(draft: Draft, line: LineRisk) -> Finding:
    why = f": {line.reasons[0]}" if line.reasons else ""
    return Finding(
        code="risky-line",
        severity="warning",
        span=clause_of(draft, line),
        risk=line.risk,
        title=may_be_wrong(line.line.anchor),
        reason=(f"The code is doubtful, and this line stands out{why}.",),
        anchor=line.line.anchor,
    )


def clause_of(draft: Draft, line: LineRisk) -> Span:
    """The line, less the colon that opens a block."""
    span = line.line.span
    if draft.task.language.has_braces:
        return span  # a line of code leaves out its braces
    statement = draft.parts.nearest(draft.syntax.node_at(span.start), "statement")
    end = head_of(draft, statement).end if statement else span.end
    return Span(span.start, end if span.start < end < span.end else span.end)
