"""uncertain-approach: the function is risky, and no line stands out."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, Quoted, Sentence, quote
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.trace.doubt import opening_steps, rival_share, rivals
from falter_anchors.trace.draft import Draft

RULE = Rule("uncertain-approach", "warning", stage="doubt", order=40, voided_by="code")
_MIN_RIVAL_SHARE = 0.5


def find(context: RuleContext) -> Iterator[Finding]:
    draft = context.draft
    if context.line or draft.function is None:
        return
    weighed = _beginnings(draft)
    why = "The model was unsure how to begin" if weighed else "No single line stands out"
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=draft.function.name_span,
        risk=context.risk.function,
        title="The whole approach may be wrong",
        reason=(f"{why}. A more exact {draft.task.language.doc_word} helps.",),
        anchor="signature",
        evidence=(weighed,) if weighed else (),
    )


def _beginnings(draft: Draft) -> Sentence:
    """The ways to begin, if the one that was taken had less than half of the choice."""
    opening = [draft.tokens[index] for index in opening_steps(draft)]
    for token in sorted(opening, key=lambda each: -each.signal.entropy):
        others = [each for each in rivals(draft, token, is_opening=True) if each.text.strip()]
        if rival_share(token, others) < _MIN_RIVAL_SHARE:
            continue
        start = draft.visible(token.span).start
        before = draft.source[draft.syntax.lines.around(start).start : token.span.start]
        weighed: list[str | Quoted] = []
        for choice in [token.step.chosen, *others[:3]]:
            weighed += [
                quote(before + choice.text + "…".encode()),
                f" ({choice.probability:.0%}), ",
            ]
        return ("It weighed ", *weighed[:-1], str(weighed[-1]).removesuffix(", ") + ".")
    return ()
