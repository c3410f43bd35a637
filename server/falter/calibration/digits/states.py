"""Has a model read snippets, and keeps its states."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from falter.calibration.digits.snippets import Snippet
from falter.calibration.workers import Worker, Workers
from falter.models.local.inspector import Inspector
from falter.models.local.runner import Floats
from falter.verbs.inspect.brewing import Asker

VERSION = 1  # raise it with any change in the snippets or the question


@dataclass(frozen=True)
class SnippetStates:
    """A row for each of a snippet's variables."""

    states: Floats  # [variable, layer, hidden]
    answers: NDArray[np.str_]
    decoded: Floats  # CSD for the last variable, or empty

    def pack(self) -> bytes:
        np.savez(buffer := io.BytesIO(), **asdict(self))
        return buffer.getvalue()

    @classmethod
    def unpack(cls, data: bytes) -> "SnippetStates":
        return cls(**np.load(io.BytesIO(data)))


def read_snippets(
    workers: Workers, snippets: Sequence[Snippet], decodes: bool
) -> list[SnippetStates]:
    store = workers.store("brewing", f"{'decoded' if decodes else 'states'}-{VERSION}")
    # Neighbours then share the start of their code.
    in_order = sorted(snippets, key=lambda each: each.code)
    doing = "Reading and decoding" if decodes else "Reading snippets"
    workers.run(doing, _read_and_decode if decodes else _read, in_order, store)
    return [store.read(each.id, SnippetStates.unpack) for each in snippets]


def _read(
    worker: Worker, snippets: Sequence[Snippet], decodes: bool = False
) -> Iterator[tuple[str, bytes]]:
    asker = Asker(Inspector(worker.backend, worker.monitor))
    for snippet in snippets:
        readings = asker.ask(snippet.code, *snippet.digits)
        states = np.stack([each.states for each in readings])
        answers = np.array([asker.answer(each.logits) for each in readings])
        decoded = asker.decode(states[-1]) if decodes else np.zeros(0, np.float32)
        yield snippet.id, SnippetStates(states, answers, decoded).pack()


def _read_and_decode(worker: Worker, snippets: Sequence[Snippet]) -> Iterator[tuple[str, bytes]]:
    return _read(worker, snippets, decodes=True)
