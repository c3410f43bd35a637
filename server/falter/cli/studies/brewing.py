"""`falter study brewing`."""

from contextlib import closing
from typing import Annotated, Any

import typer

from falter.cli.calibrate import FIT_PROBLEMS
from falter.cli.measuring import Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.models.connect import open_backend
from falter.settings import refuse, resolve_settings

RiskProblems = Annotated[
    int,
    typer.Option(
        min=0,
        help="Test the signal in the risk model, on so many problems of MBPP+. Runs the model's "
        "solutions, in a sandbox; 0 leaves that out.",
    ),
]


@with_settings
def brewing(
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
    ray: Ray = "",
) -> None:
    """When a model has a value and when it loses it, beside the brewing paper's figures."""
    from falter.calibration.data import load_problems
    from falter.calibration.digits.fitting import fit_probes
    from falter.calibration.digits.snippets import real_calls, tasks
    from falter.models.local.inspector import require_local
    from falter.studies.brewing.cost import measure_cost
    from falter.studies.brewing.risk import measure_gain
    from falter.studies.brewing.sections import describe
    from falter.studies.brewing.trials import run_trials

    settings = resolve_settings(None, flags, refuse)
    require_local(settings)
    if cost:
        with show_progress(err) as monitor, closing(open_backend(settings, monitor)) as backend:
            body = measure_cost(backend, settings)
        return publish("Cost of an inspection", f"{backend.name}, {backend.quantisation}.", body)
    stubs = load_problems("mbppplus", data, risk_problems) if risk_problems else []
    with open_workers(flags, ray) as workers:
        fitted = fit_probes(workers, fit_problems, real_calls(data, fit_problems // 3))
        parts = [
            describe(run_trials(workers, fitted, tasks(problems, "evaluation"))),
            fitted.report,
        ]
        if stubs:
            parts.append(measure_gain(workers, fitted.probes.weights, stubs))
        facts = f"{workers.subject.model}, {problems} tasks. Brackets hold 95% intervals."
    publish("Brewing", facts, "\n\n".join(parts))
