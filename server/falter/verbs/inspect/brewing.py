"""The measures of "From Brewing to Resolution": when a model has a value, and whether it keeps it.

A linear probe tells whether a layer's state holds the digit. Context-Stripped Decoding (CSD)
tells whether the model itself can use it: the state is patched into a question without code.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, softmax

from falter.errors import FalterError
from falter.inspection import BrewingOutcome
from falter.models.backend import Prompt
from falter.models.local.inspector import Activations, Inspector
from falter.models.local.inspector.patches import UNPATCHED, Patch
from falter.models.local.runner import Floats
from falter.models.local.sampling import Distribution
from falter.verbs.inspect.digits import BARE_QUESTION, as_number, in_other_words, prompt_text

DIGITS = 10
_LIKELIEST = 30  # tokens, among which an answer's spellings are looked for
_TAIL_FROM, _CONFIDENT = 0.75, 0.5  # the paper's


class Asker:
    """Puts the paper's question to one model."""

    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector
        self._bare = self._encode(BARE_QUESTION)
        self._digits = [self._encode(f"{BARE_QUESTION}{digit}")[-1] for digit in range(DIGITS)]
        if [inspector.vocabulary.text(t) for t in self._digits] != [
            b"%d" % n for n in range(DIGITS)
        ]:
            raise FalterError(
                f"{inspector.engine.name} has no token for each digit, which inspecting a value "
                "needs. Choose another model."
            )

    def _encode(self, text: str) -> list[int]:
        return self.inspector.vocabulary.encode_whole(Prompt(text))

    def tokens(self, code: str, variable: str) -> list[int]:
        return self._encode(prompt_text(code, variable))

    def ask(self, code: str, *variables: str) -> list[Activations]:
        return self.inspector.read([self.tokens(code, each) for each in variables])

    def answer(self, logits: Floats, digit: str = "value") -> str:
        return self._said(int(logits.argmax()), digit)

    def _said(self, token: int, digit: str) -> str:
        text = self.inspector.vocabulary.text(token).decode(errors="replace")
        return as_number(text.strip(), digit)

    def support(self, code: str, variable: str, logits: Floats, digit: str) -> Floats:
        """The probability of the answer in `logits`: there, and then under each other wording."""
        said = self.answer(logits, digit)

        def chance(own: Floats) -> float:
            found = Distribution.of(own)
            spellings = [e for e in found.top[:_LIKELIEST].tolist() if self._said(e, digit) == said]
            return float(np.exp(own[spellings] - found.normaliser).sum())

        others = self.inspector.read([*map(self._encode, in_other_words(code, variable))])
        return np.array([chance(logits), *(chance(each.logits) for each in others)], np.float32)

    def is_right(self, said: str, value: int) -> bool:
        """Whether an answer is the first token of the value, which may have several digits."""
        own = self._encode(f"{BARE_QUESTION}{value}")[len(self._bare) :]
        return bool(own) and self.inspector.vocabulary.text(own[0]) == said.encode()

    def decode(self, states: Floats) -> Floats:
        """Decodes each layer's state by CSD: [layer, digit]."""
        patches = [UNPATCHED, *(Patch(layer, state) for layer, state in enumerate(states))]
        logits = self.inspector.patched(self._bare, patches)[:, self._digits]
        return np.asarray(softmax(logits[1:] - logits[0], axis=1))


@dataclass(frozen=True)
class Brewing:
    """Both readers' distributions for one question: [layer, digit]."""

    probed: Floats
    decoded: Floats

    @property
    def tail(self) -> slice:
        return slice(int(_TAIL_FROM * len(self.probed)), None)

    def probe_right(self, truth: int) -> NDArray[np.bool_]:
        return np.asarray(self.probed.argmax(axis=1) == truth)

    def both_right(self, truth: int) -> NDArray[np.bool_]:
        return np.asarray(self.probe_right(truth) & (self.decoded.argmax(axis=1) == truth))

    @property
    def probed_late(self) -> int:
        """The digit that the tail's probes read together."""
        return int(self.probed[self.tail].mean(axis=0).argmax())

    @property
    def settled_on(self) -> int | None:
        """The digit that CSD is confident of in the tail."""
        mean = self.decoded[self.tail].mean(axis=0)
        return int(mean.argmax()) if mean.max() >= _CONFIDENT else None

    def outcome(
        self, truth: int, answer: str, among: NDArray[np.bool_] | bool = True
    ) -> BrewingOutcome:
        """Classifies the run. Only the probes of the layers `among` count."""
        if not (self.probe_right(truth) & among).any():
            return "no brewing"
        if (self.both_right(truth) & among).any():
            return "resolved" if answer == str(truth) else "overprocessed"
        return "unresolved" if self.settled_on is None else "misresolved"

    @property
    def resolution_index(self) -> float:
        """From 0 to 1: how sure and how alike the two readers are in the tail."""
        probed, decoded = self.probed[self.tail], self.decoded[self.tail]
        apart = _entropy((probed + decoded) / 2) - (_entropy(probed) + _entropy(decoded)) / 2
        agreement = np.mean(probed.argmax(axis=1) == decoded.argmax(axis=1))
        sureness = 1 - _entropy(decoded) / np.log(DIGITS)
        return float(np.clip(sureness * (1 - apart / np.log(2)) * agreement, 0, 1))


def _entropy(distributions: Floats) -> float:
    """The mean entropy over layers."""
    return float(entr(distributions).sum(axis=1).mean())


def first_layer(holds: NDArray[np.bool_]) -> int | None:
    return int(holds.argmax()) if holds.any() else None
