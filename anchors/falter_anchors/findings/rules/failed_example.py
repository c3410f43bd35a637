"""failed-example: the code does not do what an example in its docstring says."""

from collections.abc import Iterator

from falter_anchors.evidence import fails
from falter_anchors.findings.cause import find_cause, find_repair
from falter_anchors.findings.finding import Finding, quote, result
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule(
    "failed-example",
    "error",
    stage="fact",
    order=40,
    voided_by="function",
    advice="Correct the code or the example, or regenerate from here.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    trial = context.evidence.trial
    examples = trial.docstring_examples if trial and context.draft.is_whole else []
    failed = [each for each in examples if fails(each[1])]
    if not failed:
        return
    call, outcome = min(failed, key=lambda each: len(each[0].code))
    cause = find_repair(context, "examples") or find_cause(context, outcome)
    notes = list(cause.notes)
    if len(examples) > 1:
        verb = "fails" if len(failed) == 1 else "fail"
        notes.append((f"{len(failed)} of {len(examples)} examples {verb}.",))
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
