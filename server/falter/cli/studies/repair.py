"""`falter study repair`."""

from typing import Annotated, Any, Literal

import typer

from falter.cli.measuring import Count, Data, open_workers, publish
from falter.cli.options import Ray, with_settings


@with_settings
def repair(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["humanevalplus", "mbppplus"], typer.Option("--set")] = "humanevalplus",
    problems: Count = 164,
    compared: Annotated[
        int, typer.Option(min=1, help="How many of them also get plain resampling.")
    ] = 164,
    ray: Ray = "",
) -> None:
    """Healing against plain resampling, at the same cost. Runs the code, in a sandbox."""
    from falter.calibration.corpus.building import Corpus
    from falter.calibration.data import load_problems
    from falter.studies.repair.command import measure_repair

    chosen = load_problems(name, data, problems)
    with open_workers(flags, ray) as workers:
        body = measure_repair(
            workers, Corpus(workers, name, chosen).build(observes=False), compared
        )
        facts = (
            f"{workers.subject.model}, {len(chosen)} problems of {name}, with at most "
            f"{workers.settings.repair_tokens} more tokens for each. Brackets hold 95% intervals."
        )
    publish("Repair", facts, body)
