"""The command of the study of speed, which runs the parts that were asked for."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from falter.calibration.data import Problem, load_problems
from falter.calibration.statistics import ratio
from falter.calibration.tables import table
from falter.cli.measuring import Count, Data, measuring_locally, publish
from falter.cli.options import with_settings
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.files import DEFAULT_MODEL, weight_files
from falter.models.local.devices import choose_device
from falter.models.local.load import obtain, thread_count
from falter.settings import Settings
from falter.studies.speed import scaling
from falter.studies.speed.contenders import ProcessProxy
from falter.studies.speed.falter_contender import FalterContender, real_stubs
from falter.studies.speed.race import RaceTimes, bandwidth_share, by_stub, describe, race
from falter.studies.speed.rivals import NAMES, start_rivals
from falter.studies.speed.scaling import reading_times

PARTS = ("first-run", "race", "scaling", "reuse", "memory")


@dataclass(frozen=True)
class SpeedOptions:
    settings: Settings
    everything: Sequence[Problem]  # in a fixed random order
    count: int
    builds: Sequence[Path]
    parts: Sequence[str]
    rivals: Sequence[str]
    earlier: Path | None = None  # a checkout of Falter
    prompt_tokens: range = range(900, 1101)


def measure_speed(options: SpeedOptions, monitor: Monitor) -> tuple[str, str]:
    for given, known in ((options.parts, PARTS), (options.rivals, NAMES)):
        if unknown := set(given) - set(known):
            raise FalterError(f"There is no {unknown.pop()!r}. Choose among {', '.join(known)}.")
    settings, problems = options.settings, options.everything[: options.count]
    name = settings.model or DEFAULT_MODEL
    folder = obtain(name, settings, monitor)
    if folder.is_file():
        raise FalterError("This study converts the model itself. Give its safetensors version.")
    half_bytes = sum(file.stat().st_size for file in weight_files(folder))
    sections: list[str] = []
    rows = []
    with ExitStack() as stack:
        is_first = "first-run" in options.parts
        cache = stack.enter_context(tempfile.TemporaryDirectory()) if is_first else ""
        monitor.status("loading", f"Loading {name}")
        falter = stack.enter_context(closing(ProcessProxy(FalterContender, settings, cache)))
        facts = f"{name} ({falter.description()})."
        if "race" in options.parts:
            sections, results = _race(options, falter, folder, monitor)
            rows += _against_itself(options, results, folder, monitor)
        half = max(options.count // 2, 1)
        if "scaling" in options.parts:
            monitor.status("loading", "Timing samples and a busy core")
            rows.append(scaling.four_samples(falter, problems))
            rows.append(scaling.busy_core(falter, problems[:half]))
        if "reuse" in options.parts:
            monitor.status("loading", "Timing second requests")
            rows += scaling.second_request(falter, options.everything, half)
        over = "the first run and all of the above" if is_first else "all of the above"
        rows.append(scaling.peak_row(over, falter, half_bytes))
    if "memory" in options.parts:
        with closing(ProcessProxy(FalterContender, settings)) as falter:
            rows += scaling.soak(falter, options.everything, half_bytes, monitor)
    sections += [table(["Falter against itself", "Result"], rows)]
    return facts, "\n\n".join(["Brackets hold 95% bootstrap intervals.", *sections])


def _race(
    options: SpeedOptions, falter: ProcessProxy, folder: Path, monitor: Monitor
) -> tuple[list[str], RaceTimes]:
    threads, device = thread_count(options.settings), choose_device(options.settings)
    *stubs, for_tuning = real_stubs(
        options.count + 1, options.prompt_tokens, lambda stub: len(falter.prompt(stub))
    )
    warm_up = options.everything[-1]
    short = falter.solve(warm_up, 4).prompt
    with ExitStack() as stack:
        prompt = falter.prompt(for_tuning)
        rivals, note = start_rivals(
            stack, options.rivals, folder, options.builds, threads, device, prompt, monitor
        )
        for rival in rivals.values():
            rival.lap(short, 4)
        results = race(falter, rivals, stubs, monitor)
        monitor.status("loading", "Comparing with float32")
        summary = describe(results, {"Falter": falter, **rivals}, options.settings, short)
    opening = f"The race is over {len(stubs)} stubs in the files of real packages."
    sections = [opening, summary, note, by_stub(stubs, results)]
    return [*filter(None, sections), bandwidth_share(falter, warm_up, threads, device)], results


def _against_itself(
    options: SpeedOptions, results: RaceTimes, folder: Path, monitor: Monitor
) -> list[list[str]]:
    answers = results.answers
    whole = ratio([each.with_findings for each in answers], [each.traced for each in answers])
    rows = [[f"Time at `--evidence {options.settings.evidence}`, against `trace`", whole]]
    if options.earlier:
        monitor.status("loading", "Timing the earlier kernels")
        prompts = [each.prompt for each in answers]
        then = reading_times(options.earlier, folder, thread_count(options.settings), prompts)
        gain = ratio(then, [each.lap.first for each in answers])
        rows.append(["Reading a prompt, times faster than the earlier checkout", gain])
    return rows


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    problems: Count = 8,
    llama_server: Annotated[
        list[Path] | None,
        typer.Option(
            help="A build to race; repeat it to race the fastest. Default: the one on PATH."
        ),
    ] = None,
    parts: Annotated[str, typer.Option(help="Which parts to run.")] = ",".join(PARTS),
    rivals: Annotated[
        str, typer.Option(help="Whom to race, or none.")
    ] = "q8_0,q4_k_m,transformers",
    earlier: Annotated[
        Path | None, typer.Option(help="A checkout of Falter that reads the same prompts.")
    ] = None,
) -> None:
    """Falter beside llama.cpp and stock transformers, interleaved in one run."""
    on_path = shutil.which("llama-server")
    builds = llama_server or ([Path(on_path)] if on_path else [])
    chosen = parts.split(","), [each for each in rivals.split(",") if each != "none"]
    with measuring_locally(flags) as (settings, monitor):
        everything = load_problems("humaneval", data, 164)
        options = SpeedOptions(settings, everything, problems, builds, *chosen, earlier)
        facts, body = measure_speed(options, monitor)
    publish("Speed", facts, body)
