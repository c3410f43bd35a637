"""What each tier of evidence costs, against generating alone."""

import time
from contextlib import closing, suppress
from typing import Any

from falter.calibration.data import load_problems
from falter.calibration.statistics import mean, ratio
from falter.calibration.tables import table
from falter.cli.measuring import Count, Data, measuring_locally, publish
from falter.cli.options import with_settings
from falter.evidence.job import Job
from falter.evidence.writer import NothingWritten
from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.verbs.generate import generate
from falter_anchors.evidence import TIERS


@with_settings
def command(flags: dict[str, Any], data: Data = None, problems: Count = 8) -> None:
    """How long each tier of evidence takes. Runs the code, in a sandbox."""
    with (
        measuring_locally(flags | {"evidence": "execution"}) as (settings, monitor),
        closing(load_engine(settings, monitor)) as engine,
    ):
        chosen, times = load_problems("humaneval", data, problems), []
        for number, problem in enumerate(chosen, 1):
            monitor.status("loading", f"Timing {number} of {len(chosen)}")
            syntax, task = problem.task()
            # One run gives all three times, so a change in the machine's speed hits them alike.
            with suppress(NothingWritten), Job(engine, settings, Monitor(), syntax) as job:
                start = time.perf_counter()
                ends = [time.perf_counter() - start for _ in generate(job, task)]
                # Code that was cut off gets no further evidence, and would flatter the ratio.
                times += [ends] if len(ends) == len(TIERS) else []
        model = f"{engine.name} ({engine.runner.description})"
    by_tier = list(zip(*times, strict=True))
    rows = [
        [tier, mean(each), ratio(each, by_tier[0])]
        for tier, each in zip(TIERS, by_tier, strict=False)
    ]
    header = ["Evidence", "Seconds to its findings (95% interval)", "Against the trace alone"]
    facts = f"{model}, {len(times)} complete HumanEval answers."
    publish("Cost of evidence", facts, table(header, rows))
