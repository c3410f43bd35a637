"""crash: on an input that looks valid, the code raised by accident or had to be stopped."""

from collections.abc import Iterator

from falter_anchors.findings.cause import find_cause
from falter_anchors.findings.finding import Finding, counted_most, quote_call, result, whole_call
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule(
    "crash",
    "warning",
    stage="fact",
    order=50,
    voided_by="function",
    advice="Handle that input, or rule it out in the type hints or the docstring.",
    gives_way_to=("failed-example", "failed-test"),
)


def find(context: RuleContext) -> Iterator[Finding]:
    risk, trial = context.risk, context.evidence.trial
    if not (context.draft.is_whole and trial and (crash := trial.crash)):
        return
    is_stopped = crash.own.kind == "stopped"
    # The input was made up, so one exception proves little unless other evidence agrees.
    if not (risk.warns or is_stopped):
        return
    change = context.evidence.change
    if change and (new := change.separation.witness) and new.own.key == crash.own.key:
        return  # changed-behaviour tells of it
    # In code that was only read, all that agrees is a lead.
    is_sure = risk.warns and not context.evidence.reading
    cause = find_cause(context, crash.own)
    yield Finding(
        code=RULE.code,
        severity=RULE.severity if is_sure else "information",
        span=cause.span,
        risk=cause.risk,
        title="This code does not return" if is_stopped else "This code crashes",
        reason=(quote_call(crash.call), " ", *result(crash.own), "."),
        anchor=cause.anchor,
        evidence=(*whole_call(crash.call), *counted_most(risk)),
    )
