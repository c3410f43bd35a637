"""What each tier of evidence costs, against generating alone."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

from falter.models.local.load import load_engine
from falter.result import JobMonitor, Written
from falter.settings import Settings
from falter.studies.data import Problem
from falter.studies.tables import mean, ratio, table
from falter.verbs.generate import NothingWritten, generate
from falter_anchors.evidence import TIERS


class _Clock(JobMonitor):
    def __init__(self) -> None:
        self.start = time.perf_counter()
        self.ends: list[float] = []

    def assessed(self, written: Written) -> None:
        self.ends.append(time.perf_counter() - self.start)


def measure_cost(
    settings: Settings, problems: Sequence[Problem], monitor: JobMonitor
) -> tuple[str, str]:
    """One run gives all three times, so that a change in the machine's speed hits them alike."""
    settings, times = settings.model_copy(update={"evidence": "execution"}), []
    with closing(load_engine(settings, monitor)) as engine:
        for number, problem in enumerate(problems, 1):
            monitor.status("loading", f"Timing {number} of {len(problems)}")
            with suppress(NothingWritten):
                clock = _Clock()
                clock.assessed(generate(engine, settings, clock, *problem.task()))
                # Code that was cut off gets no further evidence, and would flatter the ratio.
                times += [clock.ends] if len(clock.ends) == len(TIERS) else []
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
