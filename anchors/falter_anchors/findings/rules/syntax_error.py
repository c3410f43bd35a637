"""syntax-error: the new code does not parse."""

from falter_anchors.findings.finding import Finding, quote
from falter_anchors.positions import Span
from falter_anchors.syntax.errors import ParseError
from falter_anchors.syntax.language import Language
from falter_anchors.trace.draft import Draft


def find(draft: Draft) -> list[Finding]:
    # Code that was cut off has its own finding, which names the cause.
    if draft.error is None or draft.ending != "complete":
        return []
    code = draft.visible(draft.span)
    line = draft.syntax.lines.around(min(max(draft.error.offset, code.start), code.end))
    span = draft.visible(Span(line.start, min(line.end, code.end)))
    return [at(span, draft.error, draft.task.language)]


def at(span: Span, error: ParseError, language: Language) -> Finding:
    judge = language.title if language.compiler else f"The {language.title} grammar"
    reason = (f"{judge} says: ", quote(error.reason), ".")
    return Finding("syntax-error", "error", span, 1.0, "This code does not parse", reason)
