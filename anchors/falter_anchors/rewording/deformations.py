"""How a perturbed trace differs from its clean twin, anchor by anchor (arXiv 2604.12214)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from falter_anchors.rewording.alignment import (
    KeyedAnchor,
    is_same_code,
    keyed_anchors,
    keyed_reasoning,
)
from falter_anchors.trace import Trace
from falter_anchors.trace.anchors import ALIGNED_WITHIN
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.signals import find_spikes, measure

Kind = Literal["lengthening", "branching", "simplification", "stable"]
KINDS: tuple[Kind, ...] = ("lengthening", "branching", "simplification", "stable")
How = Literal["changed", "moved", "appeared", "vanished"]

LONGER, SHORTER = 1.3, 0.7
_MORE_SPIKES = 2
_RECONSIDERING = re.compile(
    rb"\b(instead|alternatively|actually|wait|another (way|approach)|on second thought)\b", re.I
)
_PLAN_KINDS = ("loop", "branch", "recursion", "exception", "call")


@dataclass(frozen=True)
class Shift:
    how: How
    clean: KeyedAnchor | None  # none if it appeared
    perturbed: KeyedAnchor | None  # none if it vanished
    # In the trace that lacks it: what took its place, or what it appeared before.
    near: KeyedAnchor | None = None

    @property
    def kind(self) -> str:
        keyed = self.clean or self.perturbed
        assert keyed
        return keyed.anchor.kind

    @property
    def place(self) -> KeyedAnchor | None:
        """In the clean trace."""
        return self.clean or self.near


@dataclass(frozen=True)
class Deformation:
    kind: Kind
    ratio: float  # perturbed over clean: anchors in code, and tokens in reasoning
    shifts: tuple[Shift, ...]  # in the order of the clean trace
    harmless: tuple[Shift, ...] = ()  # those that a run showed to play no part in a result

    @property
    def main(self) -> Shift | None:
        """The shift that explains the rest: a lost loop, or else the first one."""
        placed = [each for each in self.shifts if each.place]
        placed = [each for each in placed if each not in self.harmless] or placed
        lost = [e for e in placed if e.how == "vanished" and e.kind in ("loop", "recursion")]
        own = [each for each in placed if each.clean and each.kind != "call"]
        return next(iter(lost or own or placed), None)


def deform_code(clean: Draft, perturbed: Draft) -> Deformation:
    """Compares two drafts. Code branches when a step of its plan goes and another comes."""
    before, after = keyed_anchors(clean), keyed_anchors(perturbed)
    shifts = _align(before, after)
    if not shifts and not is_same_code(clean, perturbed):
        shifts = _align(keyed_anchors(clean, True), keyed_anchors(perturbed, True))
    steps = {each.how for each in shifts if each.kind in _PLAN_KINDS}
    ratio = max(len(after), 1) / max(len(before), 1)
    return Deformation(_kind(steps >= {"appeared", "vanished"}, ratio), ratio, shifts)


def deform_reasoning(clean: tuple[Trace, Draft], perturbed: tuple[Trace, Draft]) -> Deformation:
    """Compares two reasonings, each given with the code that followed it."""
    (before, _), (after, _) = clean, perturbed
    spikes = [len(find_spikes(measure(each.steps))) for each in (before, after)]
    markers = [len(_RECONSIDERING.findall(each.text)) for each in (before, after)]
    forks = spikes[1] - spikes[0] >= _MORE_SPIKES or markers[1] > markers[0]
    ratio = max(len(after.steps), 1) / max(len(before.steps), 1)
    old, new = keyed_reasoning(*clean), keyed_reasoning(*perturbed)
    shifts = _align(old, new)
    if abs(ratio - 1) > ALIGNED_WITHIN:
        shifts += (Shift("moved", old[-1], new[-1]),)
    return Deformation(_kind(forks, ratio), ratio, shifts)


def _kind(forks: bool, ratio: float) -> Kind:
    if forks:
        return "branching"
    return "lengthening" if ratio >= LONGER else "simplification" if ratio <= SHORTER else "stable"


def counterpart(keyed: KeyedAnchor, clean: Draft, other: Draft) -> KeyedAnchor | None:
    """The same anchor in other code, if that has it."""
    ours, theirs = keyed_anchors(clean), keyed_anchors(other)
    for first, start, size in _matcher(ours, theirs).get_matching_blocks():
        for offset in range(size):
            if ours[first + offset].anchor == keyed.anchor:
                return theirs[start + offset]
    return None


def _matcher(
    before: Sequence[KeyedAnchor], after: Sequence[KeyedAnchor]
) -> SequenceMatcher[object]:
    old, new = ([(each.role, each.shape) for each in anchors] for anchors in (before, after))
    return SequenceMatcher[object](None, old, new, autojunk=False)


def _align(before: Sequence[KeyedAnchor], after: Sequence[KeyedAnchor]) -> tuple[Shift, ...]:
    """The anchors beside the longest shared sequence, as moved, changed, gone or come."""
    gaps = [each[1:] for each in _matcher(before, after).get_opcodes() if each[0] != "equal"]
    free = [n for _, _, start, end in gaps for n in range(start, end)]
    pairs: dict[int, tuple[How, int]] = {}
    for how in ("moved", "changed"):
        for first, last, start, end in gaps:
            for old in (n for n in range(first, last) if n not in pairs):
                alike = [n for n in free if after[n].role == before[old].role]
                if how == "moved":
                    alike = [n for n in alike if after[n].shape[1:] == before[old].shape[1:]]
                else:
                    alike = [n for n in alike if start <= n < end]
                if alike:
                    pairs[old] = (how, alike[0])
                    free.remove(alike[0])
    shifts = []
    for first, last, start, end in gaps:
        for old in range(first, last):
            if old in pairs:
                shifts.append(Shift(pairs[old][0], before[old], after[pairs[old][1]]))
            else:
                shifts.append(
                    Shift("vanished", before[old], None, after[start] if end > start else None)
                )
        near = before[min(first, len(before) - 1)] if before else None
        shifts += [Shift("appeared", None, after[n], near) for n in range(start, end) if n in free]
    return tuple(shifts)
