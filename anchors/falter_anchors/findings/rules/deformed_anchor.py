"""deformed-anchor: the docstring was only reworded, and the code changed. It was not run."""

from falter_anchors.findings.finding import Finding
from falter_anchors.findings.rewording_effect import RewordingEffect


def find(hinge: RewordingEffect, risk: float) -> Finding:
    return Finding(
        code="deformed-anchor",
        severity="information",
        span=hinge.span,
        risk=risk,
        title="The code hinges on the wording",
        reason=(*hinge.effect, "."),
        anchor=hinge.anchor,
        evidence=(("The two versions were not compared by running them, and may behave alike.",),),
        related=hinge.related,
    )
