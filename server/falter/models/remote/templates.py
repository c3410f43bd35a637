"""Turns a prompt into the one string that a server continues.

A server's chat endpoint may close or trim an assistant's turn that is already begun, and its
infill endpoint may cut the prompt short. So each backend has its server lay out a prompt of
markers once, and fills in that template itself.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from falter.errors import FalterError
from falter.models.backend import Prompt, Style
from falter.models.chat import Render, chat_frame

INSTRUCTION = "FalterInstruction"
PREFIX = "FalterPrefix"
SUFFIX = "FalterSuffix"
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}

_MARKER = re.compile(f"({INSTRUCTION}|{PREFIX}|{SUFFIX})")
# Code tokenizers seldom do worse than this: four letters, four spaces or one other byte a token.
_SMALL_TOKEN = re.compile(rb"<\|\w+\|>| ?[A-Z]?[a-z]{1,4}| ?[A-Z]{1,2}| {1,4}|.", re.DOTALL)


class PromptPart(NamedTuple):
    text: str
    marker: str  # the place that the text fills; empty for the template's own text


@dataclass(frozen=True)
class Template:
    style: Style
    pattern: str

    def fill(self, prompt: Prompt) -> str:
        return "".join(part.text for part in self.parts(prompt))

    def parts(self, prompt: Prompt) -> list[PromptPart]:
        if prompt.instruction is not None and self.style != "chat":
            raise self._cannot("follow an instruction", "chat")
        if prompt.suffix is not None and self.style != "infill":
            raise self._cannot("fill in between two texts", "infill")
        if self.style == "chat" and prompt.instruction is None:
            return [PromptPart(prompt.text, PREFIX)]
        given = {INSTRUCTION: prompt.instruction, PREFIX: prompt.text, SUFFIX: prompt.suffix}
        return [
            PromptPart(given[piece] or "", piece) if piece in given else PromptPart(piece, "")
            for piece in _MARKER.split(self.pattern)
            if piece
        ]

    def _cannot(self, action: str, style: Style) -> FalterError:
        return FalterError(
            f"This job needs the model to {action}, but its prompt style is {self.style}. "
            f"Use a model that can, with prompt_style set to {style}."
        )


BASE = Template("base", PREFIX)


def chat_template(render: Render) -> Template | None:
    frame = chat_frame(render)
    return Template("chat", INSTRUCTION.join(frame) + PREFIX) if frame else None


def infill_template(rendered: str) -> Template | None:
    """The template in the server's rendering of `PREFIX` and `SUFFIX`."""
    if rendered.count(PREFIX) != 1 or rendered.count(SUFFIX) != 1:
        return None
    return Template("infill", rendered)


def estimate_tokens(text: str) -> int:
    """A count that errs on the high side, for a server that does not share its tokenizer."""
    return 1 + len(_SMALL_TOKEN.findall(text.encode()))
