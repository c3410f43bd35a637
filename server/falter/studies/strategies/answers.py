"""Each strategy's answer to each question."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import xxhash

from falter.calibration.cluster import Worker
from falter.errors import FalterError
from falter.evidence.strategies.solving import Solution, runs_code, solve
from falter.evidence.strategies.topics import VERSION, Strategy, Topic
from falter.models.backend import Monitor
from falter.sandbox.box import why_unavailable
from falter.studies.shared.rows import StudyRows
from falter.studies.strategies.topics import NAMES

Solutions = dict[Strategy, dict[str, Solution]]  # by the question's text


@dataclass(frozen=True)
class _Asked:
    id: str
    question: str


def _answer(
    strategy: Strategy, topic: Topic, worker: Worker, items: Sequence[_Asked]
) -> Iterator[tuple[str, Solution]]:
    questions = [each.question for each in items]
    for n, found in solve(worker.backend, strategy, topic, questions, Monitor(), worker.sandbox):
        yield items[n].id, replace(found, text="")


def solutions_to(
    rows: StudyRows, strategies: Sequence[Strategy], topic: Topic, questions: Sequence[str]
) -> Solutions:
    """The solutions, less their text, which would make the rows large."""
    if any(map(runs_code, strategies)) and (reason := why_unavailable()):
        raise FalterError(f"PAL and SBSC run the model's programs. {reason}")
    texts = list(dict.fromkeys(questions))
    items = [_Asked(xxhash.xxh3_64_hexdigest(ascii(each).encode()), each) for each in texts]
    found: Solutions = {}
    for strategy in strategies:
        name, doing = f"{topic.name}-{VERSION}-{strategy}", f"Answering with {NAMES[strategy]}"
        own = rows.part(name, Solution, items, doing, partial(_answer, strategy, topic))
        found[strategy] = dict(zip(texts, own, strict=True))
    return found
