"""deformed-anchor: the docstring was only reworded, and the code changed. It was not run."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding
from falter_anchors.findings.rule import Case, Rule

RULE = Rule("deformed-anchor", "information", stage="rewording", order=20, voided_by="function")


def find(case: Case) -> Iterator[Finding]:
    effect = case.effect
    if effect is None or effect.witness:
        return
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=effect.span,
        risk=case.risk.function,
        title="The code hinges on the wording",
        reason=(*effect.opening, "."),
        anchor=effect.anchor,
        evidence=(("The two versions were not compared by running them, and may behave alike.",),),
        related=effect.related,
    )
