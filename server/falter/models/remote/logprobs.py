"""The gate between a server's numbers and a trace: only a real distribution becomes a step."""

import math
import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import BaseModel, Field

from falter.errors import FalterError
from falter_anchors.trace import Choice, Step

# Servers write minus infinity as -9999, as null, or as the lowest float.
IMPOSSIBLE = -9999.0
_LEAST_LOGPROB = -100.0  # about the least that float32 holds
_ROUNDING = 1e-4
_GREATEST_MASS = 1.01
# How models spell control tokens. No ordinary single token looks like this.
_CONTROL = re.compile(
    r"<[|\uff5c][^\s<>]+[|\uff5c]>|</?s>|<(bos|eos|EOT|(start|end)_of_turn|file_sep|fim_\w+)>"
)

Byte = Annotated[int, Field(ge=0, le=255)]


class BadNumbers(FalterError):
    def __init__(self, problem: str) -> None:
        super().__init__(
            f"The server sent {problem}, so Falter cannot tell where the model doubts. "
            "Update the server, turn off its speculative decoding, or use a server that gives "
            "the model's own log-probabilities (llama.cpp, Ollama, vLLM)."
        )


class TokenLogprob(BaseModel):
    """A token in the format that llama.cpp, Ollama and OpenAI's chat API share."""

    token: str = ""
    logprob: float | None = None
    id: int | None = None
    bytes: list[Byte] | None = None


class SampledToken(TokenLogprob):
    top_logprobs: list[TokenLogprob] | None = None


def is_control(token: str) -> bool:
    return _CONTROL.fullmatch(token) is not None


def known(logprob: float | None) -> float:
    return IMPOSSIBLE if logprob is None else logprob


def floored(logprob: float | None) -> float | None:
    """Makes a token of given text very unlikely, where the server calls it impossible."""
    return _LEAST_LOGPROB if logprob is not None and logprob <= IMPOSSIBLE else logprob


def checked_step(chosen: Choice, alternatives: Iterable[Choice], top_k: int) -> Step:
    offered = list(alternatives)
    for choice in (chosen, *offered):
        if math.isnan(choice.logprob) or choice.logprob > _ROUNDING:
            raise BadNumbers(f"{choice.logprob} as a log-probability")
    if chosen.logprob <= IMPOSSIBLE:
        raise BadNumbers("a token without its log-probability")

    top = [choice for choice in offered if choice.logprob > IMPOSSIBLE]
    if len(top) < 2:
        raise BadNumbers("a token without the log-probabilities of its alternatives")
    if len(top) > 4 and len({choice.logprob for choice in top}) == 1:
        raise BadNumbers(f"the same log-probability, {top[0].logprob:g}, for every token")
    if not any(_is_same(choice, chosen) for choice in top):
        top.append(chosen)
    mass = sum(choice.probability for choice in top)
    if mass > _GREATEST_MASS:
        raise BadNumbers(f"log-probabilities whose probabilities add up to {mass:.2f}")

    top.sort(key=lambda choice: -choice.logprob)
    return Step(_capped(chosen), tuple(map(_capped, top[: min(top_k, len(offered))])))


def _is_same(one: Choice, other: Choice) -> bool:
    return one.text == other.text and abs(one.logprob - other.logprob) < _ROUNDING


def _capped(choice: Choice) -> Choice:
    return choice._replace(logprob=0.0) if choice.logprob > 0 else choice
