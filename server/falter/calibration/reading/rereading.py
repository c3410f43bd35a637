"""A backend that reads a function's twin only from the line where the two part."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from falter.calibration.corpus.archive import without_states
from falter.models.backend import Backend, Monitor, Prompt, Supply
from falter_anchors.positions import shared_start
from falter_anchors.trace import Trace


class PrefixReuse(Backend):
    """The traces are the same as without it, less their hidden states."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.name, self.weights = backend.name, backend.weights
        self.quantisation, self.capabilities = backend.quantisation, backend.capabilities
        self._seen: dict[Prompt, dict[str, Trace]] = {}

    def count_tokens(self, prompt: Prompt) -> int:
        return self._backend.count_tokens(prompt)

    def stream(self, supply: Supply, monitor: Monitor) -> Iterator[tuple[int, Trace]]:
        return self._backend.stream(supply, monitor)

    def score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        seen = self._seen.setdefault(prompt, {})
        if text not in seen:
            first = next(iter(seen.values()), None)
            trace = first and self._from_parting(first, prompt, text, monitor)
            trace = trace or self._backend.score(prompt, text, monitor)
            seen[text] = without_states(trace)
        return seen[text]

    def _from_parting(
        self, old: Trace, prompt: Prompt, text: str, monitor: Monitor
    ) -> Trace | None:
        same = shared_start(old.text[old.overlap :], text.encode())
        starts = accumulate((len(step.chosen.text) for step in old.steps), initial=-old.overlap)
        # Tokenizers cut before a space and a word, whatever follows.
        cuts = [
            (index, start)
            for index, (step, start) in enumerate(zip(old.steps, starts, strict=False))
            if 0 < start < same - 1
            and step.chosen.text[:1] == b" "
            and step.chosen.text[1:2].isalpha()
        ]
        if not cuts:
            return None
        index, start = cuts[-1]
        before, rest = text.encode()[:start].decode(), text.encode()[start:].decode()
        new = self._backend.score(replace(prompt, text=prompt.text + before), rest, monitor)
        return None if new.overlap else replace(old, steps=old.steps[:index] + new.steps)

    def close(self) -> None:
        self._seen.clear()
