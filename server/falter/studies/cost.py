"""What each tier of evidence costs, against generating alone."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

from falter.calibration.data import Problem
from falter.calibration.tables import mean, ratio, table
from falter.evidence.job import Job
from falter.evidence.writer import NothingWritten
from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.settings import Settings
from falter.verbs.generate import generate
from falter_anchors.evidence import TIERS


def measure_cost(
    settings: Settings, problems: Sequence[Problem], monitor: Monitor
) -> tuple[str, str]:
    """One run gives all three times, so that a change in the machine's speed hits them alike."""
    settings, times = settings.model_copy(update={"evidence": "execution"}), []
    with closing(load_engine(settings, monitor)) as engine:
        for number, problem in enumerate(problems, 1):
            monitor.status("loading", f"Timing {number} of {len(problems)}")
            syntax, task = problem.task()
            with suppress(NothingWritten), Job(engine, settings, Monitor(), syntax) as job:
                start = time.perf_counter()
                ends = [time.perf_counter() - start for _ in generate(job, task)]
                # Code that was cut off gets no further evidence, and would flatter the ratio.
                times += [ends] if len(ends) == len(TIERS) else []
        facts = (
            f"{engine.name} ({engine.runner.description}), {len(times)} complete HumanEval answers."
        )
    by_tier = list(zip(*times, strict=True))
    rows = [
        [tier, mean(each), ratio(each, by_tier[0])]
        for tier, each in zip(TIERS, by_tier, strict=False)
    ]
    header = ["Evidence", "Seconds to its findings (95% interval)", "Against the trace alone"]
    return facts, table(header, rows)
