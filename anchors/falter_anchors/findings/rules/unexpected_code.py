"""unexpected-code: on a risky line that it only read, the model expected something else."""

from collections.abc import Sequence

from falter_anchors.findings.finding import Finding, Fix, Sentence, may_be_wrong
from falter_anchors.findings.near_miss import near_miss
from falter_anchors.findings.replacement import replacement_of
from falter_anchors.findings.rules.risky_line import clause_of
from falter_anchors.risk.estimate import LineRisk
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.injections import WORD
from falter_anchors.trace.anchors import anchor_at, code_anchors
from falter_anchors.trace.doubt import Doubt
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap

_WORTH_SAYING = 0.7  # nats: twice as likely


def find(draft: Draft, swaps: Sequence[Swap], line: LineRisk) -> Finding | None:
    surprises = [each for each in open_surprises(draft, swaps) if each.row == line.line.row]
    if not surprises:
        return None
    gains = {each.surprise: each.gain or 0 for each in swaps if not each.is_finished}
    surprise = max(surprises, key=lambda each: each.strength + gains.get(each, -1))
    own = [each for each in swaps if each.surprise == surprise]
    offered = [each for each in own if _is_worth_offering(draft, each)]
    fixes: tuple[Fix, ...] = ()
    reason: Sentence
    if offered:
        shown = replacement_of(draft, offered[0])
        span, reason, fixes = (
            shown.span,
            ("The model expected ", *shown.contrast, "."),
            (shown.fix,),
        )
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
    return Finding(
        code="unexpected-code",
        severity="warning",
        span=span,
        risk=line.risk,
        title=may_be_wrong(kind),
        reason=reason,
        anchor=kind,
        evidence=(chances, *_following(gains.get(surprise, 0))),
        fixes=fixes,
    )


def _is_worth_offering(draft: Draft, swap: Swap) -> bool:
    """Not if the following code speaks against it, or if it may be only the start of a name."""
    other = swap.applied(draft)
    if len(other.names.undefined(other.span)) > len(draft.names.undefined(draft.span)):
        return False
    if swap.is_finished:
        return True
    node = other.syntax.node_at(max(swap.span.start + len(swap.text) - 1, 0))
    word = other.syntax.text(node)
    is_known = word in {*WORD.findall(draft.source), *draft.task.language.builtins}
    is_fragment = swap.text and other.parts.has(node, "name") and not is_known
    return not is_fragment and (swap.gain or 0) > -_WORTH_SAYING


def _chance(probability: float) -> str:
    return "under 1%" if probability < 0.01 else f"{min(probability, 0.99):.0%}"


def _following(gain: float) -> tuple[Sentence, ...]:
    return (("The code that follows fits its version better.",),) * (gain >= _WORTH_SAYING)
