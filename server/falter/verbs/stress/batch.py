"""One batch, which takes in further requests as earlier ones are answered."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from falter.evidence.prompts import Prompter
from falter.evidence.writer import Writer
from falter.models.backend import Backend, Monitor, Request, Run, Stage
from falter.models.streaming import stream
from falter.result import JobMonitor
from falter.settings import Settings
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

# Sees a run after each token, and cuts it off by returning True.
Enough = Callable[[Run], bool]
Then = Callable[[Writer, Draft], None]


def _never(run: Run) -> bool:
    return False


@dataclass(frozen=True)
class _Order:
    request: Request
    then: Callable[[Trace], None]
    enough: Enough


class _Planned(Writer):
    """A writer whose plan was written in the batch."""

    def __init__(self, batch: "Batch", syntax: Syntax, prompter: Prompter, plan: Trace) -> None:
        self._given = plan
        common = (batch.backend, batch.settings, batch.monitor)
        super().__init__(*common, syntax, prompter.task, True, prompter.hint, prompter)

    def _plan(self) -> str:
        self.reasoning = self._given
        return self._prompter.plan_from(self._given.text[self._given.overlap :])


class Batch(Monitor):
    def __init__(self, backend: Backend, settings: Settings, monitor: JobMonitor) -> None:
        self.backend, self.settings, self.monitor = backend, settings, monitor
        self._waiting: deque[_Order] = deque()
        self._running: dict[int, _Order] = {}
        self._numbers = count()

    def submit(
        self, request: Request, then: Callable[[Trace], None], enough: Enough = _never
    ) -> None:
        self._waiting.append(_Order(replace(request), then, enough))

    def write(
        self, syntax: Syntax, prompter: Prompter, then: Then, enough: Enough = _never
    ) -> None:
        """The plan, if the prompter asks for one, and then the code."""

        def code(writer: Writer) -> None:
            self.submit(
                writer.request(), lambda trace: then(writer, make_draft(writer.task, trace)), enough
            )

        if prompter.reasons:
            request = prompter.plan_request(self.settings.seed)
            self.submit(request, lambda plan: code(_Planned(self, syntax, prompter, plan)))
        else:
            common = (self.backend, self.settings, self.monitor)
            code(Writer(*common, syntax, prompter.task, False, prompter.hint, prompter))

    def run(self, message: str) -> None:
        self.monitor.status("writing", message)
        for done, (number, trace) in enumerate(stream(self.backend, self._supply, self), 1):
            self._running.pop(number).then(trace)
            left = len(self._running) + len(self._waiting)
            self.monitor.status("writing", message, done / (done + left))

    def _supply(self) -> tuple[int, Request] | None:
        if not self._waiting:
            return None
        self._running[number := next(self._numbers)] = order = self._waiting.popleft()
        return number, order.request

    def checkpoint(self) -> None:
        self.monitor.checkpoint()

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        if stage == "loading":
            self.monitor.status(stage, message, fraction)

    def step(self, row: int, run: Run) -> None:
        self.monitor.step(row, run)
        order = next((e for e in self._running.values() if e.request is run.request), None)
        if order and not run.stop and order.enough(run):
            run.remaining = 1
