"""instability-spike: on a risky line, the model nearly wrote something with another meaning."""

from collections.abc import Iterator

from falter_anchors.evidence import Version
from falter_anchors.findings.finding import Finding, Quoted, Sentence, may_be_wrong, quote, result
from falter_anchors.findings.near_miss import near_miss
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.trace.anchors import anchor_at, code_anchors
from falter_anchors.trace.doubt import (
    doubt_on,
    rival_share,
    rivals,
)
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.signals import timing

RULE = Rule("instability-spike", "warning", stage="doubt", order=10, voided_by="span")
_BARS = "▁▂▃▄▅▆▇█"


def find(context: RuleContext) -> Iterator[Finding]:
    draft, evidence, line = context.draft, context.evidence, context.line
    if evidence.reading or line is None or (doubt := doubt_on(draft, line.line.row)) is None:
        return
    branch = evidence.branches.get(doubt)
    miss = near_miss(draft, doubt, branch.draft if branch else None)
    if miss is None or doubt.step in evidence.settled:
        return  # further evidence has withdrawn the doubt
    if branch and _has_flaw_on(branch, line.line.row):
        return  # what it nearly wrote does not exist
    anchor = anchor_at(code_anchors(draft), miss.span)
    kind = anchor.kind if anchor else None
    chances = (
        f"Where they part, it gave {draft.tokens[doubt.step].step.chosen.probability:.0%} to "
        f"this version and {doubt.rival.probability:.0%} to the other.",
    )
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=miss.span,
        risk=line.risk,
        title=may_be_wrong(kind),
        reason=miss.sentence,
        anchor=kind,
        evidence=(*_told_apart(branch), chances, _curve(draft, doubt.step, kind)),
    )


def _has_flaw_on(branch: Version, row: int) -> bool:
    return any(branch.draft.syntax.lines.line_of(each.span.start) == row for each in branch.flaws)


def _told_apart(branch: Version | None) -> tuple[Sentence, ...]:
    witness = branch.witness if branch else None
    if witness is None or witness.other is None:
        return ()
    own, other = result(witness.own), result(witness.other)
    return (("On ", quote(witness.call.code), " this version ", *own, "; the other ", *other, "."),)


def _curve(draft: Draft, step: int, kind: str | None) -> Sentence:
    near = draft.tokens[max(step - 6, 0) : step + 6]
    risks = [rival_share(token, rivals(draft, token)) for token in near]
    bars = "".join(_BARS[round(risk / max(risks) * (len(_BARS) - 1))] for risk in risks)
    where = f", at a {kind} anchor".replace("a exc", "an exc") if kind else ""
    return (Quoted(bars), f" {timing((step + 1) / len(draft.tokens))} spike{where}")
