"""Whether deformations tell wrong solutions to exercises from right ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from falter.calibration.cluster import Worker
from falter.calibration.data import Problem
from falter.calibration.generating import require_direct
from falter.evidence.queue import RequestQueue
from falter.evidence.writer import NothingWritten
from falter.models.backend import Monitor
from falter.studies.shared.added_signal import describe_gain, first_answers
from falter.studies.shared.rewordings import AT_ONCE, deformation_values
from falter.studies.shared.rows import StudyRows
from falter.verbs.stress.variants import VariantWriter
from falter_anchors.risk.features import Values


def _reword(
    count: int, worker: Worker, problems: Sequence[Problem]
) -> Iterator[tuple[str, Values]]:
    queue = RequestQueue(worker.backend, Monitor())
    for start in range(0, len(problems), AT_ONCE):
        writers = {}
        for problem in problems[start : start + AT_ONCE]:
            syntax, task = problem.task()
            assert task.function
            writers[problem.id] = VariantWriter(worker.job(syntax), task.function, queue)
            writers[problem.id].order(count)
        queue.run("")
        for name, writer in writers.items():
            values: Values = {}
            with suppress(NothingWritten):
                _, clean, variants = writer.written()
                values = deformation_values(clean.draft, variants)
            yield name, values


def measure_gain(rows: StudyRows, problems: Sequence[Problem], variants: int) -> str:
    require_direct(rows.workers.settings)
    answers = first_answers(rows.workers, problems)
    own, work = [each.problem for each in answers], partial(_reword, variants)
    found = rows.part(f"deformations-{variants}", Values, own, "Rewording mbppplus", work)
    added = {problem.id: values for problem, values in zip(own, found, strict=True) if values}
    return describe_gain("deformations", answers, added)
