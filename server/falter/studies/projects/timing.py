"""The wait for the first findings, against that with the file's outline alone."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from falter.calibration.cluster import Worker
from falter.calibration.projects import ProjectTask
from falter.calibration.projects.answers import Arm, job_in, writer_of
from falter.calibration.statistics import mean, ratio
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.evidence.ladder import Ladder
from falter.evidence.watching import write_watched
from falter.evidence.writer import NothingWritten
from falter.models.local.engine import Engine
from falter.profiles import choose_profile, subject_of
from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence
from falter_anchors.risk.estimate import estimate_risk


@dataclass(frozen=True)
class TimedRow:
    outline: float  # seconds
    default: float


def _seconds(worker: Worker, task: ProjectTask, arm: Arm) -> float:
    if not isinstance(engine := worker.backend, Engine):
        raise FalterError("The time is measured on the local engine. Leave it out of --parts.")
    engine.forget()
    with job_in(worker, task) as job, suppress(NothingWritten):
        start = time.perf_counter()
        writer = writer_of(job, task, arm)
        draft = write_watched(writer)
        if arm == "default":
            next(Ladder(writer).climb(draft))
        elif draft.tokens:  # the baseline does not wait for the analyser
            profile = choose_profile(subject_of(engine), job.settings).profile
            assess(draft, Evidence(), estimate_risk(draft, Evidence(), profile, "balanced"))
    return time.perf_counter() - start


def timed(workers: Workers, tasks: Sequence[ProjectTask]) -> Iterator[tuple[str, TimedRow]]:
    """Times each task alone, with nothing read before it. The arms take turns to go first."""
    for number, task in enumerate(tasks):
        workers.monitor.status("loading", f"Timing: {number} of {len(tasks)}")
        arms: list[Arm] = ["default", "outline"] if number % 2 else ["outline", "default"]
        seconds = {arm: round(_seconds(workers.local, task, arm), 2) for arm in arms}
        yield task.id, TimedRow(**seconds)


def describe(rows: Sequence[TimedRow]) -> str:
    before, after = [each.outline for each in rows], [each.default for each in rows]
    return (
        f"## Time\n\nThe first findings take {mean(after, '.1f')} s, with the model loaded and "
        "nothing read ahead. The analyser stays warm within a project, as in an editor. With the "
        f"outline they take {mean(before, '.1f')} s, so the ratio is {ratio(after, before)}."
    )
