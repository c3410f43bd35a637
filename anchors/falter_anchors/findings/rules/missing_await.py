"""missing-await: a coroutine is dropped, or used as if it were its result."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, quote
from falter_anchors.findings.flawed import finding_of, flaws_of
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule(
    "missing-await",
    "warning",
    stage="fact",
    order=33,
    voided_by="function",
    advice="Await it, or hand it to something that does.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    for flaw in flaws_of(context, "await"):
        code = quote(flaw.span.of(context.draft.source))
        reason = (code, " is a coroutine, which runs only when it is awaited.")
        yield finding_of(RULE, flaw, "An await is missing", reason)
