"""missing-member: the code uses an attribute, or a module's member, that does not exist."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, quote
from falter_anchors.findings.flawed import finding_of, flaws_of
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule(
    "missing-member",
    "warning",
    stage="fact",
    order=31,
    voided_by="span",
    advice="Use a name that exists, or define this one.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    for flaw in flaws_of(context, "attribute", "import"):
        title, what = "This attribute does not exist", "attribute"
        if flaw.kind == "import":
            title, what = "This cannot be imported", "member"
        reason = (quote(flaw.owner), f" has no {what} ", quote(flaw.name), ".")
        yield finding_of(RULE, flaw, title, reason)
