"""Sets aside the differences between two versions that play no part in their different results."""

from dataclasses import replace

from falter.evidence.runner import VersionRunner
from falter.verbs.stress.variants import Variant
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.positions import Edit, encode
from falter_anchors.rewording.alignment import KeyedAnchor, keyed_anchors
from falter_anchors.rewording.deformations import Shift
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap

_MOST_TRIED = 12  # shifts, each of which costs a run


def with_blame(runner: VersionRunner, variant: Variant) -> Variant:
    """A shift is harmless if the call gives the same without it."""
    witness, clean, other = variant.witness, variant.clean.draft, variant.restored
    if witness is None or (theirs := witness.other) is None:
        return variant
    shifts = variant.deformation.shifts
    if sum(bool(each.clean) for each in shifts) == len(keyed_anchors(clean)) and any(
        each.how == "vanished" and each.kind == "loop" for each in shifts
    ):
        return variant  # another approach altogether, of which the lost loop says most

    def is_harmless(shift: Shift) -> bool:
        if shift.how == "vanished" and shift.clean:
            return _keeps(runner, witness.call, witness.own, clean, _removal(clean, shift.clean))
        if not (shift.perturbed and (span := shift.perturbed.anchor.span)):
            return False
        if shift.how == "changed" and shift.clean:
            return _keeps(runner, witness.call, theirs, other, Edit(span, encode(shift.clean.text)))
        return _keeps(runner, witness.call, theirs, other, _removal(other, shift.perturbed))

    harmless = filter(is_harmless, shifts[:_MOST_TRIED])
    return replace(variant, harmless=tuple(harmless))


def _removal(draft: Draft, keyed: KeyedAnchor) -> Edit | None:
    """Takes out the anchor's statement, with its block if it has one."""
    span = keyed.anchor.span
    statement = draft.parts.nearest(draft.syntax.node_at(span.start), "statement") if span else None
    return Edit(span_of(statement), b"pass") if statement else None


def _keeps(
    runner: VersionRunner, call: Call, outcome: Outcome, draft: Draft, edit: Edit | None
) -> bool:
    if edit is None or not draft.span.covers(edit.span):
        return False
    seen = runner.outcome(Swap(edit, 0, None).applied(draft), call)
    return seen is not None and seen.key == outcome.key
