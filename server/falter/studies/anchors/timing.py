"""How long `stress` takes, against one generation."""

import time
from collections.abc import Sequence
from contextlib import closing, suppress

from falter.calibration.data import Problem
from falter.calibration.statistics import mean, ratio
from falter.calibration.tables import table
from falter.evidence.job import Job
from falter.evidence.writer import NothingWritten
from falter.models.backend import Monitor, Stage
from falter.models.local.load import load_engine
from falter.result import final
from falter.settings import Settings
from falter.verbs.generate import generate
from falter.verbs.stress import VARIANTS, stress
from falter.verbs.stress.narrowing import NARROWING
from falter_anchors.rewording.operators import Perturber

TARGET = 4


class _Clock(Monitor):
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self.narrowing_from: float | None = None

    def now(self) -> float:
        return time.perf_counter() - self._start

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        if message.startswith(NARROWING) and self.narrowing_from is None:
            self.narrowing_from = self.now()


def measure_time(settings: Settings, problems: Sequence[Problem], monitor: Monitor) -> str:
    """Times `generate` and `stress`, each with an empty cache and all else loaded."""
    brief, times = settings.model_copy(update={"evidence": "trace", "max_tokens": 4}), []
    with closing(load_engine(settings, monitor)) as engine:
        syntax, task = problems[0].task()
        assert task.function
        Perturber(syntax, task.function, 0).some(VARIANTS)
        with suppress(NothingWritten):
            final(generate(Job(engine, brief, Monitor(), syntax), task))
        for number, problem in enumerate(problems, 1):
            monitor.status("loading", f"Timing {number} of {len(problems)}")
            syntax, task = problem.task()
            assert task.function
            with suppress(NothingWritten):
                engine.forget()
                clock = _Clock()
                with Job(engine, settings, clock, syntax) as job:
                    ends = [clock.now() for _ in generate(job, task)]
                once = (ends[0], ends[-1])
                engine.forget()
                clock = _Clock()
                with Job(engine, settings, clock, syntax) as job:
                    stressed = final(stress(job, task.function))
                if not stressed.skipped:
                    times.append((*once, clock.narrowing_from or clock.now(), clock.now()))
        runner = engine.runner.description
    if not times:
        return "No answer was complete, so there was nothing to time."
    columns = list(zip(*times, strict=True))
    names = (
        "One generation: the code alone",
        "`generate`, with its evidence",
        f"`stress`: the clean code and {VARIANTS} variants",
        "That, with narrowing",
    )
    rows = [
        [name, mean(each), ratio(each, columns[0]), ratio(each, columns[1])]
        for name, each in zip(names, columns, strict=True)
    ]
    header = ["Job", "Seconds", f"Against one generation (target: {TARGET})", "Against `generate`"]
    facts = f"{len(times)} complete HumanEval answers; {runner}; {settings.evidence} evidence."
    return f"{facts}\n\n{table(header, rows)}"
