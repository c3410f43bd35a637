"""What vLLM offers beside the OpenAI API: its tokenizer, and through that the model's templates."""

from dataclasses import dataclass

from pydantic import BaseModel

from falter.models.backend import Monitor
from falter.models.chat import INFILL_TOKENS, Messages
from falter.models.remote import templates
from falter.models.remote.connection import Body, Connection
from falter.models.remote.templates import Template

# Overrides the model's generation_config.json, from which vLLM takes its defaults.
PLAIN_SAMPLING: Body = {"top_k": -1, "min_p": 0, "repetition_penalty": 1}


class _TokenIds(BaseModel):
    tokens: list[int]
    max_model_len: int


class _Text(BaseModel):
    prompt: str


@dataclass(frozen=True)
class VllmModel:
    connection: Connection
    name: str
    window: int
    opening: tuple[int, ...]  # the tokens that the server puts before every prompt

    @classmethod
    def ask(cls, connection: Connection, name: str, monitor: Monitor) -> "VllmModel | None":
        """Asks the server about the model. None if it has no tokenizer like vLLM's."""
        body = {"model": name, "prompt": ""}
        reply = connection.call_if_supported("/tokenize", body, _TokenIds, monitor)
        return cls(connection, name, reply.max_model_len, tuple(reply.tokens)) if reply else None

    def count(self, text: str, monitor: Monitor, timeout: float | None = None) -> int:
        return len(self.opening) + len(self._tokenize(text, monitor, timeout))

    def last_token(self, text: str, monitor: Monitor) -> str:
        # Decoded alone, a SentencePiece token would lose a leading space.
        tokens = self._tokenize(text, monitor)[-8:]
        before = self._detokenize(tokens[:-1], monitor)
        return self._detokenize(tokens, monitor).removeprefix(before)

    def chat_template(self, monitor: Monitor, insist: bool) -> Template | None:
        def render(messages: Messages) -> str:
            body = {"model": self.name, "messages": messages, **templates.NO_THINKING}
            reply = self.connection.call_if_supported("/tokenize", body, _TokenIds, monitor)
            if reply is None:
                return ""
            tokens = reply.tokens
            if tuple(tokens[: len(self.opening)]) == self.opening:
                tokens = tokens[len(self.opening) :]
            return self._detokenize(tokens, monitor)

        return templates.chat_template(render)

    def infill_template(self, monitor: Monitor) -> Template | None:
        for prefix, suffix, middle in INFILL_TOKENS:
            if len(self._tokenize(prefix + suffix + middle, monitor)) == 3:
                pattern = prefix + templates.PREFIX + suffix + templates.SUFFIX + middle
                return templates.infill_template(pattern)
        return None

    def _tokenize(self, text: str, monitor: Monitor, timeout: float | None = None) -> list[int]:
        body = {"model": self.name, "prompt": text, "add_special_tokens": False}
        return self.connection.call("/tokenize", body, _TokenIds, monitor, timeout).tokens

    def _detokenize(self, tokens: list[int], monitor: Monitor) -> str:
        body = {"model": self.name, "tokens": tokens}
        return self.connection.call("/detokenize", body, _Text, monitor).prompt
