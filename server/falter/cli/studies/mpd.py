"""`falter study mpd`."""

from typing import Annotated, Any, Literal

import typer

from falter.cli.measuring import Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.cli.studies.brewing import RiskProblems
from falter.errors import FalterError


@with_settings
def mpd(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["gsm8k", "code"], typer.Option("--set")] = "gsm8k",
    problems: Annotated[int, typer.Option(min=1, help="Pairs. The paper: 677")] = 120,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Keep only word problems of at most so many steps.")
    ] = None,
    held_out: Annotated[
        int | None,
        typer.Option(
            min=0, help="Pairs that test the repairs; 0 leaves them out. Default: a third"
        ),
    ] = None,
    risk_problems: RiskProblems = 0,
    ray: Ray = "",
) -> None:
    """Why answers change under rewording, and three repairs: arXiv 2604.01639, beside ours."""
    from falter.calibration.data import load_problems
    from falter.models.local.inspector import require_local
    from falter.studies.mpd.diagnoses import diagnose_all
    from falter.studies.mpd.mending import measure_repairs
    from falter.studies.mpd.prompts import programs, word_problems
    from falter.studies.mpd.risk import measure_gain
    from falter.studies.mpd.sections import describe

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
        diagnoses = diagnose_all(workers, pairs)
        parts = [describe(diagnoses)]
        if held_out:
            parts.append(
                measure_repairs(workers, list(zip(pairs, diagnoses, strict=True)), held_out)
            )
        if stubs:
            parts.append(measure_gain(workers, stubs))
        source = "generated programs" if name == "code" else "GSM8K"
        source += f", of at most {steps} steps" if steps else ""
        facts = f"{workers.subject.model}, {len(pairs)} pairs from {source}."
    publish("Perturbation diagnostics", f"{facts} Brackets hold 95% intervals.", "\n\n".join(parts))
