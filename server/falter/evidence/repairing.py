"""Looks for a change of one line with which read code passes what it fails."""

from dataclasses import replace

from falter.evidence.failures import find_edit, passes_all
from falter.evidence.runner import VersionRunner
from falter_anchors.evidence import Evidence
from falter_anchors.positions import Edit, Span, is_inside_character, shared_start
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.mutations import mutations_of
from falter_anchors.trace.surprises import find_surprises
from falter_anchors.trace.swaps import Swap

_MOST_EDITS = 120


def with_repairs(runner: VersionRunner, evidence: Evidence) -> Evidence:
    """Tries the model's own versions, and then small edits of the lines that surprised it most."""
    draft, reading = runner.original, evidence.reading
    if not (reading and evidence.trial and evidence.trial.own.failed):
        return evidence

    def tested(swap: Swap) -> Swap:
        repairs = not swap.is_partial and passes_all(runner, swap.applied(draft))
        return replace(swap, repairs=True, is_idle=False) if repairs else swap

    swaps = [tested(each) for each in reading.swaps]
    if not any(each.repairs for each in swaps):
        swaps += _repairing_edit(runner, draft, reading.again)
    return replace(evidence, reading=replace(reading, swaps=tuple(swaps)))


def _repairing_edit(runner: VersionRunner, draft: Draft, again: Draft | None) -> list[Swap]:
    weights = {each.row: each.weight for each in reversed(find_surprises(draft, again))}
    edits = sorted(mutations_of(draft), key=lambda each: -weights.get(each.row, 0))
    edit = find_edit(runner, draft, edits, _MOST_EDITS)
    if edit is None:
        return []
    start = shared_start(draft.text, edit.text)
    while is_inside_character(draft.text, start):
        start -= 1
    end = shared_start(draft.text[start:][::-1], edit.text[start:][::-1])
    while is_inside_character(draft.text, len(draft.text) - end):
        end -= 1
    span = Span(draft.span.start + start, draft.span.end - end)
    return [Swap(Edit(span, edit.text[start : len(edit.text) - end]), edit.row, None, repairs=True)]
