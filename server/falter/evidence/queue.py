"""Runs requests side by side, and lets the answer to one add further requests."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from falter.evidence.job import Job
from falter.evidence.prompts import Prompter
from falter.evidence.writer import Relay, Writer
from falter.models.backend import Backend, Monitor, Request, Run, Stage
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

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
            self._running.pop(number).then(trace)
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
