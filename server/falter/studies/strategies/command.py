"""The command of the study of strategies."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Literal, cast

import typer

from falter.calibration.data import load_problems
from falter.cli.measuring import INTERVALS, Count, Data, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.evidence.strategies.topics import Strategy
from falter.studies.shared.pairs import MostSteps, load_pairs, read_symbolic
from falter.studies.shared.rows import StudyRows
from falter.studies.strategies.opinions import measure_opinions
from falter.studies.strategies.robustness import measure_robustness
from falter.studies.strategies.topics import NAMES

# Typer takes no list of literals.
_StrategyFlag = StrEnum("_StrategyFlag", list(NAMES))  # type: ignore[misc]


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[
        Literal["gsm8k", "mbppplus"],
        typer.Option("--set", help="Changed word problems, or second opinions on code."),
    ] = "gsm8k",
    file: Annotated[Path | None, typer.Option(help="Your own copy of GSM-Symbolic.")] = None,
    problems: Count = 100,
    steps: MostSteps = None,
    strategy: Annotated[
        list[_StrategyFlag] | None,
        typer.Option(help="Repeat it. Default: cot, pal and sbsc, and on code also direct."),
    ] = None,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """Chain of thought against programs (PAL, SBSC). Runs those programs, in a sandbox."""
    chosen = [each for each in NAMES if each in cast(list[Strategy], strategy or [])]
    if name == "mbppplus":
        if file or steps:
            raise FalterError("--file and --steps are for word problems. Leave out --set, or them.")
        stubs = load_problems(name, data, problems)
        with open_workers(flags, ray) as workers:
            body = measure_opinions(kept := StudyRows(workers, rows), chosen or list(NAMES), stubs)
        facts = f"{kept.model}, {len(stubs)} problems of {name}. {INTERVALS}"
        publish("Second opinions", facts, body, machines=kept.file.machines)
        return
    if file:
        pairs, source = read_symbolic(file, problems, steps), "GSM-Symbolic"
    else:
        pairs, source = load_pairs(("names", "numbers"), data, problems, steps), "GSM8K"
    if not pairs:
        remedy = "Raise --steps." if steps else "Give the file as its authors publish it."
        raise FalterError(f"{file or source} gives no pair of problems. {remedy}")
    with open_workers(flags, ray) as workers:
        kept = StudyRows(workers, rows)
        body = measure_robustness(kept, chosen or ["cot", "pal", "sbsc"], pairs)
    short = f", only problems of at most {steps} steps" if steps else ""
    facts = f"{kept.model}, {len(pairs)} pairs from {source}{short}. {INTERVALS}"
    publish("Strategies", facts, body, machines=kept.file.machines)
