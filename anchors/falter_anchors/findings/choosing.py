"""Which of a function's findings are shown: first suppress, then compare, then cap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

MOST_FINDINGS = 3
_Finding = TypeVar("_Finding")


@dataclass(frozen=True)
class Candidate(Generic[_Finding]):
    finding: _Finding
    behind: tuple[int, ...] = ()  # the earlier candidates that it gives way to, if they are shown


def without(
    candidates: Sequence[Candidate[_Finding]], is_suppressed: Callable[[_Finding], bool]
) -> list[Candidate[_Finding]]:
    kept = (n for n, each in enumerate(candidates) if not is_suppressed(each.finding))
    places = {old: new for new, old in enumerate(kept)}
    return [
        Candidate(each.finding, tuple(places[n] for n in each.behind if n in places))
        for each in map(candidates.__getitem__, places)
    ]


def choose(
    candidates: Sequence[Candidate[_Finding]],
    is_suppressed: Callable[[_Finding], bool] = lambda finding: False,
) -> list[_Finding]:
    """The findings to show, the gravest first. A suppressed finding hides no other."""
    shown: dict[int, _Finding] = {}
    for number, each in enumerate(without(candidates, is_suppressed)):
        if shown.keys().isdisjoint(each.behind):
            shown[number] = each.finding
    return [*shown.values()][:MOST_FINDINGS]
