"""The Cascading Amplification Index of a task's prompt, as a signal of a wrong function."""

from collections.abc import Iterator, Sequence

from pydantic import TypeAdapter

from falter.calibration.data import Problem
from falter.calibration.workers import Worker, Workers
from falter.evidence.writer import writer_for
from falter.models.local.inspector import Inspector
from falter.studies.shared.added_signal import describe_gain, first_answers
from falter.verbs.inspect.perturbation import amplification
from falter.verbs.inspect.runs import require_function, reword
from falter_anchors.rewording.operators import Perturber
from falter_anchors.syntax.task import body_task

_VERSION = 1
_Index: TypeAdapter[float | None] = TypeAdapter(float | None)  # none without a rewording


def measure_gain(workers: Workers, problems: Sequence[Problem]) -> str:
    answers = first_answers(workers, problems)
    own, store = [each.problem for each in answers], workers.store("mpd", f"risk-{_VERSION}")
    workers.run("Reading reworded tasks", _amplifications, own, store)
    found = {each.id: store.read(each.id, _Index.validate_json) for each in own}
    return describe_gain("the CAI", answers, {n: v for n, v in found.items() if v is not None})


def _amplifications(worker: Worker, problems: Sequence[Problem]) -> Iterator[tuple[str, bytes]]:
    backend, settings, monitor = worker.backend, worker.settings, worker.monitor
    inspector = Inspector(backend, monitor)
    for problem in problems:
        (syntax, task), index = problem.task(), None
        assert task.function
        perturber = Perturber(syntax, task.function, settings.seed)
        for perturbation in perturber.some(1, ("synonym", "inflection", "swap")):
            changed = reword(syntax, task.function, perturbation.replacements)
            own = body_task(changed, require_function(changed, task.function.head.start))
            writers = [
                writer_for(worker.job(text), each)
                for text, each in ((syntax, task), (changed, own))
            ]
            readings = inspector.read(
                [inspector.vocabulary.encode(each.prompt).tokens for each in writers]
            )
            index = amplification(*(each.states for each in readings))
        yield problem.id, _Index.dump_json(index)
