"""failed-example: the code does not do what an example in its docstring says."""

from falter_anchors.evidence import Evidence
from falter_anchors.findings.cause import Cause, find_cause
from falter_anchors.findings.finding import Finding, quote, result
from falter_anchors.findings.near_miss import near_miss
from falter_anchors.findings.replacement import replacement_of
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace.draft import Draft


def find(draft: Draft, evidence: Evidence, risk: Risk) -> list[Finding]:
    trial = evidence.trial
    if not (trial and trial.own.failed):
        return []
    index = min(trial.own.failed, key=lambda each: len(trial.examples[each].code))
    call, outcome = trial.examples[index], trial.own.examples[index]
    cause = (
        _repairing_swap(draft, evidence, risk)
        or _better_branch(draft, evidence, risk)
        or find_cause(draft, risk, outcome)
    )
    notes = list(cause.notes)
    failed, count = len(trial.own.failed), len(trial.examples)
    if count > 1:
        notes.append((f"{failed} of {count} examples fail{'s' if failed == 1 else ''}.",))
    promise = (call.expected or "").strip().split("\n")
    promised = promise[-1] if promise[0].startswith("Traceback") else "\n".join(promise)
    says = ("says ", quote(promised)) if promised else ("shows no result",)
    return [
        Finding(
            code="failed-example",
            severity="error",
            span=cause.span,
            risk=cause.risk,
            title="An example fails",
            reason=(quote(call.code), " ", *result(outcome), ", but the docstring ", *says, "."),
            anchor=cause.anchor,
            evidence=tuple(notes),
            fixes=cause.fixes,
        )
    ]


def _repairing_swap(draft: Draft, evidence: Evidence, risk: Risk) -> Cause | None:
    for swap in evidence.reading.swaps if evidence.reading else ():
        if swap.repairs and (line := risk.of_row(swap.row)):
            shown = replacement_of(draft, swap)
            note = ("The examples pass with ", *shown.contrast, ".")
            return Cause(shown.span, line.risk, line.line.anchor, (note,), (shown.fix,))
    return None


def _better_branch(draft: Draft, evidence: Evidence, risk: Risk) -> Cause | None:
    for doubt, branch in evidence.branches.items():
        passes = branch.behaviour and branch.behaviour.passed and not branch.behaviour.failed
        miss = near_miss(draft, doubt, branch.draft) if passes else None
        if miss and (line := risk.of_row(draft.syntax.lines.line_of(miss.span.start))):
            note = (*miss.sentence, " That version passes the examples.")
            return Cause(miss.span, line.risk, line.line.anchor, (note,))
    return None
