"""cut-off: the model was stopped before the code ended."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, Sentence
from falter_anchors.findings.invented import remedy_for, what_it_used
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.trace.draft import Draft

RULE = Rule(
    "cut-off",
    "error",
    stage="fact",
    order=20,
    voided_by="code",
    advice="Finish the code yourself, or regenerate from here.",
)
_REASONS = {
    "out of tokens": "The model ran out of tokens. Regenerate from here, or raise max_tokens.",
    "repeating": "The model kept repeating these lines. Regenerate, or reword the docstring.",
    "lost": "The model kept repeating itself. Regenerate, or say more in the docstring.",
}


def find(context: RuleContext) -> Iterator[Finding]:
    draft = context.draft
    if draft.ending == "complete":
        return
    line = draft.syntax.lines.around(draft.span.end)._replace(end=draft.span.end)
    yield Finding(
        RULE.code,
        RULE.severity,
        draft.visible(line),
        1.0,
        "This code is unfinished",
        _reason(draft),
    )


def _reason(draft: Draft) -> Sentence:
    if missing := draft.trace.missing:
        return ("The model was lost: it ", *what_it_used(missing, "needed"), remedy_for(missing))
    return (_REASONS[draft.ending],)
