"""What the findings about flaws have in common."""

from collections.abc import Iterator

from falter_anchors.facts import Flaw, FlawKind
from falter_anchors.findings.finding import Finding, Fix, Sentence, quote
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.positions import Edit, encode

RISK = 0.95  # the line may never run


def flaws_of(context: RuleContext, *kinds: FlawKind) -> Iterator[Flaw]:
    """Of those that read the same, only the first."""
    seen = set()
    for flaw in context.evidence.flaws:
        words = flaw.span.of(context.draft.source), flaw.owner, flaw.kind
        if flaw.kind in kinds and words not in seen:
            seen.add(words)
            yield flaw


def finding_of(rule: Rule, flaw: Flaw, title: str, reason: Sentence) -> Finding:
    fixes: tuple[Fix, ...] = ()
    if flaw.replacement:
        new = quote(flaw.replacement)
        reason += (" Did you mean ", new, "?")
        fixes = (Fix(("Change to ", new), Edit(flaw.span, encode(flaw.replacement))),)
    return Finding(rule.code, rule.severity, flaw.span, RISK, title, reason, fixes=fixes)
