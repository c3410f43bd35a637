"""Healing against plain resampling, with one ranking and one budget of generated tokens."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import typer
from pydantic import BaseModel

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import TRACES, unpack_traces
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.labels import passes
from falter.calibration.corpus.solving import BRANCH, GREEDY, SAMPLE
from falter.calibration.data import Problem, load_problems
from falter.calibration.rounds import in_rounds
from falter.calibration.statistics import mean, ratio, share, share_of
from falter.calibration.store import json_codec
from falter.calibration.tables import side_by_side, table
from falter.calibration.workers import Workers, one_by_one
from falter.cli.measuring import INTERVALS, Count, Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.evidence.alternatives import versions_of
from falter.evidence.failures import shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.queue import Rounds
from falter.evidence.runner import VersionRunner
from falter.verbs.repair.editing import acceptance_test, with_free_repairs
from falter.verbs.repair.healing import best_version, known_versions
from falter.verbs.repair.proposing import Interventions
from falter.verbs.repair.search import RepairMethod, RepairVersion, Search, resample
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft

Arm = Literal["plain", "heal"]
_VERSION = 2  # raise it with any change in what a search would try
_AT_ONCE = 6  # problems; more would push each other's prompts out of the cache
_FREE = ("import", "edit")
_WAYS = {
    "sample": "Another sample",
    "branch": "An untaken turn",
    "name": "A turn that avoids an undefined name",
    "told": "Told of the failing example",
    "import": "An added import",
    "edit": "A small edit (counted only where one passed)",
}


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


def measure_repair(workers: Workers, corpus: Corpus, compared: int) -> str:
    """Heals every problem, and compares that with resampling on the first `compared`."""
    first = np.array([corpus.passes(each) for each in corpus.problems])
    healed = run_arm(workers, corpus, "heal", len(corpus.problems))
    plain = run_arm(workers, corpus, "plain", compared)
    count = len(plain)
    columns = {"Healing": _column(first, healed)}
    if count < len(healed):
        columns[f"Healing, first {count}"] = _column(first[:count], healed[:count])
    columns["Plain resampling"] = _column(first[:count], plain)
    measures = side_by_side(["Measure", *columns], (each.items() for each in columns.values()))
    pairs = list(zip(healed, plain, strict=False))
    gaps = [100 * (own.passes - other.passes) for own, other in pairs]
    by_model = [100 * ((a.passes and a.way not in _FREE) - b.passes) for a, b in pairs]
    verdict = (
        f"Healing over plain resampling, on the same {count}: {mean(gaps, '+.1f')} points. "
        f"Healing alone solves {gaps.count(100)}, and resampling alone {gaps.count(-100)}. "
        f"Counting added imports and small edits as failures: {mean(by_model, '+.1f')} points."
    )
    return "\n\n".join([measures, verdict, _by_way(healed)])


def _column(first: np.ndarray, outcomes: Sequence[SearchOutcome]) -> dict[str, str]:
    final, count = np.array([each.passes for each in outcomes]), len(outcomes)
    greedy = [each.first_tokens for each in outcomes]
    spent = [each.first_tokens + sum(one.tokens for one in each.tries) for each in outcomes]
    changed = [each for each in outcomes if each.way != "original"]
    return {
        "pass@1 of the first answer": share_of(first),
        "pass@1 after the search": share_of(final),
        "Gain, in points": mean(100 * (final.astype(float) - first), "+.1f"),
        "Generated tokens, against the first answers'": ratio(spent, greedy),
        "Correct functions broken": share_of(~final[first]),
        "Functions replaced": share(len(changed), count),
        "Of those, wrong though they show no failure": share_of(
            each.shows_no_failure and not each.passes for each in changed
        ),
        "pass@1 with the best of those that show no failure": share_of(
            each.is_reachable for each in outcomes
        ),
    }


def _by_way(outcomes: Sequence[SearchOutcome]) -> str:
    tries = [one for each in outcomes for one in each.tries]
    solved: Counter[str] = Counter(each.way for each in outcomes if each.passes)
    rows = [
        [
            words,
            share_of(each.shows_no_failure for each in own),
            sum(each.tokens for each in own),
            solved[way],
        ]
        for way, words in _WAYS.items()
        if (own := [each for each in tries if each.way == way])
    ]
    return table(["Healing's attempts", "Show no failure", "Tokens", "Chosen, and right"], rows)


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["humanevalplus", "mbppplus"], typer.Option("--set")] = "humanevalplus",
    problems: Count = 164,
    compared: Annotated[
        int, typer.Option(min=1, help="How many of them also get plain resampling.")
    ] = 164,
    ray: Ray = "",
) -> None:
    """Healing against plain resampling, at the same cost. Runs the code, in a sandbox."""
    chosen = load_problems(name, data, problems)
    with open_workers(flags, ray) as workers:
        corpus = Corpus(workers, name, chosen).build(observes=False)
        body = measure_repair(workers, corpus, compared)
        facts = (
            f"{workers.subject.model}, {len(chosen)} problems of {name}, with at most "
            f"{workers.settings.repair_tokens} more tokens for each. {INTERVALS}"
        )
    publish("Repair", facts, body)
