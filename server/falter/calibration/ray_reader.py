"""`falter check --ray`: a cluster's workers read the functions, and need none of the files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from falter.calibration.cluster import Cluster, Worker
from falter.errors import FalterError
from falter.evidence.context.used import UsedDeclarations, wants_leads
from falter.evidence.job import Job
from falter.facts import Facts, GivenFacts
from falter.project.cache import from_json, to_json
from falter.project.check import read_each
from falter.project.planning import FilePlan
from falter.project.project import Project
from falter.project.result_cache import Identity, identify
from falter.result import Result, final
from falter.settings import Settings
from falter.verbs.check import check
from falter_anchors.facts import Flaw
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition


@dataclass(frozen=True)
class _PlannedFunction:
    plan: FilePlan
    number: int
    flaws: tuple[Flaw, ...] = ()  # of its file, found where the project is
    declared: str | None = None  # likewise; none for a function that the model is not to read

    @property
    def id(self) -> str:
        return f"{self.plan.file.path}:{self.number}"


def _on_worker(worker: Worker, settings: Settings) -> Settings:
    return settings.model_copy(update={"threads": worker.settings.threads})


def _identify(worker: Worker, settings: Settings) -> Identity:
    own = _on_worker(worker, settings)
    return identify(Project(own, worker.monitor, worker.holder), own)


def _planned(plan: FilePlan, numbers: Sequence[int]) -> list[_PlannedFunction]:
    file = plan.file
    facts = Facts(file.path, file.language, plan.settings.interpreter)
    flaws = facts.flaws(file.syntax.source, Span(0, len(file.syntax.source))) if numbers else ()
    is_read = wants_leads(file.path, plan.settings)
    declared = UsedDeclarations(file.syntax, file.path).of
    sent = replace(plan, file=replace(file))  # without its syntax tree, which cannot be sent
    return [
        _PlannedFunction(sent, n, flaws, declared(file.functions[n]) if is_read else None)
        for n in numbers
    ]


def _check(planned: _PlannedFunction, job: Job, function: Definition) -> Iterator[Result]:
    if not isinstance(job.facts, GivenFacts):
        job.facts = GivenFacts(job.syntax, planned.flaws)
    job.declared = lambda function: planned.declared or ""
    return check(job, function, is_read=planned.declared is not None)


def _read(worker: Worker, functions: Sequence[_PlannedFunction]) -> Iterator[tuple[str, bytes]]:
    for each in functions:
        project = Project(_on_worker(worker, each.plan.settings), worker.monitor, worker.holder)
        file, verb = each.plan.file, partial(_check, each)
        yield (
            each.id,
            to_json(final(read_each(project, file, [file.functions[each.number]], verb))),
        )


class RayReader:
    """Results arrive in any order. Each is kept at once, and handed on when its turn comes."""

    def __init__(self, address: str, settings: Settings) -> None:
        if settings.evidence == "execution":
            raise FalterError(
                "Running code needs your project's files and packages, which a Ray worker lacks. "
                "Leave out --ray, or use --evidence agreement."
            )
        self._cluster = Cluster(address, settings)
        self._awaited: dict[str, _PlannedFunction] = {}
        self._arrived: dict[str, Result] = {}
        self._arrivals: Iterator[tuple[str, bytes]] = iter(())

    def identify(self, settings: Settings) -> Identity:
        return self._cluster.call(_identify, settings)

    def start(
        self, plans: Iterable[FilePlan], keep: Callable[[FilePlan, int, Result], None]
    ) -> None:
        functions = [each for plan in plans for each in _planned(plan, plan.numbers)]
        self._awaited, self._keep = {each.id: each for each in functions}, keep
        self._arrivals = self._cluster.run(_read, functions)

    def read(self, plan: FilePlan, number: int) -> Result:
        wanted, arrivals = _PlannedFunction(plan, number), self._arrivals
        if wanted.id not in self._awaited and wanted.id not in self._arrived:
            self._awaited[wanted.id] = wanted  # its kept result has turned out to be damaged
            arrivals = self._cluster.run(_read, _planned(plan, [number]))
        while wanted.id in self._awaited:
            name, data = next(arrivals)
            function, self._arrived[name] = self._awaited.pop(name), from_json(data, Result)
            self._keep(function.plan, function.number, self._arrived[name])
        return self._arrived.pop(wanted.id)

    def close(self) -> None:
        self._cluster.close()
