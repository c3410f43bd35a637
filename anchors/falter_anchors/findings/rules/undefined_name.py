"""undefined-name: the new code uses a name that nothing defines."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, quote
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.syntax.tree import span_of

RULE = Rule(
    "undefined-name",
    "warning",
    stage="fact",
    order=30,
    voided_by="span",
    advice="Import it, define it, or correct its spelling.",
)
RISK = 0.95  # the line may never run, or the name may be injected


def find(context: RuleContext) -> Iterator[Finding]:
    draft = context.draft
    first_uses = {}
    for name in reversed(draft.undefined):
        first_uses[draft.syntax.text(name)] = span_of(name)
    for text, span in sorted(first_uses.items(), key=lambda use: use[1]):
        yield Finding(
            code=RULE.code,
            severity=RULE.severity,
            span=span,
            risk=RISK,
            title="This name is defined nowhere",
            reason=("Import or define ", quote(text), ", or regenerate from here."),
        )
