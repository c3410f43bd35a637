"""fragile-wording: the docstring was only reworded, and the code behaves differently."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, Sentence, quote, result
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule(
    "fragile-wording",
    "warning",
    stage="rewording",
    order=10,
    voided_by="function",
    advice="Decide which result is right, and say so in the docstring.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    effect = context.effect
    if not (effect and (witness := effect.witness) and witness.other):
        return
    own, other = witness.own, witness.other
    instead: Sentence = (", where it ", *result(own), " otherwise")
    if own.kind == other.kind == "value":
        instead = (", not ", quote(own.text))
    call = quote("; ".join([*witness.call.setup, witness.call.code]))
    notes = [("That version fails an example, and the other passes them all.",)] * effect.is_settled
    notes += [("Most rewordings leave the behaviour alone.",)] * effect.is_rare
    yield Finding(
        code=RULE.code,
        severity="information" if effect.is_settled or effect.is_rare else "warning",
        span=effect.span,
        risk=context.risk.function,
        title="The behaviour hinges on the wording",
        reason=(*effect.opening, ", and ", call, " ", *result(other), *instead, "."),
        anchor=effect.anchor,
        evidence=tuple(notes),
        related=effect.related,
    )
