"""What a search ends with: the version that the ranking chooses, and what the tests say of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import BaseModel

from falter.evidence.ladder import Judge
from falter.evidence.runner import Bench
from falter.evidence.writer import Writer
from falter.result import JobMonitor
from falter.sandbox.box import Sandbox
from falter.studies.corpus.labels import passes
from falter.studies.repair.arms import Started, unpack_tried
from falter.studies.spread import Station
from falter.verbs.repair.examiner import Examiner
from falter.verbs.repair.healing import choose, with_free_repairs
from falter.verbs.repair.search import Way


class Try(BaseModel):
    way: Way
    tokens: int
    will_do: bool


class Ending(BaseModel):
    way: Way
    passes: bool
    shows_no_failure: bool
    is_reachable: bool  # some version with no seen failure passes the tests
    first_tokens: int
    tries: list[Try]


@dataclass(frozen=True)
class Searched:
    started: Started
    tried: bytes

    @property
    def id(self) -> str:
        return self.started.id


def conclude(station: Station, items: Sequence[Searched]) -> Iterator[tuple[str, bytes]]:
    with Sandbox() as sandbox:
        for item in items:
            problem = item.started.problem
            writer = Writer(station.backend, station.settings, JobMonitor(), *problem.task())
            tried = unpack_tried(problem, item.tried)
            examiner = Examiner(tried[0].draft, Bench(sandbox), station.settings.seed)
            if examiner.will_do(tried[0].draft):
                tried = tried[:1]
            elif item.started.arm == "heal":
                tried = with_free_repairs(writer, tried, examiner)
            best = choose(tried, examiner, Judge(writer).risk)
            final = best.tried if best else tried[0]
            verdicts = {
                each.draft: passes(sandbox, problem, each.draft.source)
                for each in tried
                if each.draft.is_whole and (each is final or examiner.will_do(each.draft))
            }
            ending = Ending(
                way=final.way,
                passes=verdicts.get(final.draft, False),
                shows_no_failure=examiner.will_do(final.draft),
                is_reachable=any(verdicts.values()),
                first_tokens=len(tried[0].draft.trace.steps),
                tries=[
                    Try(way=each.way, tokens=each.tokens, will_do=examiner.will_do(each.draft))
                    for each in tried[1:]
                ],
            )
            yield item.id, ending.model_dump_json().encode()
