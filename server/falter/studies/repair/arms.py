"""Runs one way of searching on many problems at once, from the corpus's first answers."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from pydantic import BaseModel

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import TRACES, unpack_traces
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.labels import passes
from falter.calibration.corpus.solving import BRANCH, GREEDY, SAMPLE
from falter.calibration.data import Problem
from falter.calibration.rounds import Rounds, in_rounds
from falter.calibration.store import json_codec
from falter.calibration.workers import Workers, one_by_one
from falter.evidence.alternatives import versions_of
from falter.evidence.failures import shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.verbs.repair.editing import acceptance_test, with_free_repairs
from falter.verbs.repair.healing import best_version, known_versions
from falter.verbs.repair.search import Interventions, RepairMethod, RepairVersion, Search, resample
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft

Arm = Literal["plain", "heal"]
_VERSION = 1  # raise it with any change in what a search would try
_AT_ONCE = 6  # problems; more would push each other's prompts out of the cache


@dataclass(frozen=True)
class RepairItem:
    id: str
    arm: Arm
    problem: Problem
    traces: bytes  # packed: the corpus's before the search, and the search's after it


def _unpack_tried(problem: Problem, data: bytes) -> list[RepairVersion]:
    task, found = problem.task()[1], []
    for name, trace in unpack_traces(data).items():
        _, way, tokens = name.split()
        found.append(RepairVersion(way, make_draft(task, trace), int(tokens)))  # type: ignore[arg-type]
    return found


def _start(worker: Worker, item: RepairItem) -> Search:
    """Sets up the search. Both arms begin with the samples that `generate` has drawn anyway."""
    writer = worker.writer(item.problem)
    drafts = {n: make_draft(writer.task, t) for n, t in unpack_traces(item.traces).items()}
    first, budget = drafts[GREEDY], worker.settings.repair_tokens
    samples, branches = (
        [drafts[name] for name in drafts if name.startswith(kind)] for kind in (SAMPLE, BRANCH)
    )
    runner = VersionRunner(first, worker.sandbox, worker.settings.seed)
    if item.arm == "plain":
        known = known_versions(first, versions_of(first, samples, []))
        return Search(known, partial(resample, writer), partial(shows_no_failure, runner), budget)
    known = known_versions(first, versions_of(first, samples, branches))
    moves = Interventions(writer, runner, Ladder(writer).risk)
    return Search(known, moves, acceptance_test(writer, runner), budget)


def _search(worker: Worker, item: RepairItem) -> Rounds[dict[str, Trace]]:
    search = _start(worker, item)
    while requests := search.next_round():
        search.take((yield requests))
    return {f"{n} {e.method} {e.tokens}": e.draft.trace for n, e in enumerate(search.tried)}


class RepairAttempt(BaseModel):
    way: RepairMethod
    tokens: int
    shows_no_failure: bool


class SearchOutcome(BaseModel):
    way: RepairMethod
    passes: bool
    shows_no_failure: bool
    is_reachable: bool  # some version with no seen failure passes the tests
    first_tokens: int
    tries: list[RepairAttempt]


def _conclude(worker: Worker, item: RepairItem) -> SearchOutcome:
    """Ranks what the search tried, and runs the tests on the choice."""
    problem, sandbox = item.problem, worker.sandbox
    writer = worker.writer(problem)
    tried = _unpack_tried(problem, item.traces)
    runner = VersionRunner(tried[0].draft, sandbox, worker.settings.seed)
    if shows_no_failure(runner, tried[0].draft):
        tried = tried[:1]
    elif item.arm == "heal":
        tried = with_free_repairs(writer, tried, runner)
    best = best_version(tried, runner, Ladder(writer).risk)
    final = best.version if best else tried[0]
    verdicts = {
        each.draft: passes(sandbox, problem, each.draft.source)
        for each in tried
        if each.draft.is_whole and (each is final or shows_no_failure(runner, each.draft))
    }
    return SearchOutcome(
        way=final.method,
        passes=verdicts.get(final.draft, False),
        shows_no_failure=shows_no_failure(runner, final.draft),
        is_reachable=any(verdicts.values()),
        first_tokens=len(tried[0].draft.trace.steps),
        tries=[
            RepairAttempt(
                way=each.method,
                tokens=each.tokens,
                shows_no_failure=shows_no_failure(runner, each.draft),
            )
            for each in tried[1:]
        ],
    )


def run_arm(workers: Workers, corpus: Corpus, arm: Arm, count: int) -> list[SearchOutcome]:
    """Searches on the first `count` problems of the corpus."""
    problems, name = corpus.problems[:count], f"{arm}-{workers.settings.repair_tokens}-{_VERSION}"
    searches = workers.store(TRACES, "repair", corpus.name, name)
    outcomes = workers.store(json_codec(SearchOutcome), "repair", corpus.name, f"{name}-ends")
    items = [RepairItem(each.id, arm, each, corpus.traces.packed(each.id)) for each in problems]
    workers.run(f"Searching ({arm})", in_rounds(_search, _AT_ONCE), items, searches)
    items = [replace(e, traces=searches.packed(e.id)) for e in items if e.id not in outcomes]
    workers.run(f"Ranking and testing ({arm})", one_by_one(_conclude), items, outcomes)
    return [outcomes[each.id] for each in problems]
