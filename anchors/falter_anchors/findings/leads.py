"""The lines of read code that are worth a look, and what the model would have had there."""

from collections.abc import Iterator

from falter_anchors.evidence import ReadingEvidence
from falter_anchors.risk.estimate import LineRisk, Risk
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.tree import WORD
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.surprises import Surprise
from falter_anchors.trace.swaps import Swap

FIRST_BLAME = 0.3  # below this, no line stands out
WORTH_SAYING = 0.7  # nats: twice as likely


def lead_lines(risk: Risk) -> Iterator[LineRisk]:
    """The oddest line, then the one that would be warned of without it, and so on.

    Someone else's function that is odd all over is only unusual. And tests that pass say nothing
    of one line, so the risk is that from reading alone.
    """
    risk = risk.as_read or risk
    while risk.warns and risk.lines:
        line = max(risk.lines, key=lambda each: each.blame)
        if line.blame < FIRST_BLAME:
            return
        yield line
        if risk.without is None:
            return
        risk = risk.without(line.line)


def lead_on(draft: Draft, reading: ReadingEvidence, row: int) -> Surprise | None:
    """The line's weightiest surprise. It counts for more if the code after it fits its swap."""
    gains = {each.surprise: each.gain or 0 for each in reading.swaps if not each.is_finished}
    own = (each for each in open_surprises(draft, reading) if each.row == row)
    return max(own, key=lambda each: each.weight + gains.get(each, -1), default=None)


def best_swap(draft: Draft, reading: ReadingEvidence, surprise: Surprise) -> Swap | None:
    """The model's version of the line, if it has one that parses and resolves."""
    own = (each for each in reading.swaps if each.surprise == surprise and _is_whole(draft, each))
    return max(own, key=lambda each: each.is_finished, default=None)


def _is_whole(draft: Draft, swap: Swap) -> bool:
    """Whether the code after it agrees, and it is no mere start of a name."""
    if swap.is_partial or swap.adds_flaw:
        return False
    other = swap.applied(draft)
    if len(other.names.undefined(other.span)) > len(draft.undefined):
        return False
    if swap.is_finished:
        return True
    node = other.syntax.node_at(max(swap.edit.new_span.end - 1, 0))
    word = other.syntax.text(node)
    is_known = word in {*WORD.findall(draft.source), *draft.task.language.builtins}
    is_fragment = swap.edit.text and other.parts.has(node, "name") and not is_known
    return not is_fragment and (swap.gain or 0) > -WORTH_SAYING
