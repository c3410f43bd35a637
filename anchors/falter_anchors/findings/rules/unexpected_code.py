"""unexpected-code: on a risky line that it only read, the model expected something else."""

from collections.abc import Iterator

from falter_anchors.findings.cause import clause_of
from falter_anchors.findings.finding import Finding, Fix, Sentence, may_be_wrong, quote
from falter_anchors.findings.leads import WORTH_SAYING, best_swap, lead_on
from falter_anchors.findings.near_miss import show_swap
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.positions import readable
from falter_anchors.trace.anchors import anchor_at, code_anchors

# A Warning needs a precision of 80% on real code, and no threshold comes near that.
RULE = Rule(
    "unexpected-code",
    "information",
    stage="doubt",
    order=20,
    voided_by="span",
    advice="Compare the two, and keep yours if you meant it.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    draft, reading, line = context.draft, context.evidence.reading, context.line
    if reading is None or line is None:
        return
    question, surprise = context.evidence.question, lead_on(draft, reading, line.line.row)
    if surprise is None or (question and question.swap and question.swap.row == surprise.row):
        return
    own = [each for each in reading.swaps if each.surprise == surprise]
    fixes: tuple[Fix, ...] = ()
    notes: list[Sentence] = []
    opening = ""
    if swap := best_swap(draft, reading, surprise):
        shown = show_swap(draft, swap)
        span, words = shown.span, shown.contrast
        fixes = () if swap.crashes else (shown.fix,)
        notes += [("Its version crashes on a call that this one answers.",)] * swap.crashes
    elif partial := next((each for each in own if each.is_partial), None):
        span = clause_of(draft, line)
        start = min(line.line.span.start, partial.edit.span.start)
        other = draft.source[start : partial.edit.span.start] + partial.edit.text
        words, opening = (quote(other), " at this point"), readable(other).strip()
    else:
        return  # a doubt that cannot name another version is of no use to a reviewer
    anchor = anchor_at(code_anchors(draft), span)
    kind = anchor.kind if anchor else None
    if any((each.gain or 0) >= WORTH_SAYING for each in own):
        notes.append(("The code that follows fits its version better.",))
    if surprise.again > 0:
        notes.append(("Asked to correct the whole function, it changes this place.",))
    if surprise.departure:
        chosen = draft.tokens[surprise.step].step.chosen
        theirs, ours = _chance(surprise.rival.probability), _chance(chosen.probability)
        notes.append((f"It gave {theirs} to its version and {ours} to this one.",))
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=span,
        risk=(context.risk.of_row(line.line.row) or line).risk,
        title=may_be_wrong(kind),
        reason=("The model expected ", *words, "."),
        anchor=kind,
        evidence=tuple(notes),
        fixes=fixes,
        opening=opening,
    )


def _chance(probability: float) -> str:
    return "under 1%" if probability < 0.01 else f"{min(probability, 0.99):.0%}"
