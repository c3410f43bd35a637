"""second-opinion: asked what a call should return, the model gave another value than the code."""

from collections.abc import Iterator

from falter_anchors.evidence import Opinion
from falter_anchors.findings.finding import Finding, Sentence, quote, result
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.positions import Span

RULE = Rule(
    "second-opinion",
    "information",
    stage="note",
    order=10,
    voided_by="function",
    advice="Decide which value is right, and add it to the docstring as an example.",
    gives_way_to=("failed-example", "failed-test", "crash"),
)


def find(context: RuleContext) -> Iterator[Finding]:
    draft, opinions = context.draft, context.evidence.opinions
    differing = [each for each in opinions if each.agrees is False]
    if not differing or draft.function is None:
        return
    first, lines = differing[0], draft.syntax.lines
    span, anchor = draft.function.name_span, "signature"
    if first.own.line is not None and first.own.line < len(lines):
        line, end = lines.span(first.own.line), draft.function.code_end
        if draft.function.head.end <= line.start < end:
            span, anchor = draft.visible(Span(line.start, min(line.end, end))), "return"
    compared = sum(each.agrees is not None for each in opinions)
    note = (
        f"The model answered {first.how}, without seeing the body. It differs on "
        f"{len(differing)} of {compared} {'call' if compared == 1 else 'calls'}. "
        "Either side may be wrong."
    )
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=span,
        risk=context.risk.function,
        title="A second opinion differs",
        reason=_contrast(first),
        anchor=anchor,
        evidence=(*map(_contrast, differing[1:]), (note,)),
    )


def _contrast(opinion: Opinion) -> Sentence:
    expects = (", and from the docstring the model expects ", quote(opinion.answer), ".")
    return (quote(opinion.call.code), " ", *result(opinion.own), *expects)
