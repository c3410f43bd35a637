"""Runs a model on one task. Generating and regenerating share this."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from falter.evidence.prompts import Prompter, make_prompter
from falter.models.backend import Backend, Monitor, Request, Run, Stage
from falter.result import JobMonitor
from falter.settings import Settings
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.syntax.layout import clean
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft, raw_text

LINE_TOKENS = 24


class _Relay(Monitor):
    def __init__(self, job: Monitor, on_step: Callable[[int, Run], None]) -> None:
        self._job, self._on_step = job, on_step

    def checkpoint(self) -> None:
        self._job.checkpoint()

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        self._job.status(stage, message, fraction)

    def step(self, row: int, run: Run) -> None:
        self._job.step(row, run)
        self._on_step(row, run)


class Writer:
    def __init__(
        self,
        backend: Backend,
        settings: Settings,
        monitor: JobMonitor,
        syntax: Syntax,
        task: Task,
        reasons: bool = False,
        hint: str = "",
        prompter: Prompter | None = None,
    ) -> None:
        self.backend, self.settings, self.monitor, self.task = backend, settings, monitor, task
        self._prompter = prompter or make_prompter(backend, settings, syntax, task, reasons, hint)
        # Profiles are fitted on whole bodies of Python, written directly.
        is_whole_body = task.extent == "body" and not task.kept
        self.is_as_fitted = is_whole_body and task.language.is_fitted and not (reasons or hint)
        self.reasoning: Trace | None = None
        self.plan = self._plan() if reasons else ""
        self.prompt = self._prompter.code(self.plan)
        self._room = backend.capabilities.window - backend.count_tokens(self.prompt)

    def _plan(self) -> str:
        request = self._prompter.plan_request(self.settings.seed)
        (self.reasoning,) = self.run([request], f"Planning {self.task.name}")
        return self._prompter.plan_from(self.reasoning.text[self.reasoning.overlap :])

    def request(
        self, fork: Trace | None = None, temperature: float = 0.0, seed: int = 0
    ) -> Request:
        skip = len(self.prompt.text.encode()) - len(self.task.kept + self.task.lead)
        used = len(fork.steps) if fork else 0
        most = max(min(self.settings.max_tokens, self._room - used), 1)
        rule = StopRule(self.task, skip)
        return Request(self.prompt, most, temperature, self.settings.seed + seed, rule, fork)

    def to_line_end(self, fork: Trace) -> Request:
        """Finishes the line on which the fork took its turn."""
        before = fork.text.removesuffix(fork.steps[-1].chosen.text)
        start = len(self.prompt.text.encode()) - fork.overlap + len(before)
        return replace(
            self.request(fork), max_tokens=LINE_TOKENS, stop=lambda text: b"\n" in text[start:]
        )

    def write(
        self, requests: Sequence[Request], message: str, streams: bool = False
    ) -> list[Draft]:
        return [make_draft(self.task, trace) for trace in self.run(requests, message, streams)]

    def run(self, requests: Sequence[Request], message: str, streams: bool = False) -> list[Trace]:
        def on_step(row: int, run: Run) -> None:
            self.monitor.status("writing", message)
            if streams and row == 0 and run.stop != "rule":
                self.monitor.streamed(raw_text(self.task, run.trace())[len(self.task.kept) :])

        self.monitor.status("writing", message)
        return self.backend.generate(requests, _Relay(self.monitor, on_step))

    def can_branch(self, fork: Trace) -> bool:
        """A branch must go on, in whole characters, from the text that the prompt ends with."""
        if clean(fork.text) != fork.text:
            return False
        opening = self.task.kept + self.task.lead
        return bool(fork.steps[-1].chosen.text) and raw_text(self.task, fork).startswith(opening)
