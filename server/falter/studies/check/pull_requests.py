"""Pull requests of one function each, in the projects of the corpus of real work."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from falter import git
from falter.calibration.cluster import Worker
from falter.calibration.data import subset
from falter.calibration.projects import ProjectTask, Split, load_tasks, workspace
from falter.calibration.projects.running import run_tests
from falter.calibration.projects.snapshots import projects_folder
from falter.calibration.projects.tasks import documented_functions, reference_text
from falter.calibration.projects.workspaces import Place
from falter.calibration.reading.faults import planted
from falter.calibration.reading.specimens import Version
from falter.calibration.store import ItemStore, json_codec
from falter.evidence.job import Job
from falter.models.backend import Monitor
from falter.project.changes import Changes
from falter.project.places import parse_place
from falter.sandbox.suite import Suite
from falter.studies.check.rewriting import refactored, with_new_rule
from falter.studies.check.rows import Row, row_of
from falter_anchors.behaviour import Call, CouldNotRun, ProjectTest
from falter_anchors.syntax.recovery import parse
from falter_anchors.trace.draft import given_draft

Kind = Literal["bugs", "refactorings", "new rules"]
_VERSION = 1  # raise it with any change in how they are made
_TRIES, _BUGS_A_TASK = 16, 3
_RAISES_TEXT = re.compile(rb"(?m)^\s*raise f?[\"']")  # no one writes that, and any run shows it


@dataclass(frozen=True)
class PullRequest:
    task: ProjectTask
    number: int
    source: bytes  # the task's file afterwards
    is_faulty: bool

    @property
    def id(self) -> str:
        return f"{self.task.id}#{self.number}"


def pull_requests(kind: Kind, split: Split, count: int, monitor: Monitor) -> list[PullRequest]:
    """Goes through the tasks in a fixed random order. What it makes is kept, and needs no model."""
    store = ItemStore(projects_folder() / f"changes-{_VERSION}" / kind, json_codec(list[str]))
    tasks, found = load_tasks(split), list[PullRequest]()
    for task in subset(tasks, len(tasks)):
        if len(found) >= count:
            break
        monitor.status("loading", f"Making {kind}: {len(found)} of {count}")
        if task.id not in store:
            store.put(task.id, store.codec.pack([each.decode() for each in _MAKERS[kind](task)]))
        made = enumerate(store[task.id])
        found += [PullRequest(task, n, each.encode(), kind == "bugs") for n, each in made]
    return sorted(found[:count], key=lambda each: tasks.index(each.task))


def _verdicts(task: ProjectTask, source: bytes) -> list[bool]:
    halves = (task.shown, task.hidden)
    run = run_tests(task.origin.snapshot(), halves, {task.path: source})
    return [run.passed.keys() >= set(half) for half in halves]


def _bugs(task: ProjectTask) -> list[bytes]:
    """Faults that the shown tests miss. A hidden one fails, which proves each to be a bug."""
    own, snapshot = task.original, task.origin.snapshot()
    assert own.function
    offset = own.function.head.start

    def passes(source: bytes, tests: Sequence[str]) -> bool:
        seen = suite.run(source, offset, [Call(each, test=ProjectTest(each)) for each in tests])
        return not isinstance(seen, CouldNotRun) and all(each.meets is not False for each in seen)

    every = planted(given_draft(own, reference_text(task)), task.id)
    faults = islice((each for each in every if not _RAISES_TEXT.search(each)), _TRIES)
    # The sandbox is quick, and only sifts. The label comes from plain pytest.
    with Suite(snapshot.folder / task.path, snapshot.interpreter) as suite:
        likely = (e for e in faults if passes(e, task.shown) and not passes(e, task.hidden))
        return [*islice((e for e in likely if _verdicts(task, e) == [True, False]), _BUGS_A_TASK)]


def _refactorings(task: ProjectTask) -> list[bytes]:
    source = refactored(task.original)
    return [source] if source and all(_verdicts(task, source)) else []


def _new_rules(task: ProjectTask) -> list[bytes]:
    source = with_new_rule(task.original)
    return [source] if source and all(_verdicts(task, source)) else []


_MAKERS: dict[Kind, Callable[[ProjectTask], list[bytes]]] = {
    "bugs": _bugs,
    "refactorings": _refactorings,
    "new rules": _new_rules,
}


@contextmanager
def committed(task: ProjectTask) -> Iterator[Place]:
    """The project without the task's hidden tests, as its repository's last commit."""
    with workspace(task) as place:
        place.path.write_bytes(task.original.source)
        commit_all(place.folder)
        yield place


def commit_all(folder: Path) -> None:
    who = ("-c", "user.name=Falter", "-c", "user.email=", "-c", "commit.gpgsign=false")
    git.require(folder, "add", "--all")
    git.require(folder, *who, "commit", "--quiet", "--no-verify", "--allow-empty", "-m", "Before")


def row_of_request(worker: Worker, request: PullRequest) -> Row:
    task, syntax = request.task, parse(request.source)
    function = documented_functions(syntax)[task.name]
    version = Version(task.original.source, function.head.start)
    with committed(task) as place:
        place.path.write_bytes(request.source)
        chosen = {"evidence": "execution", "tests": True, "interpreter": place.interpreter}
        settings = worker.settings.model_copy(update=chosen)
        with (
            closing(Changes("HEAD", print, [parse_place(place.path)])) as changes,
            Job(worker.backend, settings, Monitor(), syntax, place.path) as job,
        ):
            changed = job.against(changes.earlier(place.path, syntax, function))
            version = version.with_fault(request.source) if request.is_faulty else version
            return row_of(changed, function, version)
