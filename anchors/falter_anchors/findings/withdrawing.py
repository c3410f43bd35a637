"""Names the doubts that an earlier tier showed, and that later evidence took away."""

from collections.abc import Sequence
from dataclasses import dataclass

from falter_anchors.evidence import Evidence
from falter_anchors.findings.choosing import Candidate
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.registry import RULES
from falter_anchors.positions import Span
from falter_anchors.trace.draft import Draft


@dataclass(frozen=True)
class Withdrawn:
    span: Span
    message: str
    reason: str  # can follow "But"


def withdrawn(
    draft: Draft, evidence: Evidence, shown: Sequence[Finding], now: Sequence[Candidate[Finding]]
) -> tuple[Withdrawn, ...]:
    """A doubt stands while its line has any finding, even one that a graver finding hides."""
    row_of = draft.syntax.lines.line_of
    marked = {row_of(each.finding.span.start) for each in now}
    doubts = {row_of(e.span.start): e for e in shown if RULES[e.code].stage == "doubt"}
    if not evidence.reading and any(each.finding.severity != "information" for each in now):
        return ()  # written code is warned of as a whole, and the warning has only moved
    return tuple(
        Withdrawn(each.span, each.message, _reason(evidence, row))
        for row, each in doubts.items()
        if row not in marked
    )


def _reason(evidence: Evidence, row: int) -> str:
    if evidence.reading:
        ruled_out = (e.ruled_out for e in evidence.reading.swaps if e.row == row and e.ruled_out)
        return next(ruled_out, "its version means the same, or does not resolve")
    if evidence.trial:
        return "running the code lowered its risk"
    return "the model's other versions lowered its risk"
