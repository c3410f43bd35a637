"""Has a model read snippets, and keeps its states."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from falter.calibration.cluster import Worker
from falter.calibration.digits.snippets import Snippet
from falter.calibration.store import Codec
from falter.calibration.workers import Workers, one_by_one
from falter.models.local.runner import Floats
from falter.verbs.inspect.brewing import Asker

VERSION = 2  # raise it with any change in the snippets or the question


@dataclass(frozen=True)
class SnippetStates:
    """What the model made of a snippet, with a row for each variable."""

    states: Floats  # [variable, layer, hidden]
    answers: NDArray[np.str_]
    sureness: Floats
    are_right: NDArray[np.bool_]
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
    codec = Codec(SnippetStates.pack, SnippetStates.unpack)
    store = workers.store(codec, "brewing", f"{'decoded' if decodes else 'states'}-{VERSION}")
    # Neighbours then share the start of their code.
    in_order = sorted(snippets, key=lambda each: each.code)
    doing = "Reading and decoding" if decodes else "Reading snippets"
    workers.run(doing, one_by_one(partial(_read, decodes)), in_order, store)
    return [store[each.id] for each in snippets]


def _read(decodes: bool, worker: Worker, snippet: Snippet) -> SnippetStates:
    asker = Asker(worker.inspector)
    readings = asker.ask(snippet.code, *snippet.digits)
    states = np.stack([each.states for each in readings])
    answers = np.array([asker.answer(each.logits) for each in readings])
    decoded = asker.decode(states[-1]) if decodes else np.zeros(0, np.float32)
    sureness = np.array([each.sureness for each in readings], np.float32)
    are_right = np.array(list(map(asker.is_right, answers, snippet.digits.values())))
    return SnippetStates(states, answers, sureness, are_right, decoded)
