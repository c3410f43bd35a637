"""Other versions of code that the model has only read: changes of one line, and their runs."""

from dataclasses import replace

from falter.evidence.failures import find_edit, passes_all
from falter.evidence.reader import finish_lines
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter_anchors.evidence import Evidence, ReadingEvidence
from falter_anchors.positions import Span, is_inside_character, shared_start
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.mutations import mutations_of
from falter_anchors.trace.surprises import Surprise, find_surprises
from falter_anchors.trace.swaps import Swap

_FINISHED_LINES = 2
_WORTH_FINISHING = 1.5  # a surprise's strength
_MOST_EDITS = 120


def with_finished_lines(reader: Writer, draft: Draft, evidence: Evidence) -> Evidence:
    """Has the model finish the most surprising lines in its own way."""
    assert evidence.reading
    strongest = [each for each in _by_line(draft).values() if each.strength >= _WORTH_FINISHING]
    swaps = (*evidence.reading.swaps, *finish_lines(reader, draft, strongest[:_FINISHED_LINES]))
    return Evidence(reading=ReadingEvidence(swaps, is_compared=True))


def _by_line(draft: Draft) -> dict[int, Surprise]:
    """The strongest surprise of each line, strongest first."""
    found: dict[int, Surprise] = {}
    for each in find_surprises(draft):
        found.setdefault(each.row, each)
    return found


def with_tested_swaps(runner: VersionRunner, evidence: Evidence) -> Evidence:
    """Runs each swap. If the function fails an example, seeks the edit that mends it."""
    draft, reading = runner.original, evidence.reading
    if evidence.trial is None or reading is None:
        return evidence
    own = evidence.trial.own

    def tested(swap: Swap) -> Swap:
        other = swap.applied(draft)
        if own.failed:
            return replace(swap, repairs=True, is_idle=False) if passes_all(runner, other) else swap
        theirs = runner.behaviour(other)
        is_idle = bool(theirs and (theirs.failed or own.is_like(theirs)))
        return replace(swap, is_idle=swap.is_idle or is_idle)

    swaps = [tested(each) for each in reading.swaps]
    if own.failed and not any(each.repairs for each in swaps):
        swaps += _repairing_edit(runner, draft)
    return replace(evidence, reading=replace(reading, swaps=tuple(swaps)))


def _repairing_edit(runner: VersionRunner, draft: Draft) -> list[Swap]:
    strengths = {row: each.strength for row, each in _by_line(draft).items()}
    edits = sorted(mutations_of(draft), key=lambda each: -strengths.get(each.row, 0))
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
    return [Swap(span, edit.text[start : len(edit.text) - end], edit.row, None, repairs=True)]
