"""Which line to mark for a call that went wrong."""

from dataclasses import dataclass

from falter_anchors.behaviour import Outcome
from falter_anchors.findings.finding import Fix, Sentence
from falter_anchors.findings.rules.risky_line import clause_of
from falter_anchors.positions import Span
from falter_anchors.risk.estimate import LineRisk, Risk
from falter_anchors.trace.draft import Draft


@dataclass(frozen=True)
class Cause:
    span: Span
    risk: float
    anchor: str | None = None
    notes: tuple[Sentence, ...] = ()
    fixes: tuple[Fix, ...] = ()


def find_cause(draft: Draft, risk: Risk, outcome: Outcome) -> Cause:
    """The line that raised, even if the user wrote it, or else the likeliest of the new ones."""
    function, lines = draft.function, draft.syntax.lines
    assert function  # only functions are run
    body = Span(function.head.end, function.code_end)
    if outcome.kind != "value" and outcome.line is not None and outcome.line < len(lines):
        if raised := risk.of_row(outcome.line):
            return _on(draft, raised)
        if body.covers(span := draft.visible(lines.span(outcome.line))):
            return Cause(span, risk.function)
    own = [each for each in risk.lines if body.covers(each.line.span)]
    if not own:
        return Cause(function.name_span, risk.function, "signature")
    line = max(own, key=lambda each: each.blame)
    why = f": {line.reasons[0]}" if line.reasons else ""
    note = (f"This line is the likeliest cause{why}.",)
    return _on(draft, line, *[note] * (len(own) > 1))


def _on(draft: Draft, line: LineRisk, *notes: Sentence) -> Cause:
    return Cause(clause_of(draft, line), line.risk, line.line.anchor, notes)
