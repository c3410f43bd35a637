"""undefined-name: the new code uses a name that nothing defines."""

from falter_anchors.findings.finding import Finding, quote
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.draft import Draft

RISK = 0.95  # the line may never run, or the name may be injected


def find(draft: Draft) -> list[Finding]:
    if draft.error:
        return []
    first_uses = {}
    for name in reversed(draft.names.undefined(draft.span)):
        first_uses[draft.syntax.text(name)] = span_of(name)
    return [
        Finding(
            code="undefined-name",
            severity="warning",
            span=span,
            risk=RISK,
            title="This name is defined nowhere",
            reason=("Import or define ", quote(text), ", or regenerate from here."),
        )
        for text, span in sorted(first_uses.items(), key=lambda use: use[1])
    ]
