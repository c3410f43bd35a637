"""The command of the study of perturbations, and its CAI as a signal of a wrong function."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, cast

import typer

from falter.calibration.cluster import Worker
from falter.calibration.data import Problem, load_problems
from falter.calibration.store import json_codec
from falter.calibration.workers import Workers
from falter.cli.measuring import INTERVALS, Data, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.evidence.writer import writer_for
from falter.models.local.inspector import require_local
from falter.studies.mpd.diagnoses import diagnose_all, programs, word_problems
from falter.studies.mpd.repairs import measure_repairs
from falter.studies.mpd.sections import describe
from falter.studies.shared.added_signal import RiskProblems, cases_of, describe_gain, first_answers
from falter.studies.shared.pairs import MostSteps
from falter.studies.shared.rows import StudyRows
from falter.verbs.inspect.perturbation import amplification
from falter.verbs.inspect.runs import require_function, reword
from falter_anchors.rewording.operators import Perturber
from falter_anchors.syntax.task import body_task

_VERSION = 1


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["gsm8k", "code"], typer.Option("--set")] = "gsm8k",
    problems: Annotated[int, typer.Option(min=1, help="Pairs. The paper: 677")] = 120,
    steps: MostSteps = None,
    held_out: Annotated[
        int | None,
        typer.Option(
            min=0, help="Pairs that test the repairs; 0 leaves them out. Default: a third"
        ),
    ] = None,
    risk_problems: RiskProblems = 0,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """Why answers change under rewording, and three repairs: arXiv 2604.01639, beside ours."""
    if name == "code" and steps:
        raise FalterError("--steps is for word problems. Leave it out, or --set.")
    pairs = programs(problems) if name == "code" else word_problems(data, problems, steps)
    held_out = len(pairs) // 3 if held_out is None else held_out
    if held_out >= len(pairs):
        raise FalterError(
            f"Of {len(pairs)} pairs, {held_out} cannot be held out. Raise --problems or --steps, "
            "or lower --held-out."
        )
    stubs = load_problems("mbppplus", data, risk_problems) if risk_problems else []
    with open_workers(flags, ray) as workers:
        require_local(workers.settings)
        diagnoses = diagnose_all(kept := StudyRows(workers, rows), name, pairs)
        parts = [describe(diagnoses)]
        if held_out:
            diagnosed = list(zip(pairs, diagnoses, strict=True))
            parts.append(measure_repairs(kept, name, diagnosed, held_out))
        if stubs:
            parts.append(measure_gain(workers, stubs))
        source = "generated programs" if name == "code" else "GSM8K"
        source += f", of at most {steps} steps" if steps else ""
        facts = f"{kept.model}, {len(pairs)} pairs from {source}."
    publish("Perturbation diagnostics", f"{facts} {INTERVALS}", *parts, machines=kept.file.machines)


def measure_gain(workers: Workers, problems: Sequence[Problem]) -> str:
    answers = first_answers(workers, problems)
    own = [each.problem for each in answers]
    store = workers.store(json_codec(cast(Any, float | None)), "mpd", f"risk-{_VERSION}")
    indices = workers.map("Reading reworded tasks", _amplification, own, store)
    found = {e.id: {"CAI": n} for e, n in zip(own, indices, strict=True) if n is not None}
    return describe_gain("the CAI", cases_of(answers, found))


def _amplification(worker: Worker, problem: Problem) -> float | None:
    """The Cascading Amplification Index of the task against a rewording, if there is one."""
    (syntax, task), inspector = problem.task(), worker.inspector
    assert task.function
    perturber = Perturber(syntax, task.function, worker.settings.seed)
    for perturbation in perturber.some(1, ("synonym", "inflection", "swap")):
        changed = reword(syntax, task.function, perturbation.replacements)
        own = body_task(changed, require_function(changed, task.function.head.start))
        writers = writer_for(worker.job(syntax), task), writer_for(worker.job(changed), own)
        readings = inspector.read([inspector.vocabulary.encode(e.prompt).tokens for e in writers])
        return amplification(*(each.states for each in readings))
    return None
