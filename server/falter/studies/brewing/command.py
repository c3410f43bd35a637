"""The command of the brewing study, and its resolution index as a signal of a wrong function."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any

import typer
import xxhash

from falter.calibration.data import Problem, load_problems
from falter.calibration.digits.fitting import fit_probes
from falter.calibration.digits.snippets import Snippet, tasks
from falter.calibration.digits.states import read_snippets
from falter.calibration.workers import Workers
from falter.cli.measuring import FIT_PROBLEMS, INTERVALS, Data, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.errors import FalterError
from falter.models.connect import open_backend
from falter.models.local.inspector import require_local
from falter.settings import refuse, resolve_settings
from falter.studies.brewing.cost import measure_cost
from falter.studies.brewing.sections import describe
from falter.studies.brewing.trials import run_trials
from falter.studies.shared.added_signal import RiskProblems, cases_of, describe_gain, first_answers
from falter.studies.shared.rows import StudyRows
from falter.verbs.inspect.asking import guess_question
from falter.verbs.inspect.brewing import Brewing
from falter.verbs.inspect.probes import ProbeWeights


@dataclass(frozen=True)
class _Fit:
    id: str  # how many snippets


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    problems: Annotated[int, typer.Option(min=6, help="Tasks to follow. The paper: 4860")] = 162,
    fit_problems: Annotated[
        int, typer.Option(min=10, help="Snippets to fit the probes on. The paper: 19440")
    ] = FIT_PROBLEMS,
    risk_problems: RiskProblems = 100,
    cost: Annotated[
        bool, typer.Option("--cost", help="Only time an inspection, against a forward pass.")
    ] = False,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """When a model has a value and when it loses it, beside the brewing paper's figures."""
    settings = resolve_settings(None, flags, refuse)
    require_local(settings)
    if cost:
        with show_progress(err) as monitor, closing(open_backend(settings, monitor)) as backend:
            body = measure_cost(backend, settings)
        return publish("Cost of an inspection", f"{backend.name}, {backend.quantisation}.", body)
    stubs = load_problems("mbppplus", data, risk_problems) if risk_problems else []
    with open_workers(flags, ray) as workers:
        kept, fit = StudyRows(workers, rows), cache(lambda: fit_probes(workers, fit_problems))
        size = _Fit(str(fit_problems))
        reports = kept.file.part("probes", str, [size], lambda _: [(size.id, fit().report)])
        trials = run_trials(kept, fit_problems, fit, tasks(problems, "evaluation"))
        parts = [describe(trials), *reports]
        if stubs:
            parts.append(measure_gain(workers, fit().probes.weights, stubs))
    facts = f"{kept.model}, {problems} tasks. {INTERVALS}"
    publish("Brewing", facts, *parts, machines=kept.file.machines)


def measure_gain(workers: Workers, weights: ProbeWeights, problems: Sequence[Problem]) -> str:
    """Asks what `falter inspect` would at each function's last line, without running it."""
    answers, asked = first_answers(workers, problems), {}
    for each in answers:
        last = each.draft.syntax.lines.around(each.draft.span.end).start
        with suppress(FalterError):  # such answers are counted as not measured
            question = guess_question(each.draft.syntax, last, workers.settings.seed)
            code, variable = question.asked
            name = xxhash.xxh3_64_hexdigest(code.encode())
            asked[each.problem.id] = Snippet(name, question.digit, code, {variable: 0})
    states = read_snippets(workers, list(asked.values()), decodes=True)
    riskiness = {
        problem: {"index": -Brewing(weights.read(read.states[-1]), read.decoded).resolution_index}
        for problem, read in zip(asked, states, strict=True)
    }
    return describe_gain("the resolution index", cases_of(answers, riskiness))
