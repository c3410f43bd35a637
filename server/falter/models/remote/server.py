"""What all model servers share: prompts as strings, streams of steps, and the first probe."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import count
from pathlib import PureWindowsPath
from typing import ClassVar, Protocol

from falter.errors import FalterError
from falter.models.backend import (
    TOP_K,
    Backend,
    CancelOnly,
    Capabilities,
    Monitor,
    Prompt,
    Request,
    Run,
    Supply,
)
from falter.models.remote.alignment import UNKNOWN
from falter.models.remote.connection import Body, Connection, Exchange
from falter.models.remote.logprobs import BadNumbers
from falter.models.remote.templates import BASE, Template, estimate_tokens
from falter.settings import PromptStyle, Settings
from falter_anchors.trace import Step, Stop, Trace

USUAL_WINDOW = 4096  # assumed of a server that does not tell
_PROBE = Prompt("def area(width, height):\n    return")
_COUNTING_SECONDS = 3.0


@dataclass(frozen=True)
class Completion:
    """One row of a batch, ready to be sent."""

    head: str  # the filled template
    fork: tuple[Step, ...]  # follows the head
    ids: Sequence[int] | None  # of both, where the server would misread their text
    tokens: int  # in both
    counted: bool  # by the server's tokenizer, and not estimated
    max_tokens: int
    temperature: float
    seed: int

    @property
    def text(self) -> str:
        return self.head + spell(self.fork)


def spell(steps: Sequence[Step]) -> str:
    return b"".join(step.chosen.text for step in steps).decode(errors="replace")


class StreamReader(Protocol):
    """Reads the stream of one completion."""

    def read(self, document: bytes) -> Iterator[Step | Stop]: ...

    def cut_short(self) -> Stop | None:
        """Why the run is over, if a stream that ends here with no last word is no fault."""


class ServedModel(Protocol):
    """What a server tells of its model, where it shares the tokenizer."""

    @property
    def window(self) -> int: ...

    def count(self, text: str, monitor: Monitor, timeout: float | None = None) -> int: ...

    def last_token(self, text: str, monitor: Monitor) -> str: ...

    def chat_template(self, monitor: Monitor, insist: bool) -> Template | None: ...

    def infill_template(self, monitor: Monitor) -> Template | None: ...


class ServerBackend(Backend, ABC):
    """A model server. A subclass asks it what it runs, sets the fields, and calls `_probe`."""

    usual_url: ClassVar[str] = ""
    # In turn, each row reuses the prompt that the server cached for the one before.
    _rows_at_once: ClassVar[int] = 1
    _grace_seconds: ClassVar[float] = 0.0
    _path: str

    name: str
    weights: str
    quantisation = "unknown"
    capabilities: Capabilities

    def __init__(self, connection: Connection, settings: Settings, monitor: Monitor) -> None:
        self._connection = connection
        self._window = USUAL_WINDOW
        self._top_k = TOP_K
        self._served: ServedModel | None = None
        self._template = BASE
        self._tokenizer_is_slow = False

    @abstractmethod
    def _body(self, completion: Completion) -> Body: ...

    @abstractmethod
    def _reader(self, completion: Completion) -> StreamReader: ...

    def _chat_template(self, monitor: Monitor, insist: bool) -> Template | None:
        """The model's chat template. With `insist`, one that the server only guesses will do."""
        return self._served.chat_template(monitor, insist) if self._served else None

    def _infill_template(self, monitor: Monitor) -> Template | None:
        return self._served.infill_template(monitor) if self._served else None

    def _encode(self, prompt: Prompt, fork: Sequence[Step], monitor: Monitor) -> list[int] | None:
        """The tokens to send, or None if the text will do."""
        return None

    def _score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        raise _cannot_score(self._connection)

    def count_tokens(self, prompt: Prompt) -> int:
        text = self._template.fill(prompt)
        if self._served and not self._tokenizer_is_slow:
            try:
                return self._served.count(text, Monitor(), _COUNTING_SECONDS)
            except FalterError:
                # Nothing can cancel a count, so the wait and the error are left to `generate`.
                self._tokenizer_is_slow = True
        return estimate_tokens(text)

    def stream(self, supply: Supply, monitor: Monitor) -> Iterator[tuple[int, Trace]]:
        self._tokenizer_is_slow = False
        overlap = cache(partial(self._overlap, monitor=monitor))
        # The caller may use a number again while the stream that had it is still being closed.
        keys = count()
        running: dict[int, tuple[int, Run, StreamReader]] = {}
        with Exchange(self._connection, monitor, grace=self._grace_seconds) as exchange:
            while True:
                while len(running) < self._rows_at_once and (numbered := supply()):
                    number, request = numbered
                    run = Run(request, 0 if request.fork else overlap(request.prompt.text))
                    if completion := self._completion(run, monitor):
                        running[key := next(keys)] = number, run, self._reader(completion)
                        exchange.start(key, self._path, self._body(completion), streamed=True)
                    else:
                        yield number, run.trace()
                        exchange.progressed()
                if not running:
                    return
                key, document = exchange.receive()
                number, run, reader = running[key]
                for event in self._events(reader, document):
                    if isinstance(event, Step):
                        run.add(event)
                        monitor.step(number, run)
                    else:
                        run.stop = event
                    if run.stop:
                        exchange.stop(key)
                        del running[key]
                        yield number, run.trace()
                    exchange.progressed()  # after the yield: the caller's time is no stall
                    if run.stop:
                        break

    def score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        if not self.capabilities.scores_text:
            raise _cannot_score(self._connection)
        return self._score(prompt, text, monitor) if text else Trace((), "end")

    def close(self) -> None:
        self._connection.close()

    def _events(self, reader: StreamReader, document: bytes | None) -> Iterator[Step | Stop]:
        if document is not None:
            yield from reader.read(document)
        elif stop := reader.cut_short():
            yield stop
        else:
            raise FalterError(
                f"The server at {self._connection.address} dropped the stream before the end of "
                "its answer. See its log, and try again."
            )

    def _overlap(self, text: str, monitor: Monitor) -> int:
        """How many bytes of white space to take back, for the model to write in its own tokens.

        Nothing else is taken back: a server cannot be made to write the same bytes again.
        """
        blank = text[len(text.rstrip(" \t\r\n")) :]
        if blank == text:
            return 0
        if blank and self._served:
            last = self._served.last_token(text[-200:], monitor)
            return len(last) if blank.endswith(last) else 0
        return len(blank)

    def _completion(self, run: Run, monitor: Monitor) -> Completion | None:
        """What to ask the server for, or None if the run is over before it starts."""
        if run.steps and not run.steps[-1].chosen.text:
            run.stop = run.stop or "end"
        # No server continues from inside a character: llama.cpp takes the id, and then fails.
        if run.stop or run.remaining <= 0 or spell(run.steps).endswith(UNKNOWN):
            return None
        request = run.request
        prompt = backed_up(request.prompt, run.overlap)
        head, fork = self._template.fill(prompt), tuple(run.steps)
        ids = self._encode(prompt, fork, monitor)
        tokens = self._count(head, monitor) + len(fork) if ids is None else len(ids)
        self._check_fit(tokens - len(fork) + 1)
        # A server whose window is full may drop the start of the prompt, and write on.
        room = min(run.remaining, self._window - tokens - 1)
        if room <= 0:
            return None
        counted = ids is not None or (self._served is not None and not fork)
        return Completion(head, fork, ids, tokens, counted, room, request.temperature, request.seed)

    def _count(self, text: str, monitor: Monitor) -> int:
        return self._served.count(text, monitor) if self._served else estimate_tokens(text)

    def _check_fit(self, tokens: int) -> None:
        """Servers keep the window's last place free."""
        if tokens >= self._window:
            about = "" if self._served else "about "
            raise FalterError(
                f"The prompt needs room for {about}{tokens + 1} tokens, and the window of the "
                f"server at {self._connection.address} holds {self._window}. "
                "Give the server a larger context, or lower context_tokens."
            )

    def _choose_model(self, wanted: str, served: Sequence[str]) -> str:
        """Returns the server's name for the model, and sets the one that the user sees."""
        address = self._connection.address
        model = served[0] if not wanted and len(served) == 1 else wanted
        if model in served:
            # Some llama.cpp builds name a model by the whole path of its file, with either slash.
            shown = PureWindowsPath(model).name if model.endswith(".gguf") else model
            self.name = address.quote(shown)
            return model
        if not served:
            raise FalterError(f"The server at {address} has no model. Load one there first.")
        problem = f"has no model {wanted!r}" if wanted else "has several models"
        names = ", ".join(address.quote(name) for name in served[:30])
        raise FalterError(f"The server at {address} {problem}. Give --model one of: {names}.")

    def _choose_template(self, style: PromptStyle, monitor: Monitor) -> Template:
        template = None
        if style in ("auto", "chat"):
            template = self._chat_template(monitor, insist=style == "chat")
        if style in ("auto", "infill") and template is None:
            template = self._infill_template(monitor)
        if template is None and style in ("chat", "infill"):
            raise FalterError(
                f"The server at {self._connection.address} offers no {style} template for "
                f"{self.name}. Set prompt_style to auto, or use another model or server."
            )
        return template or BASE

    def _probe(self, style: PromptStyle, monitor: Monitor) -> None:
        """Writes a few tokens, so that a server that is of no use fails before any job starts."""
        requests = [Request(_PROBE, 3, temperature) for temperature in (1.0, 0.25)]
        warm, cold = self.generate(requests, CancelOnly(monitor))
        if not warm.steps or not cold.steps:
            raise BadNumbers("no token at all for a short test prompt")
        # Temperature would stretch the distances between log-probabilities fourfold.
        rank = min(len(warm.steps[0].top), len(cold.steps[0].top), 5) - 1
        gaps = [t.steps[0].top[0].logprob - t.steps[0].top[rank].logprob for t in (warm, cold)]
        if gaps[1] > 2 * gaps[0] + 0.1:
            raise BadNumbers("log-probabilities that change with the temperature")

        self._template = self._choose_template(style, monitor)
        self.weights = f"served as {self.name}"
        self.capabilities = Capabilities(
            top_k=max(len(step.top) for step in (*warm.steps, *cold.steps)),
            window=self._window,
            style=self._template.style,
            scores_text=self._can_score(monitor),
            hidden_states=False,
        )

    def _can_score(self, monitor: Monitor) -> bool:
        try:
            self._score(_PROBE, " width * height", monitor)
        except FalterError:
            return False  # it has just written, and the jobs that only write should still run
        return True


def backed_up(prompt: Prompt, overlap: int) -> Prompt:
    text = prompt.text.encode()
    return replace(prompt, text=text[: len(text) - overlap].decode())


def _cannot_score(connection: Connection) -> FalterError:
    return FalterError(
        f"This job reads existing code through the model, and the server at {connection.address} "
        "cannot score text that it did not write. "
        "Use a recent llama.cpp server with --backend llamacpp, vLLM, or --backend local."
    )
