"""Has a model write each task's function in its project, as `generate` does."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from falter.calibration.cluster import BatchWork, Worker
from falter.calibration.corpus.archive import TRACES
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import subset
from falter.calibration.projects.listing import load_tasks
from falter.calibration.projects.releases import Split
from falter.calibration.projects.tasks import ProjectTask
from falter.calibration.projects.workspaces import workspace
from falter.calibration.rounds import in_rounds
from falter.calibration.store import Codec, ItemStore, Record, json_codec
from falter.calibration.workers import Workers, one_by_one
from falter.evidence.context.recipes import RECIPES
from falter.evidence.job import Job
from falter.evidence.prompts import make_prompter
from falter.evidence.queue import Rounds
from falter.evidence.watching import unless_empty, watched_rounds
from falter.evidence.writer import NothingWritten, Writer
from falter.facts.pool import MOST_WARM
from falter.models.backend import Monitor
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

# "outline" is the baseline: the file's outline alone, and nothing watches the model.
Arm = Literal["default", "outline"]
# Raise an arm's number with any change in what it would write.
VERSIONS: dict[Arm, int] = {"default": 1, "outline": 1}


@dataclass(frozen=True)
class Answered:
    task: ProjectTask
    arm: Arm
    trace: Trace

    @property
    def id(self) -> str:
        return self.task.id

    def draft(self) -> Draft:
        return make_draft(self.task.blanked()[1], self.trace)


def some_tasks(split: Split, count: int | None) -> list[ProjectTask]:
    """A fixed random subset, with a file's tasks together, since their prompts start alike."""
    listed = load_tasks(split)
    return sorted(subset(listed, count), key=listed.index)


@contextmanager
def job_in(
    worker: Worker, task: ProjectTask, root: Path | None = None, **settings: Any
) -> Iterator[Job]:
    """A job on the task's file, in a project that lacks the hidden tests."""
    with workspace(task, root) as place:
        # What is kept is not told apart by these two.
        fixed = {"watch": True, "tests": True, "interpreter": place.interpreter}
        chosen = worker.settings.model_copy(update=settings | fixed)
        with Job(worker.backend, chosen, Monitor(), place.task()[0], place.path) as job:
            yield job


def writer_of(job: Job, task: ProjectTask, arm: Arm = "default") -> Writer:
    job = job.with_settings(watch=False) if arm == "outline" else job
    return Writer(job, make_prompter(job, task.blanked()[1], recipe=RECIPES[arm]))


def _write(worker: Worker, task: ProjectTask, arm: Arm) -> Rounds[dict[str, Trace]]:
    # Tasks are written side by side, so each needs a copy of its project.
    with TemporaryDirectory() as root, job_in(worker, task, Path(root)) as job:
        writer = writer_of(job, task, arm)
        trace = yield from watched_rounds(writer)
        try:
            return {GREEDY: unless_empty(writer, make_draft(writer.task, trace)).trace}
        except NothingWritten:
            return {GREEDY: trace}


class FirstAnswers:
    """One arm's answers. They are written once and kept, and so is what is learned of them."""

    def __init__(self, workers: Workers, arm: Arm = "default", state: str = "") -> None:
        """`state` tells the states of a user's project apart, whose tasks keep their names."""
        self.workers, self.arm, self._state = workers, arm, state
        self._traces = self._store("traces", TRACES)
        self.answered = cache(self._answered)  # every stage needs it, and a trace is slow to read

    def _store(self, stage: str, codec: Codec[Record]) -> ItemStore[Record]:
        arm = f"{self.arm}-{VERSIONS[self.arm]}"
        return self.workers.store(codec, "projects", self._state, arm, stage)

    def write(self, tasks: Sequence[ProjectTask]) -> None:
        work = in_rounds(partial(_write, arm=self.arm), at_once=MOST_WARM)
        self.workers.run(f"Writing with the {self.arm} prompt", work, tasks, self._traces)

    def _answered(self, task: ProjectTask) -> Answered:
        return Answered(task, self.arm, self._traces[task.id][GREEDY])

    def map(
        self,
        doing: str,
        function: Callable[[Worker, Answered], Record],
        tasks: Sequence[ProjectTask],
        stage: str,
        kind: type[Record],
    ) -> list[Record]:
        """What `function` makes of each task's answer. `stage` names its store."""
        return self.run(doing, one_by_one(function), tasks, stage, kind)

    def run(
        self,
        doing: str,
        work: BatchWork[Answered, Record],
        tasks: Sequence[ProjectTask],
        stage: str,
        kind: type[Record],
    ) -> list[Record]:
        self.write(tasks)
        store = self._store(stage, json_codec(kind))
        lacking = [self.answered(each) for each in tasks if each.id not in store]
        self.workers.run(doing, work, lacking, store)
        return [store[each.id] for each in tasks]
