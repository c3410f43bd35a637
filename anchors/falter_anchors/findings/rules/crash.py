"""crash: on an input that looks valid, the code raised by accident or had to be stopped."""

from falter_anchors.evidence import Evidence
from falter_anchors.findings.cause import find_cause
from falter_anchors.findings.finding import Finding, counted_most, quote, result
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace.draft import Draft


def find(draft: Draft, evidence: Evidence, risk: Risk) -> list[Finding]:
    crash = evidence.trial.crash if evidence.trial else None
    if crash is None:
        return []
    is_stopped = crash.own.kind == "stopped"
    # The input was made up, so one exception proves little unless other evidence agrees.
    if not (risk.warns or is_stopped):
        return []
    cause = find_cause(draft, risk, crash.own)
    return [
        Finding(
            code="crash",
            severity="warning" if risk.warns else "information",
            span=cause.span,
            risk=cause.risk,
            title="This code does not return" if is_stopped else "This code crashes",
            reason=(quote(crash.call.code), " ", *result(crash.own), "."),
            anchor=cause.anchor,
            evidence=counted_most(risk),
        )
    ]
