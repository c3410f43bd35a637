"""Gathers evidence on code that the model has only read, tier by tier."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from falter.evidence.reader import Reader
from falter.verbs.repair.editing import find_edit
from falter.verbs.repair.examiner import Examiner, examining
from falter_anchors.evidence import Evidence, Reading
from falter_anchors.positions import Span, is_inside_character, shared_start
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.edits import small_edits
from falter_anchors.trace.surprises import Surprise, find_surprises
from falter_anchors.trace.swaps import Swap

_FINISHED_LINES = 2
_WORTH_FINISHING = 1.5  # a surprise's strength
_MOST_EDITS = 120


def gather(reader: Reader, draft: Draft, path: Path | None) -> Iterator[Evidence]:
    """The evidence after each tier, up to the one that the settings ask for."""
    swaps = () if draft.error else reader.try_swaps(draft)
    yield Evidence(reading=Reading(swaps))
    if reader.settings.evidence == "trace" or draft.error:
        return
    strongest = [each for each in _by_line(draft).values() if each.strength >= _WORTH_FINISHING]
    swaps += tuple(reader.finish_lines(draft, strongest[:_FINISHED_LINES]))
    yield Evidence(reading=(reading := Reading(swaps, is_compared=True)))
    if reader.settings.evidence == "execution":
        reader.monitor.status("writing", f"Running {reader.task.name}")
        with examining(reader, draft, path) as examiner:
            executed = _executed(examiner, reading)
        yield executed


def _by_line(draft: Draft) -> dict[int, Surprise]:
    """The strongest surprise of each line, strongest first."""
    found: dict[int, Surprise] = {}
    for each in find_surprises(draft):
        found.setdefault(each.row, each)
    return found


def _executed(examiner: Examiner, reading: Reading) -> Evidence:
    """Runs the function and each swap. If an example fails, seeks the edit that mends it."""
    draft, evidence = examiner.original, examiner.try_out(Evidence(reading=reading))
    if evidence.trial is None:
        return evidence
    own = evidence.trial.own

    def tested(swap: Swap) -> Swap:
        other = swap.applied(draft)
        if own.failed:
            return (
                replace(swap, repairs=True, is_idle=False) if examiner.passes_all(other) else swap
            )
        theirs = examiner.behaviour(other)
        is_idle = bool(theirs and (theirs.failed or own.is_like(theirs)))
        return replace(swap, is_idle=swap.is_idle or is_idle)

    swaps = [tested(each) for each in reading.swaps]
    if own.failed and not any(each.repairs for each in swaps):
        swaps += _repairing_edit(examiner, draft)
    return replace(evidence, reading=replace(reading, swaps=tuple(swaps)))


def _repairing_edit(examiner: Examiner, draft: Draft) -> list[Swap]:
    strengths = {row: each.strength for row, each in _by_line(draft).items()}
    edits = sorted(small_edits(draft), key=lambda each: -strengths.get(each.row, 0))
    edit = find_edit(examiner, draft, edits, _MOST_EDITS)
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
