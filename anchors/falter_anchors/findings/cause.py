"""What to mark: the clause of a risky line, or the line behind a call that went wrong."""

from dataclasses import dataclass

from falter_anchors.behaviour import Outcome
from falter_anchors.findings.finding import Fix, Sentence
from falter_anchors.findings.near_miss import near_miss, show_swap, taking
from falter_anchors.findings.rule import RuleContext
from falter_anchors.positions import Span
from falter_anchors.risk.estimate import LineRisk
from falter_anchors.trace.anchors import head_of
from falter_anchors.trace.draft import Draft


@dataclass(frozen=True)
class Cause:
    span: Span
    risk: float
    anchor: str | None = None
    notes: tuple[Sentence, ...] = ()
    fixes: tuple[Fix, ...] = ()


def find_cause(context: RuleContext, outcome: Outcome) -> Cause:
    """The line that raised, even if the user wrote it, or else the likeliest of the new ones."""
    draft, risk = context.draft, context.risk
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


def find_repair(context: RuleContext, what: str) -> Cause | None:
    """The place where another version departs that passes `what`: the examples or the tests."""
    draft, evidence = context.draft, context.evidence
    for swap in evidence.reading.swaps if evidence.reading else ():
        if swap.repairs and (line := context.risk.of_row(swap.row)):
            shown = show_swap(draft, swap)
            note = (f"The {what} pass with ", *shown.contrast, ".")
            return Cause(shown.span, line.risk, line.line.anchor, (note,), (shown.fix,))
    for doubt, branch in evidence.branches.items():
        passes = branch.behaviour and branch.behaviour.passed and not branch.behaviour.failed
        miss = near_miss(draft, doubt, branch.draft) if passes else None
        if miss and (line := context.risk.of_row(draft.syntax.lines.line_of(miss.span.start))):
            note = (*miss.sentence, f" That version passes the {what}.")
            fix = taking(draft, miss, branch.draft)
            return Cause(miss.span, line.risk, line.line.anchor, (note,), (fix,))
    return None


def _on(draft: Draft, line: LineRisk, *notes: Sentence) -> Cause:
    return Cause(clause_of(draft, line), line.risk, line.line.anchor, notes)


def clause_of(draft: Draft, line: LineRisk) -> Span:
    """The line, less the colon that opens a block."""
    span = line.line.span
    if draft.task.language.has_braces:
        return span  # a line of code leaves out its braces
    statement = draft.parts.nearest(draft.syntax.node_at(span.start), "statement")
    end = head_of(draft, statement).end if statement else span.end
    return Span(span.start, end if span.start < end < span.end else span.end)
