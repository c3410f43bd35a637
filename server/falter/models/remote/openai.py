"""vLLM, and any other server with log-probabilities on OpenAI's /v1/completions."""

import re
from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel

from falter.errors import FalterError
from falter.models.backend import Monitor, Prompt
from falter.models.remote import vllm
from falter.models.remote.alignment import UNKNOWN, Aligner, Group
from falter.models.remote.connection import Body, Connection, Refused
from falter.models.remote.llamacpp import completions as llamacpp
from falter.models.remote.llamacpp.model import LlamaCppModel
from falter.models.remote.logprobs import (
    BadNumbers,
    SampledToken,
    TokenLogprob,
    floored,
    is_control,
)
from falter.models.remote.server import Completion, ServerBackend, StreamReader, backed_up
from falter.settings import Settings
from falter_anchors.trace import Step, Stop, Trace

_USUAL_LIMITS = (20, 10, 5)  # on the number of alternatives


class _ModelCard(BaseModel):
    id: str
    owned_by: str | None = None
    max_model_len: int | None = None
    context_length: int | None = None


class ModelCards(BaseModel):
    data: list[_ModelCard]


class _Logprobs(BaseModel):
    """Parallel arrays, as OpenAI documents them, or `content`, as in its chat API."""

    tokens: list[str] | None = None
    token_logprobs: list[float | None] | None = None
    top_logprobs: list[dict[str, float | None] | None] | None = None
    content: list[SampledToken] | None = None

    def entries(self) -> list[SampledToken]:
        if self.content:
            return self.content
        tokens, logprobs = self.tokens or [], self.token_logprobs or []
        tops = self.top_logprobs or [None] * len(tokens)
        if not len(tokens) == len(logprobs) == len(tops):
            raise BadNumbers("lists of tokens and log-probabilities that differ in length")
        return [
            SampledToken(
                token=token,
                logprob=logprob,
                top_logprobs=[TokenLogprob(token=t, logprob=p) for t, p in (top or {}).items()],
            )
            for token, logprob, top in zip(tokens, logprobs, tops, strict=True)
        ]


class _Choice(BaseModel):
    text: str | None = None
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None

    def entries(self) -> list[SampledToken]:
        return self.logprobs.entries() if self.logprobs else []


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class _OpenAIChunk(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


class OpenAIBackend(ServerBackend):
    _rows_at_once = 8

    def __init__(self, connection: Connection, settings: Settings, monitor: Monitor) -> None:
        super().__init__(connection, settings, monitor)
        base, card = self._find_model(settings.model, monitor)
        self._path = f"{base}/completions"
        self._model_id = card.id

        self._sampling: Body = {"top_p": 1, "frequency_penalty": 0, "presence_penalty": 0}
        self._stream_options = {"include_usage": True}
        if card.owned_by == "llamacpp":
            self._served = LlamaCppModel.ask(connection, card.id, monitor)
            self._sampling = {**self._sampling, **llamacpp.PLAIN_SAMPLING}
        else:
            self._served = vllm.VllmModel.ask(connection, card.id, monitor)
            if self._served or card.owned_by == "vllm":
                self._sampling = {**self._sampling, **vllm.PLAIN_SAMPLING}
                # Shows a truncated prompt at once, since a stop rule seldom waits for the end.
                self._stream_options["continuous_usage_stats"] = True
        told = card.max_model_len or card.context_length or (self._served and self._served.window)
        self._window = told or self._window

        self._probe_within_limit(settings, monitor)

    def _find_model(self, wanted: str, monitor: Monitor) -> tuple[str, _ModelCard]:
        """The path under which the API lies, and the model."""
        base, models = list_models(self._connection, monitor)
        if models is None:
            if wanted:
                models = ModelCards(data=[_ModelCard(id=wanted)])
            else:  # for the server's own account of what is wrong
                models = self._connection.call(f"{base}/models", None, ModelCards, monitor)
        cards = {card.id: card for card in models.data}
        if [card.owned_by for card in models.data] == ["llamacpp"]:
            wanted = ""  # it answers to any name
        return base, cards[self._choose_model(wanted, list(cards))]

    def _probe_within_limit(self, settings: Settings, monitor: Monitor) -> None:
        """Asks for fewer alternatives until the server agrees."""
        while True:
            try:
                return self._probe(settings.prompt_style, monitor)
            except Refused as error:
                stated = re.findall(r"max allowed: (\d+)", str(error))
                limits = [n for n in (*map(int, stated), *_USUAL_LIMITS) if 1 < n < self._top_k]
                if error.status not in (400, 422) or not limits:
                    raise
                self._top_k = limits[0]

    def _body(self, completion: Completion) -> Body:
        return {
            **self._sampling,
            "model": self._model_id,
            "prompt": completion.text,
            "max_tokens": completion.max_tokens,
            "temperature": completion.temperature,
            "seed": completion.seed,
            "logprobs": self._top_k,
            "stream": True,
            "stream_options": self._stream_options,
        }

    def _reader(self, completion: Completion) -> StreamReader:
        return _OpenAIReader(self._connection, completion, self._top_k)

    def _score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        overlap = self._overlap(prompt.text, monitor)
        head = self._template.fill(backed_up(prompt, overlap))
        kept = prompt.text[: len(prompt.text) - overlap]
        whole = head + prompt.text[len(kept) :] + text

        steps: list[Step] = []
        end = 0
        for group in self._echo(whole, monitor):
            start, end = end, end + len(group.text)
            if end <= len(head):
                continue
            shared = head[start:]  # of a token that starts in the prompt and ends in the text
            if kept.endswith(shared) and head.endswith(kept):
                overlap += len(shared.encode())
            else:
                group = replace(group, text=group.text.removeprefix(shared))
            steps.append(_step(_floored(group), self._top_k))
        if end != len(whole):
            raise BadNumbers("log-probabilities for only part of the text")
        return Trace(tuple(steps), "end", overlap)

    def _echo(self, text: str, monitor: Monitor) -> Iterator[Group]:
        """The tokens of `text`, each with the model's distribution at its place."""
        self._check_fit(self._count(text, monitor) + 1)
        body = {
            **self._sampling,
            "model": self._model_id,
            "prompt": text,
            "echo": True,
            "max_tokens": 1,  # some servers take 0 for no limit
            "temperature": 1,
            "logprobs": self._top_k,
        }
        reply = self._connection.call(self._path, body, _OpenAIChunk, monitor)
        entries = reply.choices[0].entries() if reply.choices else []
        written = reply.usage.completion_tokens if reply.usage else None
        del entries[max(len(entries) - (1 if written is None else written), 0) :]
        if entries and is_control(entries[0].token) and not text.startswith(entries[0].token):
            del entries[0]
        return Aligner().feed(text, entries)


def list_models(connection: Connection, monitor: Monitor) -> tuple[str, ModelCards | None]:
    """The path under which the API lies, or most likely does, and its models if it lists them."""
    bases = connection.address.api_bases
    for base in bases:
        if models := connection.call_if_supported(f"{base}/models", None, ModelCards, monitor):
            return base, models
    return bases[0], None


class _OpenAIReader:
    def __init__(self, connection: Connection, completion: Completion, top_k: int) -> None:
        self._connection = connection
        self._top_k = top_k
        self._aligner = Aligner()
        self._stop: Stop | None = None
        # Uncounted, a prompt still has a token for nearly every word.
        words = len(completion.head.split())
        self._fewest_tokens = completion.tokens if completion.counted else words * 3 // 4

    def read(self, document: bytes) -> Iterator[Step | Stop]:
        chunk = self._connection.parse(document, _OpenAIChunk)
        seen = chunk.usage.prompt_tokens if chunk.usage else None
        if seen and seen < self._fewest_tokens:
            raise self._connection.truncated()
        for choice in chunk.choices[:1]:
            for event in self._steps(choice.text or "", choice.entries()):
                if isinstance(event, Step) or not choice.finish_reason:
                    yield event
            if choice.finish_reason in ("stop", "eos", "eos_token", "length"):
                self._stop = "length" if choice.finish_reason == "length" else "end"
            elif choice.finish_reason:
                reason = self._connection.address.quote(choice.finish_reason)
                raise FalterError(
                    f'The server at {self._connection.address} gave up on its answer ("{reason}"). '
                    "See its log, and try again."
                )
        # The count of the prompt's tokens may follow the last token, in a chunk of its own.
        if self._stop and seen:
            yield self._stop

    def cut_short(self) -> Stop | None:
        return self._stop

    def _steps(self, text: str, entries: list[SampledToken]) -> Iterator[Step | Stop]:
        if entries and entries[0].id is not None:
            yield from llamacpp.read_entries(text, entries, self._top_k)
            return
        end = next((i for i, entry in enumerate(entries) if is_control(entry.token)), None)
        if end is not None:
            # The text leaves control tokens out, or spells them; what follows one is not wanted.
            after = "".join(entry.token for entry in entries[end + 1 :])
            text = text.removesuffix(after).removesuffix(entries[end].token)
        for group in self._aligner.feed(text, entries[:end]):
            yield _step(group, self._top_k)
        if end is not None:
            yield "end"


def _step(group: Group, top_k: int) -> Step:
    """A group's step. An empty token is part of a character here, and not the end of the turn."""

    def named(entry: SampledToken) -> SampledToken:
        top = [c.model_copy(update={"token": c.token or UNKNOWN}) for c in entry.top_logprobs or ()]
        return SampledToken(token=entry.token or UNKNOWN, logprob=entry.logprob, top_logprobs=top)

    return replace(group, entries=tuple(map(named, group.entries))).step(top_k, is_control)


def _floored(group: Group) -> Group:
    entries = (e.model_copy(update={"logprob": floored(e.logprob)}) for e in group.entries)
    return replace(group, entries=tuple(entries))
