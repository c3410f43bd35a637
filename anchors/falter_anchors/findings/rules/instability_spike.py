"""instability-spike: on a risky line, the model nearly wrote something with another meaning."""

from collections.abc import Iterator

from falter_anchors.evidence import Version
from falter_anchors.findings.finding import Finding, Sentence, may_be_wrong, quote_call, result
from falter_anchors.findings.near_miss import NearMiss, in_place, near_miss, taking
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.positions import readable
from falter_anchors.trace.anchors import anchor_at, code_anchors
from falter_anchors.trace.doubt import doubt_on
from falter_anchors.trace.draft import Draft

RULE = Rule(
    "instability-spike",
    "warning",
    stage="doubt",
    order=10,
    voided_by="span",
    advice="Try this line on an edge case, or regenerate from here.",
)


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
    chosen = draft.tokens[doubt.step].step.chosen.probability
    chances = (f"It gave {chosen:.0%} to this and {doubt.rival.probability:.0%} to the other.",)
    version = _to_take(context, miss, branch) if branch else None
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=miss.span,
        risk=line.risk,
        title=may_be_wrong(kind),
        reason=miss.sentence,
        anchor=kind,
        evidence=(*_told_apart(branch), chances),
        fixes=(taking(draft, miss, version),) if version else (),
        opening=_line_with(draft, miss) if miss.other and not version else "",
    )


def _to_take(context: RuleContext, miss: NearMiss, branch: Version) -> Draft | None:
    """Where the code was run, only a version that was run too."""
    if miss.other is None or branch.flaws:
        return None
    if context.evidence.trial:
        return branch.draft if branch.behaviour else None
    return in_place(context.draft, miss)


def _line_with(draft: Draft, miss: NearMiss) -> str:
    line, source = draft.visible(draft.syntax.lines.around(miss.span.start)), draft.source
    before, after = source[line.start : miss.span.start], source[miss.span.end : line.end]
    return readable(before + (miss.other or b"") + after)


def _has_flaw_on(branch: Version, row: int) -> bool:
    return any(branch.draft.syntax.lines.line_of(each.span.start) == row for each in branch.flaws)


def _told_apart(branch: Version | None) -> tuple[Sentence, ...]:
    witness = branch.witness if branch else None
    if witness is None or witness.other is None:
        return ()
    own, other = result(witness.own), result(witness.other)
    return (("On ", quote_call(witness.call), " this version ", *own, "; the other ", *other, "."),)
