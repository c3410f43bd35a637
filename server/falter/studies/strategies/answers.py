"""Each strategy's solution to each question, kept so that a run can be resumed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import xxhash
from pydantic import BaseModel

from falter.calibration.workers import Worker, Workers
from falter.errors import FalterError
from falter.evidence.strategies.solving import Solution, runs_code, solve
from falter.evidence.strategies.topics import VERSION, Strategy, Topic
from falter.models.backend import Monitor
from falter.sandbox.box import Sandbox, why_unavailable
from falter.studies.strategies.topics import NAMES

Solutions = dict[Strategy, dict[str, Solution]]  # by the question's text


class _Stored(BaseModel):
    version: Literal[1] = 1
    solution: Solution


@dataclass(frozen=True)
class Asked:
    strategy: Strategy
    topic: Topic
    question: str

    @property
    def id(self) -> str:
        return f"{self.strategy}-{xxhash.xxh3_64_hexdigest(ascii(self.question).encode())}"


def answer(worker: Worker, items: Sequence[Asked]) -> Iterator[tuple[str, bytes]]:
    with Sandbox() as sandbox:
        for (strategy, topic), group in groupby(items, lambda each: (each.strategy, each.topic)):
            alike = list(group)
            questions = [each.question for each in alike]
            for n, found in solve(worker.backend, strategy, topic, questions, Monitor(), sandbox):
                yield alike[n].id, _Stored(solution=found).model_dump_json().encode()


def solutions_to(
    workers: Workers, strategies: Sequence[Strategy], topic: Topic, questions: Sequence[str]
) -> Solutions:
    if any(map(runs_code, strategies)) and (reason := why_unavailable()):
        raise FalterError(f"PAL and SBSC run the model's programs. {reason}")
    store = workers.store("strategies", f"{topic.name}-{VERSION}")
    found: Solutions = {}
    for strategy in strategies:
        items = [Asked(strategy, topic, each) for each in dict.fromkeys(questions)]
        workers.run(f"Answering with {NAMES[strategy]}", answer, items, store)
        found[strategy] = {
            each.question: store.read(each.id, _Stored.model_validate_json).solution
            for each in items
        }
    return found
