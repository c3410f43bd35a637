"""Searches for a version that shows no failure, within a budget of tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Literal

from falter.errors import as_users_error
from falter.evidence.alternatives import SAMPLES, TEMPERATURE, token_limit
from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

# How a version came about. `ranking` says each in words.
RepairMethod = Literal[
    "original",
    "sample",
    "branch",
    "name",
    "told",
    "tests",
    "feedback",
    "statement",
    "import",
    "renamed",
    "expected",
    "edit",
]

_ROUND = 4  # whole bodies, which cost little more than one
_FEWEST_TOKENS = 20  # less would only be cut off
_BYTES_A_TOKEN = 3
_LONGEST_USUAL = 140


@dataclass(frozen=True)
class RepairRequest:
    method: RepairMethod
    request: Request
    writer: Writer | None = None  # that made it, if its prompt shows the tests
    # Where the answer is only a part: the version to make of it, if any is worth keeping.
    join: Callable[[Trace], Draft | None] | None = None


@dataclass(frozen=True)
class RepairVersion:
    method: RepairMethod
    draft: Draft
    tokens: int = 0  # that the model generated for it
    unedited: Draft | None = None  # what the model wrote, where Falter has mended that
    writer: Writer | None = None


# Given the versions so far, yields what to ask the model next, best first.
Proposer = Callable[[Sequence[RepairVersion]], Iterable[RepairRequest]]


class Search:
    def __init__(
        self,
        known: Sequence[RepairVersion],
        propose: Proposer,
        accepts: Callable[[Draft], bool],
        budget: int,
    ) -> None:
        """`known` starts with the original, and its tokens count against the budget."""
        self.tried = list(known)
        self._propose, self._accepts, self._budget = propose, accepts, budget
        self._asked: list[RepairRequest] = []
        self._is_done = any(accepts(each.draft) for each in known)

    @property
    def spent(self) -> int:
        return sum(each.tokens for each in self.tried)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return min(self.spent / max(self._budget, 1), 1)

    def next_round(self) -> list[Request]:
        """The next requests, or none if the search is over. Their limits fit the budget."""
        self._asked, left = [], self._budget - self.spent
        if self._is_done or left < _FEWEST_TOKENS:
            return []
        for asked in self._propose(self.tried):
            limit = min(asked.request.max_tokens, self._limit(asked))
            if sum(not e.join for e in self._asked) == _ROUND or (self._asked and limit > left):
                break
            request = replace(asked.request, max_tokens=min(limit, left))
            self._asked.append(replace(asked, request=request))
            left -= request.max_tokens
        return [each.request for each in self._asked]

    def _limit(self, asked: RepairRequest) -> int:
        """A request's share of tokens. A version far longer than the original is seldom right."""
        original, request = self.tried[0].draft, asked.request
        if asked.writer:  # such a request has set its own
            return request.max_tokens
        length = length_of(original)
        usual = min(token_limit(length), _LONGEST_USUAL)
        if original.is_whole:
            usual = max(usual, length + _FEWEST_TOKENS)
        return max(usual - len(request.fork.steps if request.fork else ()), 2 * _FEWEST_TOKENS)

    def take(self, traces: Sequence[Trace]) -> None:
        """Takes the answers to the last round."""
        task = self.tried[0].draft.task
        for asked, trace in zip(self._asked, traces, strict=True):
            given = len(asked.request.fork.steps) if asked.request.fork else 0
            tokens = max(len(trace.steps) - given, 1)
            draft = asked.join(trace) if asked.join else make_draft(task, trace)
            # A part that led nowhere is still on record, so that it is not asked for again.
            draft = replace(draft, trace=trace) if draft else Draft(task, trace, b"", (), "lost")
            self.tried.append(RepairVersion(asked.method, draft, tokens, writer=asked.writer))
            self._is_done = self._is_done or self._accepts(draft)


def length_of(draft: Draft) -> int:
    """In tokens. It is an estimate for code that the model has not read."""
    return len(draft.tokens) or len(draft.text) // _BYTES_A_TOKEN


def new_tokens(original: Draft, other: Draft) -> int:
    """How many tokens the model generated for a fork. Its first came from the trace."""
    pairs = zip(original.trace.steps, other.trace.steps, strict=False)
    shared = next((n for n, (a, b) in enumerate(pairs) if a.chosen.text != b.chosen.text), None)
    return 0 if shared is None else len(other.trace.steps) - shared - 1


def resample(
    writer: Writer, tried: Sequence[RepairVersion], fork: Trace | None = None
) -> Iterator[RepairRequest]:
    for seed in count(SAMPLES + len(tried)):
        yield RepairRequest("sample", writer.request(fork, TEMPERATURE, seed))


def run_search(
    writer: Writer, search: Search, message: str, keeps_going: bool = False
) -> list[RepairVersion]:
    """Runs a search to its end. With `keeps_going`, a failing model only ends it early."""
    try:
        while requests := search.next_round():
            search.take(writer.run(requests, message, fraction=search.progress or None))
    except Exception as error:
        if not keeps_going or as_users_error(error) is None:
            raise
    return search.tried
