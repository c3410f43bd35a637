"""The backend for llama-server."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from falter.models.backend import Monitor, Prompt
from falter.models.remote.connection import Body, Connection
from falter.models.remote.llamacpp.completions import PATH, PLAIN_SAMPLING, Chunk, read_entries
from falter.models.remote.llamacpp.model import LlamaCppModel
from falter.models.remote.llamacpp.scoring import GrammarScorer, encode_with
from falter.models.remote.server import Completion, ServerBackend, StreamReader, spell
from falter.models.remote.templates import PREFIX, PromptPart
from falter.settings import Settings
from falter_anchors.trace import Step, Stop, Trace


class _Meta(BaseModel):
    size: int = 0


class _ServedFile(BaseModel):
    id: str
    meta: _Meta | None = None


class _ServedFiles(BaseModel):
    data: list[_ServedFile]


class LlamaCppBackend(ServerBackend):
    usual_url = "http://127.0.0.1:8080"
    _path = PATH

    def __init__(self, connection: Connection, settings: Settings, monitor: Monitor) -> None:
        super().__init__(connection, settings, monitor)
        served = {
            m.id: m.meta for m in connection.call("/v1/models", None, _ServedFiles, monitor).data
        }
        # A server with one model answers to any name.
        model = self._choose_model(settings.model if len(served) > 1 else "", list(served))
        if (meta := served[model]) and meta.size:
            # Tells apart the files that a server has had under one name.
            self.quantisation = f"GGUF of {meta.size:,} bytes"
        self._served = self._model = LlamaCppModel.ask(connection, model, monitor)
        self._window = self._model.window or self._window
        self._scorer = GrammarScorer(self._model, self._top_k, monitor)
        self._probe(settings.prompt_style, monitor)

    def _encode(self, prompt: Prompt, fork: Sequence[Step], monitor: Monitor) -> list[int] | None:
        spelled, ids = _text_and_ids(fork)
        parts = [*self._template.parts(prompt), PromptPart(spelled, PREFIX)]
        if not self._model.spells_control(parts, monitor):
            return None
        return [token.id for token in self._model.encode(parts, monitor)] + ids

    def _score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        before, own = encode_with(self._model, self._template.parts(prompt), text, monitor)
        self._check_fit(len(before) + len(own))
        steps = self._scorer.steps(before, own, monitor)
        overlap = sum(len(token.text) for token in own) - len(text.encode())
        return Trace(tuple(steps), "end", overlap)

    def _body(self, completion: Completion) -> Body:
        spelled, ids = _text_and_ids(completion.fork)
        text = completion.head + spelled
        return {
            **PLAIN_SAMPLING,
            "model": self._model.name,
            "prompt": completion.ids or ([text, *ids] if ids else text),
            "n_predict": completion.max_tokens,
            "temperature": completion.temperature,
            "seed": completion.seed,
            "n_probs": self._top_k,
            "cache_prompt": True,
            "stream": True,
        }

    def _reader(self, completion: Completion) -> StreamReader:
        return _LlamaCppReader(self._connection, completion, self._top_k)


def _text_and_ids(fork: Sequence[Step]) -> tuple[str, list[int]]:
    """A fork as text, and then ids as far back as it has them: text may be split another way."""
    ids = [step.chosen.id for step in fork]
    spelled = max((i + 1 for i, id in enumerate(ids) if id is None), default=0)
    return spell(fork[:spelled]), [id for id in ids[spelled:] if id is not None]


@dataclass(frozen=True)
class _LlamaCppReader:
    connection: Connection
    completion: Completion
    top_k: int

    def read(self, document: bytes) -> Iterator[Step | Stop]:
        chunk = self.connection.parse(document, Chunk)
        if chunk.is_truncated(self.completion.tokens if self.completion.counted else 0):
            raise self.connection.truncated()
        yield from read_entries(chunk.content, chunk.completion_probabilities or (), self.top_k)
        if chunk.stop:
            yield "length" if chunk.stop_type == "limit" else "end"

    def cut_short(self) -> Stop | None:
        return None
