"""The protocol between jobs and models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from falter_anchors.trace import Step, Stop, Trace

TOP_K = 50

Style = Literal["chat", "base", "infill"]
Stage = Literal["loading", "writing"]


@dataclass(frozen=True)
class Capabilities:
    top_k: int  # alternatives for each token
    window: int  # tokens of prompt and output together
    style: Style  # the kind of prompt that the model takes
    scores_text: bool
    hidden_states: bool


@dataclass(frozen=True)
class Prompt:
    """What the model reads: `text`, which it continues.

    With `instruction`, that is the user's turn of a chat, and `text` opens the assistant's turn.
    With `suffix`, the model fills in between `text` and it.
    """

    text: str
    instruction: str | None = None
    suffix: str | None = None

    def as_text(self) -> str:
        """For the user to read, with a label for each part."""
        opening = "" if self.instruction is None else f"[user]\n{self.instruction}\n\n[model]\n"
        return f"{opening}{self.text}[the model writes here]{self.suffix or ''}".rstrip()


def _never(written: bytes) -> bool:
    return False


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    max_tokens: int  # new tokens, beyond those of `fork`
    temperature: float = 0.0
    seed: int = 0
    # Sees `Run.written` after each token, and ends the run by returning True.
    stop: Callable[[bytes], bool] = _never
    # The opening steps of an earlier run of the same prompt, which this run continues.
    fork: Trace | None = None


# Gives the next request with its number, or None if there is none just now.
Supply = Callable[[], tuple[int, Request] | None]


class Monitor:
    """Watches a job. This one ignores everything, and front ends override what they need."""

    def checkpoint(self) -> None:
        """Called between short steps of work. Raise `Cancelled` to stop."""

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        """What is going on, and how far along it is."""

    def will_download(self, words: str) -> None:
        """A sentence on what is about to be downloaded, and its size. Raise to stop that."""

    def advanced(self, message: str) -> None:
        """A check of many functions starts on the next one."""

    def step(self, row: int, run: "Run") -> None:
        """The request with the number `row` has one more token."""

    def streamed(self, text: bytes) -> None:
        """The code that has been written so far."""

    def warned(self, problem: str) -> None:
        """Something that the user should know, and that does not stop the job."""


class CancelOnly(Monitor):
    """Lets the user cancel a part of a job, without showing them its steps."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def checkpoint(self) -> None:
        self._monitor.checkpoint()


class Run:
    """A request being answered. Every backend keeps its tokens here, so all stop alike."""

    def __init__(self, request: Request, overlap: int) -> None:
        self.request = request
        fork = request.fork or Trace((), "length", overlap)
        self.overlap = fork.overlap
        self.steps = list(fork.steps)
        prompt = request.prompt.text.encode()
        # The prompt's text and the output, joined where they overlap.
        self.written = prompt[: len(prompt) - self.overlap] + fork.text
        self.remaining = request.max_tokens
        self.stop: Stop | None = None
        if fork.steps and request.stop(self.written):
            self.stop = "rule"

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.written += step.chosen.text
        self.remaining -= 1
        if self.request.stop(self.written):
            self.stop = "rule"
        elif self.remaining <= 0:
            self.stop = "length"

    def cut_off(self) -> None:
        """Ends the run with its next token."""
        self.remaining = 1

    def trace(self) -> Trace:
        return Trace(tuple(self.steps), self.stop or "length", self.overlap)


class Backend(Protocol):
    """A model. A backend inherits from this class, which gives it `generate`."""

    name: str  # the model, as the user knows it
    weights: str  # tells this model from others, as far as can be known
    quantisation: str
    capabilities: Capabilities

    def count_tokens(self, prompt: Prompt) -> int:
        """The prompt's length, template included. An estimate errs on the high side."""

    def stream(self, supply: Supply, monitor: Monitor) -> Iterator[tuple[int, Trace]]:
        """Takes a request whenever there is room, and yields its number and trace as it ends.

        It stops when nothing is running and `supply` has nothing, so an answer may lead to more
        requests. An end-of-turn token is not part of a trace.
        """

    def generate(self, requests: Sequence[Request], monitor: Monitor) -> list[Trace]:
        """One trace for each request, in order."""
        waiting = enumerate(requests)
        traces = dict(self.stream(lambda: next(waiting, None), monitor))
        return [traces[number] for number in range(len(requests))]

    def score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        """The trace of a run that had written `text`. Needs `capabilities.scores_text`."""

    def close(self) -> None:
        """Frees the model, or the connection to it."""
