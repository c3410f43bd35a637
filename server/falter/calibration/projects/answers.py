"""Has a model write each task's function in its project, as `generate` does."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import TRACES
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.projects.tasks import ProjectTask
from falter.calibration.projects.workspaces import workspace
from falter.calibration.rounds import in_rounds
from falter.calibration.workers import Workers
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


@contextmanager
def writer_in(
    worker: Worker, task: ProjectTask, arm: Arm, root: Path | None = None, **settings: Any
) -> Iterator[Writer]:
    """A writer for the task's stub, in a project that lacks the hidden tests."""
    with workspace(task, root) as place:
        own = settings | {"interpreter": place.interpreter}
        own |= {"watch": False} if arm == "outline" else {}
        syntax, stub = place.task()
        chosen = worker.settings.model_copy(update=own)
        with Job(worker.backend, chosen, Monitor(), syntax, place.path) as job:
            yield Writer(job, make_prompter(job, stub, recipe=RECIPES[arm]))


def _write(worker: Worker, task: ProjectTask, arm: Arm) -> Rounds[dict[str, Trace]]:
    # Tasks are written side by side, so each needs a copy of its project.
    with TemporaryDirectory() as root, writer_in(worker, task, arm, Path(root)) as writer:
        trace = yield from watched_rounds(writer)
        try:
            return {GREEDY: unless_empty(writer, make_draft(writer.task, trace)).trace}
        except NothingWritten:
            return {GREEDY: trace}


class FirstAnswers:
    """One arm's answers, which are written once and kept."""

    def __init__(self, workers: Workers, arm: Arm) -> None:
        self._workers, self._arm = workers, arm
        self._traces = workers.store(TRACES, "projects", f"{arm}-{VERSIONS[arm]}", "traces")

    def write(self, tasks: Sequence[ProjectTask]) -> None:
        work = in_rounds(partial(_write, arm=self._arm), at_once=MOST_WARM)
        self._workers.run(f"Writing with the {self._arm} prompt", work, tasks, self._traces)

    def draft(self, task: ProjectTask) -> Draft:
        return make_draft(task.blanked()[1], self._traces[task.id][GREEDY])
