"""Runs many tasks side by side, each of which asks the model in rounds."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import count
from typing import TypeVar

from falter.calibration.cluster import BatchWork, Item, Worker
from falter.models.backend import Backend, Monitor, Request
from falter_anchors.trace import Trace

_Value = TypeVar("_Value")
# Yields each round's requests, at least one, is sent their traces, and returns its result.
Rounds = Generator[Sequence[Request], list[Trace], _Value]


def _interleave(
    backend: Backend, tasks: Iterable[tuple[str, Rounds[_Value]]], at_once: float
) -> Iterator[tuple[str, _Value]]:
    """Yields each task's name and result, in the order in which they end."""
    unstarted, numbers = iter(tasks), count()
    waiting: deque[tuple[int, Request]] = deque()
    rounds: dict[int, tuple[str, Rounds[_Value], list[int]]] = {}  # by each unanswered request
    traces: dict[int, Trace] = {}
    ended: deque[tuple[str, _Value]] = deque()

    def advance(name: str, task: Rounds[_Value], answers: list[Trace] | None) -> None:
        try:
            requests = next(task) if answers is None else task.send(answers)
        except StopIteration as stop:
            return ended.append((name, stop.value))
        numbered = {next(numbers): each for each in requests}
        waiting.extend(numbered.items())
        rounds.update(dict.fromkeys(numbered, (name, task, list(numbered))))

    def supply() -> tuple[int, Request] | None:
        # Later rounds go first, while their prompt is still in the cache.
        while not waiting and len({name for name, _, _ in rounds.values()}) < at_once:
            if (task := next(unstarted, None)) is None:
                break
            advance(*task, None)
        return waiting.popleft() if waiting else None

    for number, trace in backend.stream(supply, Monitor()):
        traces[number] = trace
        name, task, asked = rounds.pop(number)
        if all(each in traces for each in asked):
            advance(name, task, [traces.pop(each) for each in asked])
        while ended:
            yield ended.popleft()
    yield from ended


def in_rounds(
    task: Callable[[Worker, Item], Rounds[_Value]], at_once: float = math.inf
) -> BatchWork[Item, _Value]:
    """The work of running `task` for each item."""
    return lambda worker, items: _interleave(
        worker.backend, ((each.id, task(worker, each)) for each in items), at_once
    )
