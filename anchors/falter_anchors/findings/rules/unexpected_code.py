"""unexpected-code: on a risky line that it only read, the model expected something else."""

from collections.abc import Iterator

from falter_anchors.findings.cause import clause_of
from falter_anchors.findings.finding import Finding, Fix, Sentence, may_be_wrong
from falter_anchors.findings.near_miss import near_miss, show_swap
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.tree import WORD
from falter_anchors.trace.anchors import anchor_at, code_anchors
from falter_anchors.trace.doubt import Doubt
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap

RULE = Rule("unexpected-code", "warning", stage="doubt", order=20, voided_by="span")
_WORTH_SAYING = 0.7  # nats: twice as likely


def find(context: RuleContext) -> Iterator[Finding]:
    if context.evidence.reading is None or context.line is None:
        return
    draft, swaps, line = context.draft, context.evidence.reading.swaps, context.line
    surprises = [each for each in open_surprises(draft, swaps) if each.row == line.line.row]
    if not surprises:
        return
    gains = {each.surprise: each.gain or 0 for each in swaps if not each.is_finished}
    surprise = max(surprises, key=lambda each: each.strength + gains.get(each, -1))
    own = [each for each in swaps if each.surprise == surprise]
    offered = [each for each in own if _is_worth_offering(draft, each)]
    fixes: tuple[Fix, ...] = ()
    reason: Sentence
    if offered:
        shown = show_swap(draft, offered[0])
        span, fixes = shown.span, (shown.fix,)
        reason = ("The model expected ", *shown.contrast, ".")
    elif miss := near_miss(draft, Doubt(surprise.step, surprise.rival, 1.0), None):
        span, reason = miss.span, ("The model expected ", miss.other, ", not ", miss.written, ".")
    else:
        span, reason = clause_of(draft, line), ("The model expected another line here.",)
    anchor = anchor_at(code_anchors(draft), span)
    kind = anchor.kind if anchor else None
    chosen = draft.tokens[surprise.step].step.chosen
    chances = (
        f"Where they part, it gave {_chance(surprise.rival.probability)} to its own version and "
        f"{_chance(chosen.probability)} to this one.",
    )
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=span,
        risk=line.risk,
        title=may_be_wrong(kind),
        reason=reason,
        anchor=kind,
        evidence=(chances, *_following(gains.get(surprise, 0))),
        fixes=fixes,
    )


def _is_worth_offering(draft: Draft, swap: Swap) -> bool:
    """Whether it can be a fix: the code after it agrees, and it is no mere start of a name."""
    other = swap.applied(draft)
    if swap.adds_flaw or len(other.names.undefined(other.span)) > len(draft.undefined):
        return False
    if swap.is_finished:
        return True
    node = other.syntax.node_at(max(swap.edit.new_span.end - 1, 0))
    word = other.syntax.text(node)
    is_known = word in {*WORD.findall(draft.source), *draft.task.language.builtins}
    is_fragment = swap.edit.text and other.parts.has(node, "name") and not is_known
    return not is_fragment and (swap.gain or 0) > -_WORTH_SAYING


def _chance(probability: float) -> str:
    return "under 1%" if probability < 0.01 else f"{min(probability, 0.99):.0%}"


def _following(gain: float) -> tuple[Sentence, ...]:
    return (("The code that follows fits its version better.",),) * (gain >= _WORTH_SAYING)
