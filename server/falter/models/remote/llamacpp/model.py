"""What llama-server tells of a model: its window, tokenizer and templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import urlencode

from pydantic import BaseModel

from falter.models.backend import Monitor
from falter.models.chat import Messages
from falter.models.remote import templates
from falter.models.remote.connection import Connection
from falter.models.remote.logprobs import Byte
from falter.models.remote.templates import PromptPart, Template

# The template that llama.cpp reports for a model that has none, without its white space.
_GUESSED_TEMPLATE = (
    "{%-formessageinmessages-%}{{-'<|im_start|>'+message.role+''+message.content+'<|im_end|>'-}}"
    "{%-endfor-%}{%-ifadd_generation_prompt-%}{{-'<|im_start|>assistant'-}}{%-endif-%}"
)


class _SlotSettings(BaseModel):
    n_ctx: int = 0


class Properties(BaseModel):
    default_generation_settings: _SlotSettings
    chat_template: str = ""
    bos_token: str = ""


class TokenPiece(BaseModel):
    id: int
    piece: str | list[Byte]  # a list where the bytes are not whole characters

    @property
    def is_whole(self) -> bool:
        return isinstance(self.piece, str)

    @property
    def text(self) -> bytes:
        return self.piece.encode() if isinstance(self.piece, str) else bytes(self.piece)

    def spelled(self, text: bytes) -> "TokenPiece":
        """This token, standing for `text`, which its tokenizer may not have kept exactly."""
        return self if text == self.text else TokenPiece(id=self.id, piece=list(text))


class _Tokens(BaseModel):
    tokens: list[TokenPiece]


class _Rendered(BaseModel):
    prompt: str


@dataclass(frozen=True)
class LlamaCppModel:
    connection: Connection
    name: str
    properties: Properties

    @classmethod
    def ask(cls, connection: Connection, name: str, monitor: Monitor) -> "LlamaCppModel":
        path = f"/props?{urlencode({'model': name})}"
        return cls(connection, name, connection.call(path, None, Properties, monitor))

    @property
    def window(self) -> int:
        return self.properties.default_generation_settings.n_ctx

    def count(self, text: str, monitor: Monitor, timeout: float | None = None) -> int:
        return len(self.tokenize(text, monitor, opening=True, controls=True, timeout=timeout))

    def last_token(self, text: str, monitor: Monitor) -> str:
        tokens = self.tokenize(text, monitor)
        return tokens[-1].piece if tokens and isinstance(tokens[-1].piece, str) else ""

    def spells_control(self, parts: Sequence[PromptPart], monitor: Monitor) -> bool:
        """Whether the server would read a control token in the user's own text."""
        given = "".join(part.text for part in parts if part.marker)
        return self.tokenize(given, monitor) != self.tokenize(given, monitor, controls=True)

    def encode(
        self, parts: Sequence[PromptPart], monitor: Monitor, opening: bool = True
    ) -> list[TokenPiece]:
        """The tokens of a filled template. A control token that the user spelled stays text."""
        if not self.spells_control(parts, monitor):
            whole = "".join(part.text for part in parts)
            return self.tokenize(whole, monitor, opening=opening, controls=True)
        tokens = self.tokenize("", monitor, opening=opening)
        for is_given, alike in groupby(parts, lambda part: bool(part.marker)):
            text = "".join(part.text for part in alike)
            tokens += self.tokenize(text, monitor, controls=not is_given)
        return tokens

    def tokenize(
        self,
        text: str,
        monitor: Monitor,
        *,
        opening: bool = False,
        controls: bool = False,
        timeout: float | None = None,
    ) -> list[TokenPiece]:
        if not text and not opening:
            return []
        body = {
            "model": self.name,
            "content": text,
            "add_special": opening,
            "parse_special": controls,
            "with_pieces": True,
        }
        return self.connection.call("/tokenize", body, _Tokens, monitor, timeout).tokens

    def chat_template(self, monitor: Monitor, insist: bool) -> Template | None:
        source = "".join(self.properties.chat_template.split())
        if source in ("", _GUESSED_TEMPLATE) and not insist:
            return None

        def render(messages: Messages) -> str:
            body = {"model": self.name, "messages": messages, **templates.NO_THINKING}
            reply = self.connection.call_if_supported("/apply-template", body, _Rendered, monitor)
            return reply.prompt if reply else ""

        return templates.chat_template(render)

    def infill_template(self, monitor: Monitor) -> Template | None:
        body = {
            "model": self.name,
            "input_prefix": templates.PREFIX,
            "input_suffix": templates.SUFFIX,
            "n_predict": 1,
        }
        reply = self.connection.call_if_supported("/infill", body, _Rendered, monitor)
        if reply is None:
            return None
        # The server adds the opening token again to every prompt.
        return templates.infill_template(reply.prompt.removeprefix(self.properties.bos_token))
