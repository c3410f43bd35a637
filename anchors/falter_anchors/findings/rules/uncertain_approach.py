"""uncertain-approach: the function is risky, and no line stands out."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.trace.doubt import opening_steps, rival_share, rivals
from falter_anchors.trace.draft import Draft

RULE = Rule(
    "uncertain-approach",
    "warning",
    stage="doubt",
    order=40,
    voided_by="code",
    advice="Review the whole function, or give it an example and regenerate it.",
)
_MIN_RIVAL_SHARE = 0.5


def find(context: RuleContext) -> Iterator[Finding]:
    draft = context.draft
    if context.line or draft.function is None:
        return
    why = (
        "The model was unsure how to begin" if _had_no_start(draft) else "No single line stands out"
    )
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=draft.function.name_span,
        risk=context.risk.function,
        title="The whole approach may be wrong",
        reason=(f"{why}. A more exact {draft.task.language.doc_word} helps.",),
        anchor="signature",
    )


def _had_no_start(draft: Draft) -> bool:
    """Whether the way in which it began had less than half of the choice."""
    return any(
        rival_share(token, [e for e in rivals(draft, token, is_opening=True) if e.text.strip()])
        >= _MIN_RIVAL_SHARE
        for token in map(draft.tokens.__getitem__, opening_steps(draft))
    )
