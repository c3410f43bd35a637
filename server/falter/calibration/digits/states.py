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

VERSION = 3  # raise it with any change in the snippets or the question


@dataclass(frozen=True)
class SnippetStates:
    """What the model made of a snippet, with a row for each variable."""

    states: Floats  # [variable, layer, hidden]
    answers: NDArray[np.str_]
    are_right: NDArray[np.bool_]
    # For the last variable, or empty: CSD, and the answer's probability under each wording.
    decoded: Floats
    support: Floats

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
    answers = np.array([asker.answer(each.logits, snippet.family) for each in readings])
    are_right = np.array(list(map(asker.is_right, answers, snippet.digits.values())))
    if snippet.other is not None:
        are_right[-1] = bool(answers[-1]) and snippet.other.startswith(answers[-1])
    decoded = support = np.zeros(0, np.float32)
    if decodes:
        support = asker.support(snippet.code, snippet.variable, readings[-1].logits, snippet.family)
        decoded = asker.decode(states[-1])
    return SnippetStates(states, answers, are_right, decoded, support)
