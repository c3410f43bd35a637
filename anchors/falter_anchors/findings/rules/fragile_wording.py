"""fragile-wording: the docstring was only reworded, and the code behaves differently."""

from falter_anchors.evidence import Witness
from falter_anchors.findings.finding import Finding, Sentence, quote, result
from falter_anchors.findings.rewording_effect import RewordingEffect


def find(hinge: RewordingEffect, witness: Witness, is_settled: bool, risk: float) -> Finding:
    """`is_settled`: the docstring's examples already side with the code as it stands."""
    assert witness.other
    own, other = witness.own, witness.other
    instead: Sentence = (", where it ", *result(own), " otherwise")
    if own.kind == other.kind == "value":
        instead = (", not ", quote(own.text))
    call = quote("; ".join([*witness.call.setup, witness.call.code]))
    notes = [("That version fails an example, and the other passes them all.",)] * is_settled
    return Finding(
        code="fragile-wording",
        severity="information" if is_settled else "warning",
        span=hinge.span,
        risk=risk,
        title="The behaviour hinges on the wording",
        reason=(*hinge.effect, ", and ", call, " ", *result(other), *instead, "."),
        anchor=hinge.anchor,
        evidence=tuple(notes),
        related=hinge.related,
    )
