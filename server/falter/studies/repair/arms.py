"""Runs one way of searching on many problems at once, from the corpus's first answers."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Literal

from falter.calibration.corpus.archive import pack_traces, unpack_traces
from falter.calibration.corpus.solving import BRANCH, GREEDY, SAMPLE
from falter.calibration.data import Problem
from falter.calibration.workers import Worker
from falter.evidence.alternatives import versions_of
from falter.evidence.failures import shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.models.backend import Monitor, Request
from falter.sandbox.box import Sandbox
from falter.verbs.repair.editing import acceptance_test
from falter.verbs.repair.healing import known_versions
from falter.verbs.repair.search import Interventions, RepairVersion, Search, resample
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft

Arm = Literal["plain", "heal"]
_AT_ONCE = 6  # problems; more would push each other's prompts out of the cache


@dataclass(frozen=True)
class Started:
    arm: Arm
    problem: Problem
    traces: bytes  # the corpus's

    @property
    def id(self) -> str:
        return self.problem.id


@dataclass
class _Running:
    item: Started
    search: Search
    answers: dict[int, Trace | None] = field(default_factory=dict)  # of the round, by number


def unpack_tried(problem: Problem, data: bytes) -> list[RepairVersion]:
    task, found = problem.task()[1], []
    for name, trace in unpack_traces(data).items():
        _, way, tokens = name.split()
        found.append(RepairVersion(way, make_draft(task, trace), int(tokens)))  # type: ignore[arg-type]
    return found


def _pack_tried(tried: Sequence[RepairVersion]) -> bytes:
    return pack_traces({f"{n} {e.method} {e.tokens}": e.draft.trace for n, e in enumerate(tried)})


def _start(worker: Worker, item: Started, sandbox: Sandbox) -> Search:
    """Both arms begin with the samples that `generate` has drawn anyway."""
    writer = worker.writer(item.problem)
    drafts = {n: make_draft(writer.task, t) for n, t in unpack_traces(item.traces).items()}
    first, budget = drafts[GREEDY], worker.settings.repair_tokens
    samples, branches = (
        [drafts[name] for name in drafts if name.startswith(kind)] for kind in (SAMPLE, BRANCH)
    )
    runner = VersionRunner(first, sandbox, worker.settings.seed)
    if item.arm == "plain":
        known = known_versions(first, versions_of(first, samples, []))
        return Search(known, partial(resample, writer), partial(shows_no_failure, runner), budget)
    known = known_versions(first, versions_of(first, samples, branches))
    moves = Interventions(writer, runner, Ladder(writer).risk)
    return Search(known, moves, acceptance_test(writer, runner), budget)


def search_all(worker: Worker, items: Sequence[Started]) -> Iterator[tuple[str, bytes]]:
    numbers, unstarted = count(), deque(items)
    waiting: deque[tuple[int, Request]] = deque()
    owners: dict[int, _Running] = {}
    ended: list[_Running] = []

    def go_on(running: _Running) -> None:
        requests = {next(numbers): each for each in running.search.next_round()}
        running.answers = dict.fromkeys(requests)
        waiting.extend(requests.items())
        owners.update(dict.fromkeys(requests, running))
        ended.extend([] if requests else [running])

    def results() -> Iterator[tuple[str, bytes]]:
        while ended:
            running = ended.pop()
            yield running.item.id, _pack_tried(running.search.tried)

    with Sandbox() as sandbox:

        def supply() -> tuple[int, Request] | None:
            while not waiting and unstarted and len(set(map(id, owners.values()))) < _AT_ONCE:
                item = unstarted.popleft()
                go_on(_Running(item, _start(worker, item, sandbox)))
            return waiting.popleft() if waiting else None

        for number, trace in worker.backend.stream(supply, Monitor()):
            running = owners.pop(number)
            running.answers[number] = trace
            answers = [each for each in running.answers.values() if each is not None]
            if len(answers) == len(running.answers):
                running.search.take(answers)
                go_on(running)
            yield from results()
        yield from results()
