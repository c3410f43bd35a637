"""What share of the functions in real packages the sandbox can run, and how quickly."""

import re
import time
import timeit
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib import metadata, util
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Annotated

import numpy as np
import typer

from falter.calibration.statistics import estimate, share_of
from falter.calibration.tables import table
from falter.cli.measuring import publish
from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.errors import FalterError
from falter.evidence.runner import Calls
from falter.models.backend import Monitor
from falter.sandbox.box import Sandbox, why_unavailable
from falter.sandbox.isolation import isolation_name
from falter_anchors.behaviour import Call, CouldNotRun, Outcome
from falter_anchors.calls.callee import function_offsets

PACKAGES = ("packaging", "rich", "httpx")
_FURTHER = 20  # calls
_REASONS = 5  # shown for each package


@dataclass(frozen=True)
class FunctionReach:
    loads: bool
    obstacle: str | None = None  # none if a call returned a value
    seconds: tuple[float, float] | None = None  # to repeat that call, and for each further one


def measure_reach(packages: Sequence[str], sample: int, monitor: Monitor) -> tuple[str, str]:
    """Tries to run `sample` random functions of each package, private ones too."""
    if reason := why_unavailable():
        raise FalterError(reason)
    functions = {name: functions_of(name) for name in packages}
    attempts = {
        name: _try_sample(name, Random(0).sample(found, min(sample, len(found))), monitor)
        for name, found in functions.items()
    }
    every = [each for found in attempts.values() for each in found]
    rows = [[name, str(len(functions[name])), *_shares(attempts[name])] for name in functions]
    rows.append(["All", str(sum(map(len, functions.values()))), *_shares(every)])
    obstacles = [
        [name, reason.replace("|", r"\|"), str(count)]
        for name, found in attempts.items()
        for reason, count in Counter(a.obstacle for a in found if a.obstacle).most_common(_REASONS)
    ]
    facts = (
        f"Up to {sample} functions and methods drawn at random from each of "
        f"{', '.join(map(_with_version, functions))}, isolated by {isolation_name()}. "
        "A function can be run if a call that Falter made for it returns a value."
    )
    tables = [
        table(["Package", "Functions", "Loads (95% interval)", "Can be run (95% interval)"], rows),
        table(["Package", "Commonest reasons for the rest", "Functions"], obstacles),
        _times([each.seconds for each in every if each.seconds]),
    ]
    return facts, "\n\n".join(tables)


def functions_of(package: str) -> list[tuple[Path, int]]:
    """Each function's file and offset. The package is found, but not imported."""
    spec = util.find_spec(package) if package.isidentifier() else None
    if spec is None or not (spec.submodule_search_locations or spec.has_location):
        raise FalterError(f"{package} is not an installed package.")
    folders = map(Path, spec.submodule_search_locations or ())
    files = [file for each in folders for file in sorted(each.rglob("*.py"))]
    if not files and spec.origin and spec.origin.endswith(".py"):
        files = [Path(spec.origin)]
    return [(file, offset) for file in files for offset in function_offsets(file.read_bytes())]


def _with_version(package: str) -> str:
    try:
        return f"{package} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return package


def _try_sample(
    name: str, sample: Sequence[tuple[Path, int]], monitor: Monitor
) -> list[FunctionReach]:
    attempts: list[FunctionReach] = []
    for file, functions in groupby(sorted(sample), key=lambda each: each[0]):
        source = file.read_bytes()
        with Sandbox(file) as sandbox:
            for _, offset in functions:
                monitor.checkpoint()
                monitor.status("loading", f"Running {name}", len(attempts) / len(sample))
                attempts.append(_try(sandbox, file, source, offset, monitor))
    return attempts


def _try(
    sandbox: Sandbox, file: Path, source: bytes, offset: int, monitor: Monitor
) -> FunctionReach:
    calls = [each.call for each in Calls.of(source, offset, 0, file).inputs]
    outcomes = sandbox.run(source, offset, calls, monitor.checkpoint)
    if isinstance(outcomes, CouldNotRun):
        return FunctionReach(False, f"Did not load: {_in_general(outcomes.reason)}")
    pairs = zip(calls, outcomes, strict=True)
    good = next((call for call, outcome in pairs if outcome.kind == "value"), None)
    if good is None:
        reasons = Counter(map(_obstacle, outcomes))
        return FunctionReach(
            True, max(reasons, key=reasons.__getitem__, default="No call could be made")
        )
    start = time.perf_counter()
    sandbox.run(source, offset, [good])
    once = time.perf_counter() - start
    sandbox.run(source, offset, [good] * (_FURTHER + 1))
    return FunctionReach(True, seconds=(once, (time.perf_counter() - start - 2 * once) / _FURTHER))


def _obstacle(outcome: Outcome) -> str:
    if outcome.kind == "random":
        return "Gave two results for one call"
    if outcome.text.startswith("the example itself raised"):
        return "Its arguments or its receiver could not be built"
    if outcome.kind != "raised":
        return f"{outcome.kind.capitalize()}: {_in_general(outcome.text)}"
    return "Refused the inputs on purpose" if outcome.is_deliberate else f"Raised {outcome.error}"


def _in_general(reason: str) -> str:
    """Drops names and paths, so that like reasons are counted together."""
    return re.sub(r"`[^`]*`|'[^']*'|\S*/\S+", "…", reason.partition(": ")[0])[:80]


def _shares(attempts: Sequence[FunctionReach]) -> list[str]:
    return [share_of(e.loads for e in attempts), share_of(not e.obstacle for e in attempts)]


def _times(seconds: Sequence[tuple[float, float]]) -> str:
    if not seconds:
        return "No call returned, so none was timed."
    first, further = np.array(seconds).T * 1000
    with Sandbox() as sandbox:
        run = partial(sandbox.run, b"def f(xs):\n    return sorted(xs)\n", 0, [Call("f([2, 1])")])
        alone = np.array(timeit.repeat(run, number=1, repeat=_FURTHER + 1)[1:]) * 1000
    cases = {
        f"Loading and calling a function that imports nothing, {len(alone)} times": alone,
        f"Loading and calling a function of these packages, {len(first)} functions": first,
        "Each further call of it": further,
    }
    rows = [
        [name, *(estimate(partial(np.percentile, q=at), each, form=".1f") for at in (50, 95))]
        for name, each in cases.items()
    ]
    return table(["Once warm, in ms (95% interval)", "Median", "95th percentile"], rows)


def command(
    package: Annotated[
        list[str] | None, typer.Option(help="An installed package; repeat it.", show_default=False)
    ] = None,
    functions: Annotated[int, typer.Option(min=1, help="How many of each package.")] = 60,
) -> None:
    """What share of real packages' functions the sandbox can run, and how fast."""
    with show_progress(err) as monitor:
        facts, body = measure_reach(package or PACKAGES, functions, monitor)
    publish("Reach of the sandbox", facts, body)
