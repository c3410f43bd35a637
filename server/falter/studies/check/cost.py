"""What execution adds to the time of checking a pull request."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from falter.calibration.cluster import Worker
from falter.calibration.projects import ProjectTask, Split, load_tasks
from falter.calibration.statistics import mean, ratio
from falter.models.backend import Monitor
from falter.models.local.engine import Engine
from falter.operations import check_paths
from falter.project.project import Project
from falter.studies.check.pull_requests import committed
from falter.studies.check.rewriting import refactored
from falter_anchors.positions import Edit, apply_edits

LINES = 200


@dataclass(frozen=True)
class CostRow:
    lines: int
    reading: float  # seconds
    execution: float


def costs(worker: Worker, split: Split, count: int) -> dict[str, CostRow]:
    """Refactors about `LINES` lines, in each of the first projects whose tasks have so many."""
    edits: dict[str, list[tuple[ProjectTask, Edit, int]]] = defaultdict(list)
    for task in load_tasks(split):
        own, done = task.original, sum(each[2] for each in edits[task.project])
        if done < LINES and (source := refactored(own)):
            text = source[own.span.start : len(source) - len(own.source) + own.span.end]
            lines = (own.source[own.start : own.span.start] + text).count(b"\n") + 1
            edits[task.project].append((task, Edit(own.span, text), lines))
    full = [(name, each) for name, each in edits.items() if sum(e[2] for e in each) >= LINES]
    return {name: _cost(worker, each) for name, each in full[:count]}


def _cost(worker: Worker, edits: Sequence[tuple[ProjectTask, Edit, int]]) -> CostRow:
    def seconds(evidence: str) -> float:
        if isinstance(worker.backend, Engine):
            worker.backend.forget()
        chosen = {"evidence": evidence, "interpreter": place.interpreter}
        settings, start = worker.settings.model_copy(update=chosen), time.perf_counter()
        project = Project(settings, Monitor(), worker.holder, uses_cache=False, baseline="none")
        for file in check_paths(project, [place.folder], "HEAD").files():
            list(file.functions)
        return round(time.perf_counter() - start, 1)

    with committed(edits[0][0]) as place:
        for path, source in {task.path: task.original.source for task, _, _ in edits}.items():
            own = (edit for task, edit, _ in edits if task.path == path)
            (place.folder / path).write_bytes(apply_edits(source, own))
        return CostRow(sum(each[2] for each in edits), seconds("auto"), seconds("execution"))


def describe(rows: Sequence[CostRow]) -> str:
    reading, running = [each.reading for each in rows], [each.execution for each in rows]
    return (
        f"Each of {len(rows)} pull requests refactors functions of about {LINES} lines in one "
        f"project. With the model loaded, reading one takes {mean(reading, '.0f')} s. With "
        f"execution the whole check takes {mean(running, '.0f')} s, which is "
        f"{ratio(running, reading)} times as long."
    )
