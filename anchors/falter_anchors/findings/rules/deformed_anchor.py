"""deformed-anchor: the docstring was only reworded, and the code changed. It was not run."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule(
    "deformed-anchor",
    "information",
    stage="rewording",
    order=20,
    voided_by="function",
    advice="Have the code run, to learn whether the two versions behave alike.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    effect = context.effect
    if effect is None or effect.witness:
        return
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=effect.span,
        risk=context.risk.function,
        title="The code hinges on the wording",
        reason=(*effect.opening, "."),
        anchor=effect.anchor,
        evidence=(("The two versions were not compared by running them, and may behave alike.",),),
        related=effect.related,
    )
