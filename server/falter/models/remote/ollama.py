"""Ollama, through its own API: its OpenAI-compatible completions carry no log-probabilities."""

from collections.abc import Callable, Iterator

from pydantic import BaseModel, Field, JsonValue

from falter.models.backend import Monitor
from falter.models.chat import Messages
from falter.models.remote import templates
from falter.models.remote.alignment import Aligner
from falter.models.remote.connection import Body, Connection
from falter.models.remote.logprobs import SampledToken, is_control
from falter.models.remote.server import Completion, ServerBackend, StreamReader
from falter.models.remote.templates import Template
from falter.settings import Settings
from falter_anchors.trace import Step, Stop

_MOST_ALTERNATIVES = 20
_MOST_REPEATS = 30  # after this many of one token, Ollama ends the stream without a word
_CONTROL_TYPE = 3  # in GGUF's tokenizer.ggml.token_type
_NEWLINE_AND_INDENT = "\u010a\u0120\u0120\u0120"  # as a byte-level vocabulary spells them
# Ollama loads the model again when such an option changes, so every request has the same ones.
# That is why none sets `shift` or `num_ctx`: other clients of the model would differ.
_RUNNER_OPTIONS: Body = {"draft_num_predict": 0}  # drafted tokens lack log-probabilities
# Overrides both Ollama's defaults and the Modelfile.
_PLAIN_SAMPLING: Body = {
    "top_k": 0,
    "top_p": 1,
    "min_p": 0,
    "typical_p": 1,
    "repeat_penalty": 1,
    "presence_penalty": 0,
    "frequency_penalty": 0,
    "stop": [],
}


class _OllamaModel(BaseModel):
    name: str
    context_length: int = 0


class OllamaModels(BaseModel):
    models: list[_OllamaModel]


class _Metadata(BaseModel, extra="allow"):
    architecture: str = Field("", alias="general.architecture")
    tokens: list[str] | None = Field(None, alias="tokenizer.ggml.tokens")
    token_types: list[int] | None = Field(None, alias="tokenizer.ggml.token_type")
    tokenizer: str = Field("", alias="tokenizer.ggml.model")
    splitter: str = Field("", alias="tokenizer.ggml.pre")
    bos_id: int | None = Field(None, alias="tokenizer.ggml.bos_token_id")
    adds_bos: bool | None = Field(None, alias="tokenizer.ggml.add_bos_token")

    def opening(self) -> str:
        """The token that the server puts before every prompt, if any."""
        # Where the file is silent, SentencePiece models get one. LFM2 always does.
        adds = self.tokenizer == "llama" if self.adds_bos is None else self.adds_bos
        if self.bos_id is None or not (adds or self.splitter == "lfm2"):
            return ""
        return "".join((self.tokens or [])[self.bos_id : self.bos_id + 1])

    def trained_window(self) -> int:
        length: JsonValue = (self.model_extra or {}).get(f"{self.architecture}.context_length")
        return length if isinstance(length, int) else 0


class _Details(BaseModel):
    capabilities: list[str] = []
    model_info: _Metadata | None = None


class _Rendering(BaseModel):
    rendered_template: str = ""


class _DebugReply(BaseModel):
    rendering: _Rendering = Field(alias="_debug_info")


class _OllamaChunk(BaseModel):
    done: bool
    response: str = ""
    done_reason: str = ""
    prompt_eval_count: int = 0
    eval_count: int = 0
    logprobs: list[SampledToken] | None = None


class OllamaBackend(ServerBackend):
    usual_url = "http://127.0.0.1:11434"
    _path = "/api/generate"
    # If a client hangs up between two chunks that come back to back, Ollama can block for ever
    # on the second and serve nobody. Hanging up the moment a token arrives invites just that.
    _grace_seconds = 0.1

    def __init__(self, connection: Connection, settings: Settings, monitor: Monitor) -> None:
        super().__init__(connection, settings, monitor)
        served = [m.name for m in connection.call("/api/tags", None, OllamaModels, monitor).models]
        wanted = settings.model.lower()
        matches = (name for name in served if name.lower() in (wanted, f"{wanted}:latest"))
        self._model = self._choose_model(next(matches, settings.model), served)
        self._top_k = _MOST_ALTERNATIVES

        body = {"model": self._model, "verbose": True}
        details = connection.call("/api/show", body, _Details, monitor)
        metadata = details.model_info or _Metadata.model_validate({})
        vocabulary = dict(zip(metadata.tokens or (), metadata.token_types or (), strict=False))
        self._controls = {token for token, kind in vocabulary.items() if kind == _CONTROL_TYPE}
        self._newline_ends_a_token = bool(vocabulary) and _NEWLINE_AND_INDENT not in vocabulary
        self._opening = metadata.opening()
        self._can_infill = "insert" in details.capabilities

        monitor.status("loading", f"Waiting for Ollama to load {self.name}")
        self._window = self._load(monitor) or self._window
        self._window = min(self._window, metadata.trained_window() or self._window)
        self._probe(settings.prompt_style, monitor)

    def _load(self, monitor: Monitor) -> int:
        """Loads the model, and returns the window that Ollama chose. Another would reload it."""
        body = {"model": self._model, "stream": False, "options": _RUNNER_OPTIONS}
        self._connection.call(self._path, body, _OllamaChunk, monitor)
        loaded = self._connection.call_if_supported("/api/ps", None, OllamaModels, monitor)
        models = loaded.models if loaded else []
        return next((model.context_length for model in models if model.name == self._model), 0)

    def _overlap(self, text: str, monitor: Monitor) -> int:
        # Qwen and Llama 3 join a newline to the code before it, and SmolLM to the indentation.
        blank = super()._overlap(text, monitor)
        indent = len(text) - len(text.rstrip(" \t"))
        return min(blank, indent) if self._newline_ends_a_token else blank

    def _chat_template(self, monitor: Monitor, insist: bool) -> Template | None:
        def render(messages: Messages) -> str:
            return self._render("/api/chat", {"messages": messages, "think": False}, monitor)

        return templates.chat_template(render)

    def _infill_template(self, monitor: Monitor) -> Template | None:
        if not self._can_infill:
            return None
        body = {"prompt": templates.PREFIX, "suffix": templates.SUFFIX}
        return templates.infill_template(self._render(self._path, body, monitor))

    def _render(self, path: str, prompt: Body, monitor: Monitor) -> str:
        body = {
            **prompt,
            "model": self._model,
            "stream": False,
            "options": {**_RUNNER_OPTIONS, "num_predict": 1},
            "_debug_render_only": True,
        }
        reply = self._connection.call_if_supported(path, body, _DebugReply, monitor)
        return reply.rendering.rendered_template.removeprefix(self._opening) if reply else ""

    def _body(self, completion: Completion) -> Body:
        return {
            "model": self._model,
            "prompt": completion.text,
            "raw": True,
            "think": False,
            "truncate": False,
            "logprobs": True,
            "top_logprobs": self._top_k,
            "stream": True,
            "options": {
                **_RUNNER_OPTIONS,
                **_PLAIN_SAMPLING,
                "num_predict": completion.max_tokens,
                "temperature": completion.temperature,
                "seed": completion.seed,
            },
        }

    def _reader(self, completion: Completion) -> StreamReader:
        return _OllamaReader(self._connection, self._window, self._is_control)

    def _is_control(self, token: str) -> bool:
        return token in self._controls or is_control(token)


class _OllamaReader:
    def __init__(
        self, connection: Connection, window: int, is_control: Callable[[str], bool]
    ) -> None:
        self._connection = connection
        self._window = window
        self._is_control = is_control
        self._aligner = Aligner()
        self._last = ""
        self._repeats = 0

    def read(self, document: bytes) -> Iterator[Step | Stop]:
        chunk = self._connection.parse(document, _OllamaChunk)
        read, written = chunk.prompt_eval_count, chunk.eval_count
        if read >= self._window - 1 or read + written > self._window:
            raise self._connection.truncated()
        self._repeats = self._repeats + 1 if chunk.response.strip() == self._last else 0
        self._last = chunk.response.strip()
        for group in self._aligner.feed(chunk.response, chunk.logprobs or ()):
            if self._is_control(group.text):
                yield "end"
            else:
                yield group.step(_MOST_ALTERNATIVES, self._is_control)
        if chunk.done and chunk.done_reason in ("stop", "length"):
            yield "end" if chunk.done_reason == "stop" else "length"

    def cut_short(self) -> Stop | None:
        return "length" if self._repeats >= _MOST_REPEATS else None
