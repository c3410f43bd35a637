"""wrong-argument: a call's arguments do not fit the parameters of what it calls."""

from collections.abc import Iterator

from falter_anchors.findings.finding import Finding, Sentence, quote
from falter_anchors.findings.flawed import finding_of, flaws_of
from falter_anchors.findings.rule import Rule, RuleContext

RULE = Rule(
    "wrong-argument",
    "warning",
    stage="fact",
    order=32,
    voided_by="function",
    advice="Compare the call with the signature.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    for flaw in flaws_of(context, "argument"):
        words: Sentence
        if flaw.is_left_out:
            words = (" needs an argument for ", quote(flaw.name), ".")
        elif flaw.name:
            words = (" takes no keyword ", quote(flaw.name), ".")
        else:
            words = (" has no parameter left for ", quote(flaw.span.of(context.draft.source)), ".")
        yield finding_of(RULE, flaw, "This call cannot work", (quote(flaw.owner), *words))
