"""Each strategy's solution to each question, kept so that a run can be resumed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import xxhash
from pydantic import BaseModel

from falter.calibration.cluster import Worker
from falter.calibration.store import json_codec
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.evidence.strategies.solving import Solution, runs_code, solve
from falter.evidence.strategies.topics import VERSION, Strategy, Topic
from falter.models.backend import Monitor
from falter.sandbox.box import why_unavailable
from falter.studies.strategies.topics import NAMES

Solutions = dict[Strategy, dict[str, Solution]]  # by the question's text


class _StoredSolution(BaseModel):
    version: Literal[1] = 1
    solution: Solution


@dataclass(frozen=True)
class _Asked:
    id: str
    question: str


def _answer(
    strategy: Strategy, topic: Topic, worker: Worker, items: Sequence[_Asked]
) -> Iterator[tuple[str, _StoredSolution]]:
    questions = [each.question for each in items]
    for n, found in solve(worker.backend, strategy, topic, questions, Monitor(), worker.sandbox):
        yield items[n].id, _StoredSolution(solution=found)


def solutions_to(
    workers: Workers, strategies: Sequence[Strategy], topic: Topic, questions: Sequence[str]
) -> Solutions:
    if any(map(runs_code, strategies)) and (reason := why_unavailable()):
        raise FalterError(f"PAL and SBSC run the model's programs. {reason}")
    store = workers.store(json_codec(_StoredSolution), "strategies", f"{topic.name}-{VERSION}")
    digests = {each: xxhash.xxh3_64_hexdigest(ascii(each).encode()) for each in questions}
    found: Solutions = {}
    for strategy in strategies:
        items = [_Asked(f"{strategy}-{digest}", each) for each, digest in digests.items()]
        work = partial(_answer, strategy, topic)
        workers.run(f"Answering with {NAMES[strategy]}", work, items, store)
        found[strategy] = {each.question: store[each.id].solution for each in items}
    return found
