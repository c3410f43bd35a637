"""Searches for a call that tells two versions of a function apart, and makes it small."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.shrinking import size, smaller
from falter_anchors.evidence import Separation, Witness, crashes, differ

# One outcome for each call. Where the version cannot be run, none of them is evidence.
Run = Callable[[Sequence[Call]], list[Outcome]]
_ROUNDS, _CALLS_A_ROUND = 3, 120
_TRIES = 3  # for each of those calls, as many are known or forbidden
_SHRINKING_ROUNDS = 6
_FOR_EACH_PATH = 3  # calls that are kept to start from


@dataclass(frozen=True)
class Search:
    """Starts from known calls, and goes on from those that take a new path through the code."""

    first: Run
    second: Run
    near: Callable[[Call, Random], Call | None]
    rows: frozenset[int]  # of the first version, where the two differ
    is_valid: Callable[[Call], bool]  # whether a call is like the known ones
    is_allowed: Callable[[Call], bool]  # by the type hints
    counts: Callable[[Witness], bool] = lambda witness: True
    can_vary: Callable[[Call], bool] = lambda call: True
    seed: int = 0

    def from_calls(self, calls: Sequence[Call]) -> Separation:
        rng, seen, found = Random(self.seed), dict[Call, Witness](), list[Witness]()
        for number in range(_ROUNDS + 1):
            if number:
                calls = self._near([*seen.values()], rng)
            calls = [each for each in dict.fromkeys(calls) if each not in seen]
            if not calls:
                break
            new = [*map(Witness, calls, self.first(calls), self.second(calls))]
            seen |= {each.call: each for each in new}
            found += [e for e in new if is_difference(e, may_stop=not number) and self.counts(e)]
            if any(self.is_valid(each.call) and not each.is_private for each in found):
                break
        pairs = [(e.own, e.other) for e in seen.values() if e.other and e.own.is_evidence]
        both = [each for each in pairs if _are_alike(*each)]
        witness = min(found, key=self._rank, default=None)
        return Separation(
            witness and smallest(witness, self.first, self.second, self._domain_of(witness)),
            len(both) + len(found) if found or any(e.kind == "value" for e, _ in both) else 0,
            len(pairs) - len(both) - len(found),
            frozenset(row for own, _ in both for row in own.visited),
            any(own.kind == "value" and own.visited != other.visited for own, other in both),
        )

    def _rank(self, witness: Witness) -> tuple[object, ...]:
        is_new_crash = witness.own.kind == "raised" and crashes(witness.own)
        is_odd = not self.is_valid(witness.call)
        return witness.is_private, is_odd, not is_new_crash, witness.looks_alike, size(witness.call)

    def _domain_of(self, witness: Witness) -> Callable[[Call], bool]:
        is_odd = not self.is_valid(witness.call)
        return lambda call: self.is_allowed(call) and (is_odd or self.is_valid(call))

    def _near(self, seen: Sequence[Witness], rng: Random) -> list[Call]:
        paths: dict[tuple[frozenset[int], frozenset[int]], list[Call]] = {}
        for each in seen:
            if (each.own.kind == "value" or each.own.is_deliberate) and self.can_vary(each.call):
                path = each.own.visited, (each.other or each.own).visited
                paths.setdefault(path, []).append(each.call)
        # The first calls are the tests' own, and the last have come the farthest.
        starts = [
            (call, (4 if path & self.rows else 1) / min(len(calls), 2 * _FOR_EACH_PATH))
            for (path, _), calls in paths.items()
            for call in dict.fromkeys([*calls[:_FOR_EACH_PATH], *calls[-_FOR_EACH_PATH:]])
        ]
        if not starts:
            return []
        chosen = rng.choices(starts, [weight for _, weight in starts], k=_TRIES * _CALLS_A_ROUND)
        known, found = {each.call for each in seen}, dict[Call, None]()
        for call in filter(None, (self.near(start, rng) for start, _ in chosen)):
            if call not in known and call not in found and self.is_allowed(call):
                found[call] = None
            if len(found) == _CALLS_A_ROUND:
                break
        return [*found]


def is_difference(witness: Witness, may_stop: bool = True) -> bool:
    """Whether a caller could tell the two outcomes apart. Which accident happens is no matter."""
    own, other = witness.own, witness.other
    if other is None or not _are_comparable(own, other):
        return False
    if _is_cut_short(own) or _is_cut_short(other):  # a large call ends so for being large
        return may_stop and other.kind == "value"
    return differ(own, other) or (other.is_deliberate and own.key != other.key)


def _are_comparable(own: Outcome, other: Outcome) -> bool:
    is_laid_out_alike = own.layout == other.layout or not (own.layout and other.layout)
    is_seen = own.public != other.public
    return own.is_evidence and other.is_evidence and (is_laid_out_alike or is_seen)


def _are_alike(own: Outcome, other: Outcome) -> bool:
    return own.is_evidence and own.kind != "stopped" and own.key == other.key


def _is_cut_short(outcome: Outcome) -> bool:
    return outcome.kind == "stopped" or outcome.error == "RecursionError"


def smallest(
    witness: Witness, first: Run, second: Run | None, is_valid: Callable[[Call], bool]
) -> Witness:
    """Shrinks the witness's call, as far as it still shows the same."""
    for _ in range(_SHRINKING_ROUNDS):
        calls = list(filter(is_valid, smaller(witness.call)))
        # A call that has to be stopped is slow to try again.
        if not calls or "stopped" in (witness.own.kind, (witness.other or witness.own).kind):
            break
        theirs = second(calls) if second else [None] * len(calls)
        tried = map(Witness, calls, first(calls), theirs)
        if not (found := [each for each in tried if _shows_the_same(each, witness)]):
            break
        witness = min(found, key=lambda each: size(each.call))
    return witness


def _shows_the_same(new: Witness, old: Witness) -> bool:
    if (new.own.kind, new.own.error) != (old.own.kind, old.own.error):
        return False
    if new.other is None or old.other is None:
        return new.own.line == old.own.line
    now, before = ((e.other.kind, e.other.error, e.is_private) for e in (new, old) if e.other)
    return now == before and is_difference(new)
