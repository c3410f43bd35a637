"""Scores given text on a server that only reports the tokens that it writes.

The server reports the model's own distribution whatever forced its choice, so it is made to write
the text. One grammar forces a run of tokens. A token that no grammar can force takes a request of
its own, which finds the tokens before it in the server's cache.
"""

from collections.abc import Sequence
from itertools import takewhile

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.remote.connection import Body, Exchange, Refused
from falter.models.remote.llamacpp.completions import PATH, PLAIN_SAMPLING, Chunk, as_choice
from falter.models.remote.llamacpp.model import LlamaCppModel, TokenPiece
from falter.models.remote.logprobs import BadNumbers, TokenLogprob, checked_step, floored, known
from falter.models.remote.templates import PREFIX, PromptPart
from falter.models.spelling import align_pieces
from falter_anchors.trace import Choice, Step

_OVERWHELMING = 1000.0  # a logit bias
_WIDENING = 16  # of the list of alternatives, until a token is found in it


def encode_with(
    model: LlamaCppModel, parts: Sequence[PromptPart], text: str, monitor: Monitor
) -> tuple[list[int], list[TokenPiece]]:
    """The tokens of the prompt, and those of `text` after it, which may overlap the prompt."""
    place = [part.marker for part in parts].index(PREFIX)
    joined = PromptPart(parts[place].text + text, PREFIX)
    before = model.encode([*parts[:place], joined], monitor)
    source = joined.text.encode()
    end, text_start = len(source), len(source) - len(text.encode())
    pieces = align_pieces([token.text for token in before[1:]], source)
    own: list[TokenPiece] = []
    # A fork's prompt is cut as text, so the overlap must not begin inside a character.
    while end > text_start or source[end] & 0xC0 == 0x80:
        if not (piece := next(pieces, None)):
            raise FalterError(
                f"The tokens of the server at {model.connection.address} do not spell the code "
                "that it was given. Update llama.cpp, or use --backend local."
            )
        own.append(before.pop().spelled(piece))
        end -= len(piece)
    before += model.encode(parts[place + 1 :], monitor, opening=False)
    return [token.id for token in before], own[::-1]


class GrammarScorer:
    def __init__(self, model: LlamaCppModel, top_k: int, monitor: Monitor) -> None:
        self._model = model
        self._connection = model.connection
        self._top_k = top_k
        # An ordinary token, for the server to write where it cannot write the text's own.
        self._filler = model.tokenize("a", monitor)[-1].id
        # An old server knows no tokens in a grammar, and one that drafts may not report them.
        self._grammars_work = True

    def steps(
        self, before: list[int], tokens: Sequence[TokenPiece], monitor: Monitor
    ) -> list[Step]:
        ids = before + [token.id for token in tokens]
        steps: list[Step] = []
        while len(steps) < len(tokens):
            if self._grammars_work:
                run = list(takewhile(lambda token: token.is_whole, tokens[len(steps) :]))
                steps += self._force(ids[: len(before) + len(steps)], run, monitor)
            if len(steps) < len(tokens):
                prompt = ids[: len(before) + len(steps)]
                steps.append(self._look_up(prompt, tokens[len(steps)], monitor))
        return steps

    def _force(self, prompt: list[int], run: list[TokenPiece], monitor: Monitor) -> list[Step]:
        """The steps of `run`, up to the first that the server does not write and report."""
        if not run:
            return []
        # llama-server aborts if a grammar allows no token, and it never allows some, such as NUL.
        # So the filler is allowed at every place, as a last resort.
        places = " ".join(f"(<[{token.id}]> | <[{self._filler}]>)" for token in run)
        body = {
            **self._body(prompt, {self._filler: -_OVERWHELMING}),
            "grammar": f"root ::= {places}",
            "n_predict": len(run),
            "stream": True,
        }
        steps: list[Step] = []
        try:
            with Exchange(self._connection, monitor) as exchange:
                exchange.start(0, PATH, body, streamed=True)
                # Only at the stream's end is the slot, with its cache, free for the next request.
                while document := exchange.receive()[1]:
                    chunk = self._checked(self._connection.parse(document, Chunk), prompt)
                    if chunk.content and not chunk.completion_probabilities:
                        self._grammars_work = False
                        return steps
                    for entry in chunk.completion_probabilities or ():
                        if len(steps) == len(run) or entry.id != run[len(steps)].id:
                            return steps
                        steps.append(self._step(run[len(steps)], entry, entry.top_logprobs))
                        exchange.progressed()
        except Refused as error:
            if not error.is_unsupported:
                raise
            self._grammars_work = False
        return steps

    def _look_up(self, prompt: list[int], token: TokenPiece, monitor: Monitor) -> Step:
        # The server reports no token that ends inside a character, and fails on one that begins
        # there. Such a token is found among the alternatives to the filler.
        body = self._body(prompt, {token.id if token.is_whole else self._filler: _OVERWHELMING})
        asked = self._top_k
        while True:
            body = {**body, "n_predict": 1, "n_probs": asked}
            chunk = self._checked(self._connection.call(PATH, body, Chunk, monitor), prompt)
            if not chunk.completion_probabilities:
                raise BadNumbers("text without log-probabilities")
            entry = chunk.completion_probabilities[0]
            top = entry.top_logprobs or []
            if found := next((each for each in (entry, *top) if each.id == token.id), None):
                return self._step(token, found, top)
            if len(top) < asked:
                raise BadNumbers("no log-probability for a token of the text")
            asked *= _WIDENING

    def _body(self, prompt: list[int], biases: dict[int, float]) -> Body:
        return {
            **PLAIN_SAMPLING,
            "model": self._model.name,
            "prompt": prompt,
            "logit_bias": list(biases.items()),
            "temperature": 0,
            "n_probs": self._top_k,
            "cache_prompt": True,
        }

    def _checked(self, chunk: Chunk, prompt: list[int]) -> Chunk:
        if chunk.is_truncated(len(prompt)):
            raise self._connection.truncated()
        return chunk

    def _step(self, token: TokenPiece, found: TokenLogprob, top: list[TokenLogprob] | None) -> Step:
        chosen = Choice(token.text, known(floored(found.logprob)), token.id)
        others = map(as_choice, (top or [])[: self._top_k])
        return checked_step(
            chosen, [chosen if c.id == token.id else c for c in others], self._top_k
        )
