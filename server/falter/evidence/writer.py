"""Has a model write the code for one task."""

from collections.abc import Callable, Sequence
from functools import cached_property

from falter.errors import NoResult
from falter.evidence.job import Job
from falter.evidence.prompts import Prompter, make_prompter
from falter.models.backend import Monitor, Prompt, Request, Run, Stage
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.syntax.layout import clean
from falter_anchors.syntax.task import Task
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft, raw_text

LINE_TOKENS = 24
_RETRIES = 4


class NothingWritten(NoResult):
    """The model gave no code, though the task was sound."""


class Relay(Monitor):
    """Passes a backend's news on to `monitor`, and shows each step to `on_step` too."""

    def __init__(self, monitor: Monitor, on_step: Callable[[int, Run], None]) -> None:
        self._monitor, self._on_step = monitor, on_step

    def checkpoint(self) -> None:
        self._monitor.checkpoint()

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        self._monitor.status(stage, message, fraction)

    def step(self, row: int, run: Run) -> None:
        self._monitor.step(row, run)
        self._on_step(row, run)


class Writer:
    """Makes the requests for one prompt, and drafts from their answers."""

    def __init__(self, job: Job, prompter: Prompter, reasoning: Trace | None = None) -> None:
        """`reasoning` is the model's answer to the prompter's request for a plan."""
        self.job, self.task, self.reasoning = job, prompter.task, reasoning
        self.backend, self.settings, self.monitor = job.backend, job.settings, job.monitor
        self.plan = prompter.plan_from(reasoning.text[reasoning.overlap :]) if reasoning else ""
        self.prompter, self.prompt = prompter, prompter.code(self.plan)
        # Profiles are fitted on whole bodies of Python, written directly.
        is_whole_body = self.task.extent == "body" and not self.task.kept
        is_direct = not (prompter.reasons or prompter.hint)
        self.is_as_fitted = is_whole_body and self.task.language.is_fitted and is_direct

    @cached_property
    def _room(self) -> int:
        return self.backend.capabilities.window - self.backend.count_tokens(self.prompt)

    @property
    def most_tokens(self) -> int:
        return min(self.settings.max_tokens, self._room)

    @property
    def block_start(self) -> int:
        """Where the task's block starts in a run's text."""
        return len(self.prompt.text.encode()) - len(self.task.kept + self.task.lead)

    def request(
        self, fork: Trace | None = None, temperature: float = 0.0, seed: int = 0
    ) -> Request:
        used = len(fork.steps) if fork else 0
        most = max(min(self.settings.max_tokens, self._room - used), 1)
        rule = StopRule(self.task, self.block_start)
        return Request(self.prompt, most, temperature, self.settings.seed + seed, rule, fork)

    def to_line_end(
        self, fork: Trace, prompt: Prompt | None = None, most: int = LINE_TOKENS
    ) -> Request:
        """A request to finish the line on which the fork left its trace."""
        prompt = prompt or self.prompt
        before = fork.text.removesuffix(fork.steps[-1].chosen.text)
        start = len(prompt.text.encode()) - fork.overlap + len(before)
        return Request(prompt, most, 0.0, self.settings.seed, lambda e: b"\n" in e[start:], fork)

    def write(
        self, requests: Sequence[Request], message: str, streams: bool = False
    ) -> list[Draft]:
        return [make_draft(self.task, trace) for trace in self.run(requests, message, streams)]

    def run(
        self,
        requests: Sequence[Request],
        message: str,
        streams: bool = False,
        fraction: float | None = None,
    ) -> list[Trace]:
        def on_step(row: int, run: Run) -> None:
            self.monitor.status("writing", message, fraction)
            if streams and row == 0 and run.stop != "rule":
                self.monitor.streamed(raw_text(self.task, run.trace())[len(self.task.kept) :])

        self.monitor.status("writing", message, fraction)
        return self.backend.generate(requests, Relay(self.monitor, on_step))

    def can_branch(self, fork: Trace) -> bool:
        """Whether the fork goes on, in whole characters, from the end of the prompt."""
        if clean(fork.text) != fork.text:
            return False
        opening = self.task.kept + self.task.lead
        return bool(fork.steps[-1].chosen.text) and raw_text(self.task, fork).startswith(opening)


def writer_for(job: Job, task: Task, hint: str = "", reasons: bool = False) -> Writer:
    """Fits the prompt to the model. With `reasons`, the model first writes its plan."""
    prompter = make_prompter(job, task, reasons, hint)
    writer = Writer(job, prompter)
    if not reasons:
        return writer
    (plan,) = writer.run([prompter.plan_request(job.settings.seed)], f"Planning {task.name}")
    return Writer(job, prompter, plan)


def retry_if_empty(
    writer: Writer, draft: Draft, write_on: Callable[[Trace], Draft] | None = None
) -> Draft:
    """Writes again from other first words, if the model gave only `pass` or a comment."""
    if not draft.is_empty:
        return draft
    steps = draft.trace.steps
    first = next((n for n, step in enumerate(steps) if step.chosen.text.strip()), None)
    if first is not None:
        others = [
            c for c in steps[first].top if c != steps[first].chosen and c.text.strip().isalpha()
        ]
        forks = filter(writer.can_branch, (draft.trace.branch(first, each) for each in others))
        for fork in list(forks)[:_RETRIES]:
            message = f"Writing {writer.task.name}"
            if write_on:
                retry = write_on(fork)
            else:
                (retry,) = writer.write([writer.request(fork)], message, streams=True)
            if not retry.is_empty:
                return retry
    raise NothingWritten(
        f"The model wrote no code for {writer.task.name}. Say more in the docstring or comment, "
        "or choose a larger model."
    )
