"""Searches for a version that shows no failure, within a budget of tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from typing import Literal

from falter.errors import as_users_error
from falter.evidence.alternatives import SAMPLES, TEMPERATURE, token_limit
from falter.evidence.failures import failed_calls
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter_anchors.findings.finding import plain, quote, result
from falter_anchors.positions import readable
from falter_anchors.risk.branching import Turn, anchor_before, turns_from
from falter_anchors.risk.estimate import Risk
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

# How a version came about. "name" avoids an undefined one; "told" saw the failing example.
RepairMethod = Literal["original", "sample", "branch", "name", "told", "import", "edit"]

_ROUND = 4  # rows, which cost little more than one
_FEWEST_TOKENS = 20  # less would only be cut off
_BYTES_A_TOKEN = 3
_LONGEST_USUAL = 140
_TURNS_TO_A_SAMPLE = 3


@dataclass(frozen=True)
class RepairRequest:
    method: RepairMethod
    request: Request


@dataclass(frozen=True)
class RepairVersion:
    method: RepairMethod
    draft: Draft
    tokens: int = 0  # that the model generated for it
    unedited: Draft | None = None  # what the model wrote, where Falter has added imports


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

    def next_round(self) -> list[Request]:
        """The next requests, or none if the search is over. Their limits fit the budget."""
        self._asked, left = [], self._budget - self.spent
        if self._is_done or left < _FEWEST_TOKENS:
            return []
        for asked in self._propose(self.tried):
            limit = min(asked.request.max_tokens, self._limit(asked.request))
            if len(self._asked) == _ROUND or (self._asked and limit > left):
                break
            request = replace(asked.request, max_tokens=min(limit, left))
            self._asked.append(replace(asked, request=request))
            left -= request.max_tokens
        return [each.request for each in self._asked]

    def _limit(self, request: Request) -> int:
        """A request's share of tokens. A version far longer than the original is seldom right."""
        original = self.tried[0].draft
        length = len(original.tokens) or len(original.text) // _BYTES_A_TOKEN
        usual = min(token_limit(length), _LONGEST_USUAL)
        if original.is_whole:
            usual = max(usual, length + _FEWEST_TOKENS)
        return max(usual - len(request.fork.steps if request.fork else ()), 2 * _FEWEST_TOKENS)

    def take(self, traces: Sequence[Trace]) -> None:
        """Takes the answers to the last round."""
        task = self.tried[0].draft.task
        for asked, trace in zip(self._asked, traces, strict=True):
            given = len(asked.request.fork.steps) if asked.request.fork else 0
            draft = make_draft(task, trace)
            self.tried.append(RepairVersion(asked.method, draft, max(len(trace.steps) - given, 1)))
            self._is_done = self._is_done or self._accepts(draft)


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


class Interventions:
    """Proposes what to ask next: a note on the failing example, branches, and samples."""

    def __init__(
        self, writer: Writer, runner: VersionRunner, risk_of: Callable[[Draft], Risk]
    ) -> None:
        self._writer, self._runner, self._risk_of = writer, runner, risk_of
        self._turns: dict[Draft, list[Turn]] = {}

    def __call__(self, tried: Sequence[RepairVersion]) -> Iterator[RepairRequest]:
        writer, original = self._writer, tried[0].draft
        drafts = [each.draft for each in tried if each.method != "told" and each.draft.tokens]
        if not any(map(_is_first_choice, drafts)):
            yield RepairRequest("sample", writer.request())
        anchor = anchor_before(original, self._risk_of(original)) if original.tokens else None
        if not any(each.method == "told" for each in tried) and (told := self._told(anchor)):
            yield RepairRequest("told", told)
        turns = self._untried(drafts)
        for sample in resample(writer, tried, anchor):
            yield from islice(turns, _TURNS_TO_A_SAMPLE)
            yield sample

    def _untried(self, drafts: Sequence[Draft]) -> Iterator[RepairRequest]:
        """Yields the branches that no version has taken yet, the most promising first."""
        for draft in drafts:
            if draft not in self._turns:
                failures = [outcome for _, outcome in failed_calls(self._runner, draft)]
                self._turns[draft] = turns_from(draft, self._risk_of(draft), failures)
        taken = [draft.trace.text for draft in drafts]
        turns = chain.from_iterable(self._turns[draft] for draft in drafts)
        for turn in sorted(turns, key=lambda each: -each.promise):
            fork = turn.trace.branch(turn.step, turn.choice)
            is_new = not any(text.startswith(fork.text) for text in taken)
            if is_new and self._writer.can_branch(fork):
                taken.append(fork.text)
                yield RepairRequest(
                    "name" if turn.avoids_name else "branch", self._writer.request(fork)
                )

    def _told(self, anchor: Trace | None) -> Request | None:
        """A request that tells of the failing example, in a comment so as to keep the cache."""
        task, request = self._writer.task, self._writer.request(anchor)
        failures = failed_calls(self._runner, self._runner.original)
        if not failures:
            return None
        call, outcome = min(failures, key=lambda each: len(each[0].code))
        words = plain(
            (
                *("Mind that ", quote(call.code), " must give ", quote(call.expected or "nothing")),
                *(". An earlier version ", *result(outcome), ", which is wrong."),
            )
        )
        note = f"\n{readable(task.indent + task.language.comment)} {words}"
        block = readable(task.kept + task.lead)
        prompt = replace(
            request.prompt, text=request.prompt.text.removesuffix(block) + note + block
        )
        room = self._writer.backend.capabilities.window - self._writer.backend.count_tokens(prompt)
        most = min(request.max_tokens, room - len(anchor.steps if anchor else ()))
        stop = StopRule(task, len(prompt.text.encode()) - len(task.kept + task.lead))
        return replace(request, prompt=prompt, stop=stop, max_tokens=most) if most > 0 else None


def _is_first_choice(draft: Draft) -> bool:
    """Whether it is the greedy version, apart from steps that repeat the prompt's end."""
    steps = draft.trace.steps[bool(draft.trace.overlap) :]
    return all(step.chosen.text == step.top[0].text for step in steps[: len(draft.tokens) - 2])


def run_search(
    writer: Writer, search: Search, message: str, keeps_going: bool = False
) -> list[RepairVersion]:
    """Runs a search to its end. With `keeps_going`, a failing model only ends it early."""
    try:
        while requests := search.next_round():
            search.take(writer.run(requests, message))
    except Exception as error:
        if not keeps_going or as_users_error(error) is None:
            raise
    return search.tried
