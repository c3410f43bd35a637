"""What inspecting one value costs, against one forward pass over its prompt."""

import time
from collections.abc import Callable
from functools import partial

from falter.calibration.digits.snippets import tasks
from falter.calibration.tables import table
from falter.evidence.job import Job
from falter.models.backend import Backend, Monitor, Prompt
from falter.models.local.inspector import Inspector
from falter.settings import Settings
from falter.verbs.inspect.value import inspect_value
from falter_anchors.syntax.recovery import parse

_REPEATS = 2


def measure_cost(backend: Backend, settings: Settings) -> str:
    """Times an inspection and a forward pass: the least of the repeats, with nothing cached."""
    inspector, quiet = Inspector(backend, Monitor()), Monitor()

    def seconds(work: Callable[[], object]) -> float:
        inspector.engine.forget()
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    def forward(tokens: list[int]) -> object:
        return list(inspector.engine.read(tokens, 1, quiet))

    calls = [each.code for each in tasks(18, "cost") if each.family == "Function call"]
    rows = []
    for code in ("x = 3", calls[0], calls[-1]):
        syntax = parse(code.encode())
        offset = syntax.lines.around(len(code)).start
        inspect = partial(inspect_value, Job(backend, settings, quiet, syntax), offset)
        tokens = inspector.vocabulary.encode_whole(Prompt(f"\n{inspect().prompt}"))
        own, plain = (
            min(seconds(work) for _ in range(_REPEATS))
            for work in (inspect, partial(forward, tokens))
        )
        rows.append([str(len(tokens)), f"{plain:.2f} s", f"{own:.2f} s", f"{own / plain:.1f}"])
    return table(["Tokens of prompt", "Forward pass", "Inspection", "Ratio (target: 5)"], rows)
