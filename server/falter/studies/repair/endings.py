"""What a search ends with: the version that the ranking chooses, and what the tests say of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from falter.calibration.corpus.labels import passes
from falter.calibration.workers import Worker
from falter.evidence.failures import shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.sandbox.box import Sandbox
from falter.studies.repair.arms import Started, unpack_tried
from falter.verbs.repair.editing import with_free_repairs
from falter.verbs.repair.healing import best_version
from falter.verbs.repair.search import RepairMethod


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


@dataclass(frozen=True)
class Searched:
    started: Started
    tried: bytes

    @property
    def id(self) -> str:
        return self.started.id


def conclude(worker: Worker, items: Sequence[Searched]) -> Iterator[tuple[str, bytes]]:
    with Sandbox() as sandbox:
        for item in items:
            problem = item.started.problem
            writer = worker.writer(problem)
            tried = unpack_tried(problem, item.tried)
            runner = VersionRunner(tried[0].draft, sandbox, worker.settings.seed)
            if shows_no_failure(runner, tried[0].draft):
                tried = tried[:1]
            elif item.started.arm == "heal":
                tried = with_free_repairs(writer, tried, runner)
            best = best_version(tried, runner, Ladder(writer).risk)
            final = best.version if best else tried[0]
            verdicts = {
                each.draft: passes(sandbox, problem, each.draft.source)
                for each in tried
                if each.draft.is_whole and (each is final or shows_no_failure(runner, each.draft))
            }
            ending = SearchOutcome(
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
            yield item.id, ending.model_dump_json().encode()
