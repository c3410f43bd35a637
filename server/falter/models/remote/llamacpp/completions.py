"""What every request to /completion holds, and the steps in its reply."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from falter.models.remote.connection import Body
from falter.models.remote.logprobs import (
    BadNumbers,
    SampledToken,
    TokenLogprob,
    checked_step,
    is_control,
    known,
)
from falter_anchors.trace import Choice, Step, Stop

PATH = "/completion"
# Overrides whatever samplers the server was started with.
PLAIN_SAMPLING: Body = {
    "samplers": ["temperature"],
    "mirostat": 0,
    "dynatemp_range": 0,
    "post_sampling_probs": False,
    "speculative.n_max": 0,  # recent builds ignore this
}


class Chunk(BaseModel):
    content: str
    stop: bool = False
    stop_type: str = ""
    truncated: bool = False
    tokens_evaluated: int | None = None
    completion_probabilities: list[SampledToken] | None = None

    def is_truncated(self, sent: int) -> bool:
        """Whether the model missed any of the tokens that were sent."""
        return self.truncated or 0 < (self.tokens_evaluated or 0) < sent


def read_entries(text: str, entries: Sequence[SampledToken], top_k: int) -> Iterator[Step | Stop]:
    """The steps of one chunk, whose tokens come with their ids and bytes."""
    if text and not entries:
        raise BadNumbers("text without log-probabilities")
    for entry in entries:
        chosen = as_choice(entry)
        if not chosen.text:
            yield "end"
            return
        top = [as_choice(candidate) for candidate in entry.top_logprobs or ()]
        # Of a split character only the last token is reported, with the bytes of them all.
        own = next((choice.text for choice in top if choice.id == chosen.id), None)
        if own is None and not chosen.text.isascii():
            chosen = chosen._replace(id=None)
        elif own and own != chosen.text and chosen.text.endswith(own):
            lead = chosen.text.removesuffix(own)
            chosen = chosen._replace(id=None)
            top = [Choice(lead + choice.text, choice.logprob) for choice in top]
        yield checked_step(chosen, top, top_k)


def as_choice(candidate: TokenLogprob) -> Choice:
    if is_control(candidate.token):
        text = b""
    elif candidate.bytes is None:
        text = candidate.token.encode(errors="replace")
    else:
        text = bytes(candidate.bytes)
    return Choice(text, known(candidate.logprob), candidate.id)
