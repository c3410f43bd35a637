"""Has a model solve problems just as `generate` does, with its samples and branches."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

from falter.calibration.corpus.archive import pack_traces
from falter.calibration.data import Problem
from falter.calibration.workers import Worker
from falter.evidence.alternatives import plan_alternatives
from falter.evidence.writer import NothingWritten, Writer, retry_if_empty
from falter.models.backend import Monitor, Request
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft

GREEDY, SAMPLE, BRANCH = "greedy", "sample", "branch"


@dataclass
class _Attempt:
    problem: Problem
    writer: Writer
    traces: dict[str, Trace | None] = field(default_factory=dict)  # none while it is running

    def follow_ups(self, first: Trace, first_only: bool) -> dict[str, Request]:
        try:
            draft = retry_if_empty(self.writer, make_draft(self.writer.task, first))
        except NothingWritten:
            return {}
        self.traces[GREEDY] = draft.trace
        if first_only or not draft.is_whole:
            return {}
        plan = plan_alternatives(self.writer, draft)
        kinds = {SAMPLE: plan.samples, BRANCH: plan.branches}
        return {f"{kind} {n}": each for kind in kinds for n, each in enumerate(kinds[kind])}


def solve_once(worker: Worker, problems: Sequence[Problem]) -> Iterator[tuple[str, bytes]]:
    return solve(worker, problems, first_only=True)


def solve(
    worker: Worker, problems: Sequence[Problem], first_only: bool = False
) -> Iterator[tuple[str, bytes]]:
    """Each problem's id and its packed traces, in the order in which they end."""
    backend, settings = worker.backend, worker.settings
    quiet, numbers, unstarted = Monitor(), count(), deque(problems)
    waiting: deque[tuple[_Attempt, str, Request]] = deque()
    running: dict[int, tuple[_Attempt, str]] = {}

    def supply() -> tuple[int, Request] | None:
        # Follow-ups go first, while their prompt is still in the cache.
        if not waiting and unstarted:
            problem = unstarted.popleft()
            writer = worker.writer(problem, settings.mode == "reasoning")
            waiting.append((_Attempt(problem, writer), GREEDY, writer.request()))
        if not waiting:
            return None
        attempt, name, request = waiting.popleft()
        running[number := next(numbers)] = (attempt, name)
        return number, request

    for number, trace in backend.stream(supply, quiet):
        attempt, name = running.pop(number)
        attempt.traces[name] = trace
        if name == GREEDY:
            for other, request in attempt.follow_ups(trace, first_only).items():
                attempt.traces[other] = None
                waiting.append((attempt, other, request))
        done = {name: each for name, each in attempt.traces.items() if each is not None}
        if len(done) == len(attempt.traces):
            yield attempt.problem.id, pack_traces(done)
