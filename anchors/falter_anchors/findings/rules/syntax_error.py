"""syntax-error: the new code does not parse."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, quote
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.positions import Span
from falter_anchors.syntax.errors import ParseError
from falter_anchors.syntax.language import Language

RULE = Rule(
    "syntax-error",
    "error",
    stage="fact",
    order=10,
    voided_by="code",
    advice="Correct the line, or regenerate from here.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    draft = context.draft
    # Code that was cut off has its own finding, which names the cause.
    if draft.error is None or draft.ending != "complete":
        return
    code = draft.visible(draft.span)
    line = draft.syntax.lines.around(min(max(draft.error.offset, code.start), code.end))
    span = draft.visible(Span(line.start, min(line.end, code.end)))
    yield at(span, draft.error, draft.task.language)


def at(span: Span, error: ParseError, language: Language) -> Finding:
    judge = language.title if language.compiler else f"The {language.title} grammar"
    reason = (f"{judge} says: ", quote(error.reason), ".")
    return Finding(RULE.code, RULE.severity, span, 1.0, "This code does not parse", reason)
