"""second-opinion: asked what a call should return, the model gave another value than the code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from falter_anchors.assessment import Assessment
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.findings.choosing import MOST_FINDINGS
from falter_anchors.findings.finding import Finding, Sentence, quote, result
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.positions import Span
from falter_anchors.trace.draft import Draft

_CODE = "second-opinion"
_SEEN_FAILURES = ("failed-example", "crash")


@dataclass(frozen=True)
class Opinion:
    call: Call
    own: Outcome
    answer: str  # from the signature and the docstring alone
    agrees: bool | None  # none if there is no answer, or it cannot be compared


def find(draft: Draft, opinions: Sequence[Opinion], how: str, risk: float) -> list[Finding]:
    """`how` completes "The model answered ..."."""
    differing = [each for each in opinions if each.agrees is False]
    if not differing or draft.function is None:
        return []
    first, lines = differing[0], draft.syntax.lines
    span, anchor = draft.function.name_span, "signature"
    if first.own.line is not None and first.own.line < len(lines):
        line, end = lines.span(first.own.line), draft.function.code_end
        if draft.function.head.end <= line.start < end:
            span, anchor = draft.visible(Span(line.start, min(line.end, end))), "return"
    compared = sum(each.agrees is not None for each in opinions)
    note = (
        f"The model answered {how}, without seeing the body. It differs on {len(differing)} of "
        f"{compared} {'call' if compared == 1 else 'calls'}. Either side may be wrong."
    )
    evidence = (*map(_contrast, differing[1:]), (note,))
    title = "A second opinion differs"
    return [Finding(_CODE, "information", span, risk, title, _contrast(first), anchor, evidence)]


def added_to(
    assessment: Assessment, draft: Draft, opinions: Sequence[Opinion], how: str
) -> Assessment:
    """It changes no risk, and gives way to a seen failure and to the limit on findings."""
    shown = assessment.findings
    if len(shown) >= MOST_FINDINGS or any(each.code in _SEEN_FAILURES for each in shown):
        return assessment
    new = [
        each
        for each in find(draft, opinions, how, assessment.risk)
        if not is_ignored(each, draft.syntax)
    ]
    return replace(assessment, findings=tuple(sorted([*shown, *new], key=lambda each: each.span)))


def _contrast(opinion: Opinion) -> Sentence:
    expects = (", and from the docstring the model expects ", quote(opinion.answer), ".")
    return (quote(opinion.call.code), " ", *result(opinion.own), *expects)
