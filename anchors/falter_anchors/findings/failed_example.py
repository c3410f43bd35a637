"""failed-example: the code does not do what an example in its docstring says."""

from falter_anchors.draft import Draft
from falter_anchors.evidence import Evidence
from falter_anchors.findings.finding import Finding, Sentence, quote, result
from falter_anchors.findings.near_miss import near_miss
from falter_anchors.findings.risky_line import clause_of
from falter_anchors.risk import Risk


def find(draft: Draft, evidence: Evidence, risk: Risk) -> list[Finding]:
    trial = evidence.trial
    if not (trial and trial.own.failed and risk.lines):
        return []
    index = min(trial.own.failed, key=lambda each: len(trial.examples[each].code))
    call, outcome = trial.examples[index], trial.own.examples[index]
    raised = risk.of_row(outcome.line) if outcome.kind == "raised" and outcome.line else None
    line = raised or max(risk.lines, key=lambda each: each.blame)
    span = clause_of(draft, line)
    notes: list[Sentence] = []
    for doubt, branch in evidence.branches.items():
        passes = branch.behaviour and branch.behaviour.passed and not branch.behaviour.failed
        if passes and (miss := near_miss(draft, doubt, branch.draft)):
            span, line = miss.span, risk.of_row(draft.syntax.lines.line_of(miss.span.start)) or line
            notes.append((*miss.sentence, " That version passes the examples."))
            break
    else:
        if not raised and len(risk.lines) > 1:
            why = f": {line.reasons[0]}" if line.reasons else ""
            notes.append((f"This line is the likeliest cause{why}.",))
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
            span=span,
            risk=line.risk,
            title="An example fails",
            reason=(quote(call.code), " ", *result(outcome), ", but the docstring ", *says, "."),
            anchor=line.line.anchor,
            evidence=tuple(notes),
        )
    ]
