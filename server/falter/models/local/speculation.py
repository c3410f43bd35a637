"""Speculative decoding: proposes the next tokens cheaply. A wrong proposal costs only time."""

from collections.abc import Sequence

import numpy as np

from falter.models.local.runner import Feed, Integers, Runner

# Both were chosen on SmolLM2-1.7B's MBPP solutions.
_LONGEST_MATCH = 6  # after this many matching tokens, the draft model need not be asked
_MIN_CONFIDENCE = 0.45  # that all of the draft model's tokens so far are right


class Speculator:
    """Looks in the text so far and in sibling rows, then asks a draft model if there is one."""

    def __init__(self, draft_model: Runner | None = None) -> None:
        self.draft_model = draft_model

    def propose(
        self, key: int, tokens: Integers, siblings: Sequence[Integers], room: int
    ) -> list[int]:
        length, found = look_up(tokens, [*siblings, tokens])
        if self.draft_model is None or length >= _LONGEST_MATCH:
            return [int(token) for token in found[: min(room, length + 1)]]
        proposal: list[int] = []
        confidence = 1.0
        while len(proposal) < room and confidence >= _MIN_CONFIDENCE:
            logits = self.draft_model.forward([Feed(key, tokens, 1)])[0]
            proposal.append(int(logits.argmax()))
            confidence /= float(np.exp(logits - logits[proposal[-1]]).sum())
            tokens = np.append(tokens, proposal[-1])
        return proposal

    def release(self, key: int) -> None:
        if self.draft_model:
            self.draft_model.release(key)

    def close(self) -> None:
        if self.draft_model:
            self.draft_model.close()


def look_up(tokens: Integers, texts: Sequence[Integers]) -> tuple[int, Integers]:
    """What followed the longest, latest earlier occurrence of the last tokens, and its length."""
    best = (0, tokens[:0])
    for text in texts:
        ends = np.flatnonzero(text[:-1] == tokens[-1])
        length = 1
        while len(ends):
            if length >= best[0]:
                best = (length, text[ends[-1] + 1 :])
            if length >= min(_LONGEST_MATCH, len(tokens)):
                break
            ends = ends[(ends >= length) & (text[ends - length] == tokens[-1 - length])]
            length += 1
    return best
