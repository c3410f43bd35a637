"""Recovers each step's bytes from a server that spells tokens as strings.

A string cannot hold part of a character, so such a token arrives as U+FFFD or as nothing, and only
the text of the reply has the real bytes. The tokens of a split character become one step.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from falter.models.remote.logprobs import BadNumbers, SampledToken, checked_step, known
from falter_anchors.trace import Choice, Step

UNKNOWN = "\ufffd"


@dataclass(frozen=True)
class Group:
    """A piece of the text, and the tokens that wrote it."""

    text: str
    entries: tuple[SampledToken, ...]

    def step(self, top_k: int, is_control: Callable[[str], bool]) -> Step:
        """The first token's alternatives, and the probability of all the tokens together."""
        first, *rest = (self._checked(entry, top_k, is_control) for entry in self.entries)
        logprob = first.chosen.logprob + sum(step.chosen.logprob for step in rest)
        chosen = Choice(self.text.encode(), logprob)
        top = [chosen if choice == first.chosen else choice for choice in first.top]
        return Step(chosen, tuple(sorted(top, key=lambda choice: -choice.logprob)))

    @staticmethod
    def _checked(entry: SampledToken, top_k: int, is_control: Callable[[str], bool]) -> Step:
        def choice(token: str, logprob: float | None) -> Choice:
            text = b"" if is_control(token) else token.encode(errors="replace")
            return Choice(text, known(logprob))

        chosen = choice(entry.token, entry.logprob)
        top = [choice(other.token, other.logprob) for other in entry.top_logprobs or ()]
        if chosen not in top and not entry.token.isascii():
            # llama.cpp, under Ollama, spells a split character whole but lists its last token.
            top = [chosen if other.logprob == chosen.logprob else other for other in top]
        return checked_step(chosen, top, top_k)


class Aligner:
    """Pairs a reply's text with its tokens. The text may lag behind them, but never run ahead."""

    def __init__(self) -> None:
        self._text = ""
        self._entries: list[SampledToken] = []

    def feed(self, text: str, entries: Iterable[SampledToken]) -> Iterator[Group]:
        self._text += text
        self._entries += entries
        while self._text:
            if not self._entries:
                raise BadNumbers("text without log-probabilities")
            size = self._next_group()
            if size is None:
                return
            characters, tokens = size
            yield Group(self._text[:characters], tuple(self._entries[:tokens]))
            self._text = self._text[characters:]
            del self._entries[:tokens]

    def _next_group(self) -> tuple[int, int] | None:
        """How many characters and tokens belong together, or None until more text has come."""
        text, token = self._text, self._entries[0].token
        # SentencePiece tokens lose or gain a leading space when they are decoded alone.
        for spelling in (token, " " + token, token.removeprefix(" ")):
            if token and spelling and text.startswith(spelling):
                return len(spelling), 1
        if _is_partial(token):
            return self._split_character()
        if token.startswith(text):
            return None
        raise BadNumbers("log-probabilities for other tokens than those of its text")

    def _split_character(self) -> tuple[int, int]:
        tokens = [entry.token for entry in self._entries]
        count = next((i for i, token in enumerate(tokens) if not _is_partial(token)), len(tokens))
        wide = next((i for i, character in enumerate(self._text) if not character.isascii()), 0)
        if count == len(tokens):
            return len(self._text), count
        if not tokens[count - 1] and self._text.startswith(" " + tokens[count]):
            return 1, count  # no split character, but a lone SentencePiece space
        if not tokens[count - 1] and not tokens[count].isascii():
            # vLLM gives the whole character to the token that completes it.
            start = self._text.find(tokens[count])
            end, count = start + len(tokens[count]), count + 1
        else:
            start = end = self._text.find(tokens[count], wide + 1)
        if start < 0:
            raise BadNumbers("log-probabilities for other tokens than those of its text")
        return end, count


def _is_partial(token: str) -> bool:
    return not token or UNKNOWN in token
