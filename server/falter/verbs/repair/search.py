"""Spends a budget of tokens on attempts, a round at a time, until one is accepted."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from falter.evidence.alternatives import longest_beside
from falter.models.backend import Request
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

# How a candidate came about.
Way = Literal["original", "sample", "branch", "name", "told", "import", "edit"]

_ROUND = 4  # rows, which cost little more than one
_FEWEST_TOKENS = 20  # less would only be cut off
_BYTES_A_TOKEN = 3
_LONGEST_USUAL = 140


@dataclass(frozen=True)
class RepairRequest:
    way: Way
    request: Request


@dataclass(frozen=True)
class Tried:
    way: Way
    draft: Draft
    tokens: int = 0  # that the model generated for it
    origin: Draft | None = None  # what the model wrote, where Falter has added imports


# Given all that has been tried, what to try next, best first.
Moves = Callable[[Sequence[Tried]], Iterable[RepairRequest]]


class Search:
    def __init__(
        self, known: Sequence[Tried], moves: Moves, accepts: Callable[[Draft], bool], budget: int
    ) -> None:
        """`known` starts with the original, and its tokens count against the budget."""
        self.tried = list(known)
        self._moves, self._accepts, self._budget = moves, accepts, budget
        self._asked: list[RepairRequest] = []
        self._is_done = any(accepts(each.draft) for each in known)

    @property
    def spent(self) -> int:
        return sum(each.tokens for each in self.tried)

    def next_round(self) -> list[Request]:
        """Empty when the search is over. Each row's limit is set aside, so none can overspend."""
        self._asked, left = [], self._budget - self.spent
        if self._is_done or left < _FEWEST_TOKENS:
            return []
        for attempt in self._moves(self.tried):
            limit = min(attempt.request.max_tokens, self._limit(attempt.request))
            if len(self._asked) == _ROUND or (self._asked and limit > left):
                break
            request = replace(attempt.request, max_tokens=min(limit, left))
            self._asked.append(replace(attempt, request=request))
            left -= request.max_tokens
        return [each.request for each in self._asked]

    def _limit(self, request: Request) -> int:
        """A version far longer than the original is seldom right, and takes others' tokens."""
        original = self.tried[0].draft
        length = len(original.tokens) or len(original.text) // _BYTES_A_TOKEN
        usual = min(longest_beside(length), _LONGEST_USUAL)
        if original.is_whole:
            usual = max(usual, length + _FEWEST_TOKENS)
        return max(usual - len(request.fork.steps if request.fork else ()), 2 * _FEWEST_TOKENS)

    def take(self, traces: Sequence[Trace]) -> None:
        """The answers to the last round."""
        task = self.tried[0].draft.task
        for attempt, trace in zip(self._asked, traces, strict=True):
            given = len(attempt.request.fork.steps) if attempt.request.fork else 0
            draft = make_draft(task, trace)
            self.tried.append(Tried(attempt.way, draft, max(len(trace.steps) - given, 1)))
            self._is_done = self._is_done or self._accepts(draft)


def new_tokens(original: Draft, other: Draft) -> int:
    """Those of a fork that the model had to generate. The one that turned off was in the trace."""
    pairs = zip(original.trace.steps, other.trace.steps, strict=False)
    shared = next((n for n, (a, b) in enumerate(pairs) if a.chosen.text != b.chosen.text), None)
    return 0 if shared is None else len(other.trace.steps) - shared - 1
