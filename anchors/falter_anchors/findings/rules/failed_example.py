"""failed-example: the code does not do what an example in its docstring says."""

from collections.abc import Iterator

from falter_anchors.findings.cause import Cause, find_cause
from falter_anchors.findings.finding import Finding, quote, result
from falter_anchors.findings.near_miss import near_miss, show_swap
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule("failed-example", "error", stage="fact", order=40, voided_by="function")


def find(context: RuleContext) -> Iterator[Finding]:
    trial = context.evidence.trial
    if not (context.draft.is_whole and trial and trial.own.failed):
        return
    index = min(trial.own.failed, key=lambda each: len(trial.examples[each].code))
    call, outcome = trial.examples[index], trial.own.examples[index]
    cause = _repairing_swap(context) or _better_branch(context) or find_cause(context, outcome)
    notes = list(cause.notes)
    failed, count = len(trial.own.failed), len(trial.examples)
    if count > 1:
        notes.append((f"{failed} of {count} examples fail{'s' if failed == 1 else ''}.",))
    promise = (call.expected or "").strip().split("\n")
    promised = promise[-1] if promise[0].startswith("Traceback") else "\n".join(promise)
    says = ("says ", quote(promised)) if promised else ("shows no result",)
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=cause.span,
        risk=cause.risk,
        title="An example fails",
        reason=(quote(call.code), " ", *result(outcome), ", but the docstring ", *says, "."),
        anchor=cause.anchor,
        evidence=tuple(notes),
        fixes=cause.fixes,
    )


def _repairing_swap(context: RuleContext) -> Cause | None:
    for swap in context.evidence.reading.swaps if context.evidence.reading else ():
        if swap.repairs and (line := context.risk.of_row(swap.row)):
            shown = show_swap(context.draft, swap)
            note = ("The examples pass with ", *shown.contrast, ".")
            return Cause(shown.span, line.risk, line.line.anchor, (note,), (shown.fix,))
    return None


def _better_branch(context: RuleContext) -> Cause | None:
    for doubt, branch in context.evidence.branches.items():
        passes = branch.behaviour and branch.behaviour.passed and not branch.behaviour.failed
        miss = near_miss(context.draft, doubt, branch.draft) if passes else None
        if miss and (
            line := context.risk.of_row(context.draft.syntax.lines.line_of(miss.span.start))
        ):
            note = (*miss.sentence, " That version passes the examples.")
            return Cause(miss.span, line.risk, line.line.anchor, (note,))
    return None
