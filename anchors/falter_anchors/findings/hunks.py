"""The lines that differ between two revisions of a function, and the one behind a difference."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from falter_anchors.behaviour import Outcome
from falter_anchors.evidence import Witness
from falter_anchors.findings.finding import Sentence, quote
from falter_anchors.findings.near_miss import show_swap
from falter_anchors.positions import Edit, Span
from falter_anchors.trace.code_lines import CodeLine, code_lines
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap


class Hunk(NamedTuple):
    now: Sequence[CodeLine]
    before: Sequence[CodeLine]
    beside: CodeLine  # of the present lines, the one that follows where some are gone


def hunks(now: Draft, before: Draft) -> list[Hunk]:
    own, old = code_lines(now), code_lines(before)
    new, gone = (
        [(each.depth, each.span.of(draft.source)) for each in code_lines(draft)]
        for draft in (now, before)
    )
    return [
        Hunk(own[start:end], old[first:last], own[min(start, len(own) - 1)])
        for kind, start, end, first, last in SequenceMatcher(None, new, gone, False).get_opcodes()
        if kind != "equal" and own
    ]


def hunk_behind(now: Draft, before: Draft, witness: Witness) -> tuple[Span, Sentence]:
    """The first change that the call ran through, and words for it that can follow a clause."""
    assert now.function and witness.other
    for hunk in hunks(now, before):
        new, old = _ran(hunk.now, witness.own), _ran(hunk.before, witness.other)
        if new or old:
            # Lines that only moved to another depth say least.
            new.sort(key=lambda e: any(e.shape == each.shape for each in hunk.before))
            old.sort(key=lambda e: any(e.shape == each.shape for each in hunk.now))
            return _described(now, before, hunk, new[:1], old[:1])
    return now.function.name_span, ()


def _ran(lines: Sequence[CodeLine], outcome: Outcome) -> list[CodeLine]:
    """Those that ran. A line that only goes on with a statement may be seen at its first."""
    rows = {row + offset for row in outcome.visited for offset in (0, 1)}
    exact = [each for each in lines if each.row in outcome.visited]
    return exact or [each for each in lines if each.row in rows and each.anchor is None]


def _described(
    now: Draft, before: Draft, hunk: Hunk, new: list[CodeLine], old: list[CodeLine]
) -> tuple[Span, Sentence]:
    span = (new or [hunk.beside])[0].span
    if not old:
        return span, ("; ", quote(span.of(now.source)), " is new")
    was = old[0].span.of(before.source)
    if not new or (len(hunk.before) > len(hunk.now) and old[0].anchor != new[0].anchor):
        return span, ("; ", quote(was), " is gone")
    if was == span.of(now.source):
        return span, ("; ", quote(was), " has moved to another block")
    shown = show_swap(now, Swap(Edit(span, was), new[0].row, None))
    return shown.span, ("; before, it had ", *shown.version)
