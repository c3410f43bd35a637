"""Runs requests side by side, and lets the answer to one add further requests."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import TypeVar

from falter.evidence.job import Job
from falter.evidence.prompts import Prompter
from falter.evidence.writer import Relay, Writer
from falter.models.backend import Backend, Monitor, Request, Run, Stage
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

_Name = TypeVar("_Name")
_Value = TypeVar("_Value")
# Yields each round's requests, at least one, is sent their traces, and returns its result.
Rounds = Generator[Sequence[Request], list[Trace], _Value]
# Sees a run after each token, and cuts it off by returning True.
ShouldStop = Callable[[Run], bool]


@dataclass(frozen=True)
class _Queued:
    request: Request
    then: Callable[[Trace], None]
    should_stop: ShouldStop | None


class RequestQueue(Relay):
    def __init__(self, backend: Backend, monitor: Monitor) -> None:
        super().__init__(monitor, self._stop_early)
        self._backend = backend
        self._waiting: deque[_Queued] = deque()
        self._running: dict[int, _Queued] = {}
        self._numbers = count()

    def submit(
        self, request: Request, then: Callable[[Trace], None], should_stop: ShouldStop | None = None
    ) -> None:
        # A copy, since a run is matched to its request by identity.
        self._waiting.append(_Queued(replace(request), then, should_stop))

    def write(
        self,
        job: Job,
        prompter: Prompter,
        then: Callable[[Writer, Draft], None],
        should_stop: ShouldStop | None = None,
    ) -> None:
        """Asks for the plan, if the prompter wants one, and then for the code."""

        def code(plan: Trace | None) -> None:
            writer = Writer(job, prompter, plan)
            self.submit(
                writer.request(),
                lambda trace: then(writer, make_draft(writer.task, trace)),
                should_stop,
            )

        if prompter.reasons:
            self.submit(prompter.plan_request(job.settings.seed), code)
        else:
            code(None)

    def run(self, message: str) -> None:
        """Works until no request is left, and calls each one's `then` with its answer."""
        self._monitor.status("writing", message)
        for done, (number, trace) in enumerate(self._backend.stream(self._supply, self), 1):
            waited = len(self._waiting)
            self._running.pop(number).then(trace)
            # What follows from an answer goes first, while its prompt is still in the cache.
            self._waiting.rotate(len(self._waiting) - waited)
            left = len(self._running) + len(self._waiting)
            self._monitor.status("writing", message, done / (done + left))

    def _supply(self) -> tuple[int, Request] | None:
        if not self._waiting:
            return None
        self._running[number := next(self._numbers)] = queued = self._waiting.popleft()
        return number, queued.request

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        if stage == "loading":
            self._monitor.status(stage, message, fraction)

    def _stop_early(self, row: int, run: Run) -> None:
        queued = next((e for e in self._running.values() if e.request is run.request), None)
        if queued and queued.should_stop and not run.stop and queued.should_stop(run):
            run.cut_off()


def interleave(
    backend: Backend,
    monitor: Monitor,
    tasks: Iterable[tuple[_Name, Rounds[_Value]]],
    at_once: float,
) -> Iterator[tuple[_Name, _Value]]:
    """Runs tasks side by side, and yields the name and result of each as it ends."""
    unstarted, numbers = iter(tasks), count()
    waiting: deque[tuple[int, Request]] = deque()
    rounds: dict[int, tuple[_Name, Rounds[_Value], list[int]]] = {}  # by each unanswered request
    traces: dict[int, Trace] = {}
    ended: deque[tuple[_Name, _Value]] = deque()

    def advance(name: _Name, task: Rounds[_Value], answers: list[Trace] | None) -> None:
        try:
            requests = next(task) if answers is None else task.send(answers)
        except StopIteration as stop:
            return ended.append((name, stop.value))
        numbered = {next(numbers): each for each in requests}
        waiting.extend(numbered.items())
        rounds.update(dict.fromkeys(numbered, (name, task, list(numbered))))

    def supply() -> tuple[int, Request] | None:
        # Later rounds go first, while their prompt is still in the cache.
        while not waiting and len({name for name, _, _ in rounds.values()}) < at_once:
            if (task := next(unstarted, None)) is None:
                break
            advance(*task, None)
        return waiting.popleft() if waiting else None

    for number, trace in backend.stream(supply, monitor):
        traces[number] = trace
        name, task, asked = rounds.pop(number)
        if all(each in traces for each in asked):
            advance(name, task, [traces.pop(each) for each in asked])
        while ended:
            yield ended.popleft()
    yield from ended
