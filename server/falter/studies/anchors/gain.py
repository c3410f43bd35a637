"""Whether deformations tell wrong solutions to exercises from right ones."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, cast

from falter.calibration.cluster import Worker
from falter.calibration.corpus.labels import passes
from falter.calibration.data import Problem
from falter.calibration.generating import require_direct
from falter.evidence.queue import RequestQueue
from falter.evidence.writer import NothingWritten
from falter.studies.shared.added_signal import Case, describe_gain
from falter.studies.shared.rewordings import deformation_values, in_groups
from falter.studies.shared.rows import StudyRows
from falter.verbs.stress.variants import VariantWriter


@contextmanager
def _ordered(
    count: int, worker: Worker, problem: Problem, queue: RequestQueue
) -> Iterator[Callable[[], Case | None]]:
    syntax, task = problem.task()
    assert task.function
    writer = VariantWriter(worker.job(syntax), task.function, queue)
    writer.order(count)
    yield partial(_case, worker, problem, writer)


def _case(worker: Worker, problem: Problem, writer: VariantWriter) -> Case | None:
    """None without a whole answer, or where even the reference fails the tests."""
    try:
        _, clean, variants = writer.written()
    except NothingWritten:
        return None
    if not (draft := clean.draft).is_whole:
        return None
    is_right = passes(worker.sandbox, problem, draft.source)
    if not (is_right or passes(worker.sandbox, problem, problem.solution.encode())):
        return None
    return Case.of(draft, not is_right, deformation_values(draft, variants))


def measure_gain(rows: StudyRows, problems: Sequence[Problem], variants: int) -> str:
    require_direct(rows.workers.settings)
    kind, work = cast(Any, Case | None), in_groups(partial(_ordered, variants))
    found = rows.part(f"deformed-{variants}", kind, problems, "Rewording mbppplus", work)
    cases = {problem.id: each for problem, each in zip(problems, found, strict=True) if each}
    return describe_gain("deformations", cases)
