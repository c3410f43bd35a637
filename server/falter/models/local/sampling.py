"""Sampling: from one row of logits to one step of a trace."""

from dataclasses import dataclass

import numpy as np

from falter.errors import FalterError
from falter.models.backend import TOP_K
from falter.models.local.runner import Floats, Integers
from falter.models.local.vocabulary import Vocabulary
from falter_anchors.trace import Choice, Step

_STRIDE = 16


@dataclass(frozen=True)
class Distribution:
    logits: Floats
    normaliser: float
    top: Integers  # likeliest first

    @classmethod
    def of(cls, logits: Floats) -> "Distribution":
        top = _top(logits)
        best = float(logits[top[0]]) if len(top) else np.nan
        normaliser = best + float(np.log(np.exp(logits - np.float32(best)).sum()))
        if not np.isfinite(normaliser):
            raise FalterError(
                "The model gave numbers that are not finite. Turn on `exact`; if that does "
                "not help, its weights are damaged, so download them again."
            )
        return cls(logits, normaliser, top)

    def step(self, token: int, vocabulary: Vocabulary, states: Floats | None = None) -> Step:
        ids = [token, *self.top.tolist()]
        logprobs = np.minimum(self.logits[ids].astype(float) - self.normaliser, 0).tolist()
        chosen, *top = map(Choice, map(vocabulary.text, ids), logprobs, ids)
        return Step(chosen, tuple(top), states if states is not None and states.size else None)

    def sample(
        self,
        temperature: float,
        random: np.random.Generator,
        pending: bytes,
        vocabulary: Vocabulary,
    ) -> int:
        """The next token, which agrees with `pending`, the rest of a prompt that was backed up."""

        def agreeing(tokens: Integers) -> list[int]:
            texts = ((token, vocabulary.text(token)) for token in tokens.tolist())
            return [
                token
                for token, text in texts
                if text and text[: len(pending)] == pending[: len(text)]
            ]

        allowed = self.top.tolist()
        if pending:
            allowed = agreeing(self.top) or agreeing(np.argsort(-self.logits))[:TOP_K] or allowed
        if temperature <= 0:
            return int(allowed[0])
        # Gumbel's trick: the best noisy score is a sample.
        scores = self.logits[allowed] / temperature + random.gumbel(size=len(allowed))
        return int(allowed[scores.argmax()])


def _top(logits: Floats) -> Integers:
    # The k-th best of a sample is a floor for the k best of all, and leaves little to sort.
    sample = logits[::_STRIDE]
    floor = np.partition(sample, -TOP_K)[-TOP_K] if len(sample) >= TOP_K else -np.inf
    candidates = np.flatnonzero(logits >= floor)
    return candidates[np.argsort(-logits[candidates], kind="stable")[:TOP_K]]
