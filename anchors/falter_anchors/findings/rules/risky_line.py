"""risky-line: the evidence points at a line, though no one rival does."""

from collections.abc import Iterator

from falter_anchors.findings.cause import clause_of
from falter_anchors.findings.finding import Finding, may_be_wrong
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.trace.doubt import doubt_on

RULE = Rule(
    "risky-line",
    "warning",
    stage="doubt",
    order=30,
    voided_by="span",
    advice="Try this line on an edge case, or regenerate from here.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    draft, line = context.draft, context.line
    # A line whose spike was withdrawn has been answered for. And a lead must name a version.
    if line is None or context.evidence.reading or doubt_on(draft, line.line.row):
        return
    why = f": {line.reasons[0]}" if line.reasons else ""
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=clause_of(draft, line),
        risk=line.risk,
        title=may_be_wrong(line.line.anchor),
        reason=(f"The code is doubtful, and this line stands out{why}.",),
        anchor=line.line.anchor,
    )
