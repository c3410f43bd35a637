"""Falter against itself: more samples, a second request, a busy core, and a long day."""

import subprocess
import sys
from collections.abc import Sequence
from itertools import cycle, islice

import psutil

from falter import targets
from falter.calibration.data import Problem
from falter.calibration.statistics import ratio, ratio_of_pairs
from falter.models.backend import Monitor
from falter.studies.speed.contenders import ProcessProxy, peak_memory
from falter.studies.speed.falter_contender import Stub
from falter_anchors.syntax.recovery import parse

_FILE_LINES = 300
_SOAK_REQUESTS, _SOAK_STUBS, _SOAK_TOKENS = 200, 40, 6


def four_samples(falter: ProcessProxy, problems: Sequence[Problem]) -> list[str]:
    times = [(falter.sample(each, range(4)), falter.sample(each, [0])) for each in problems]
    return [f"Four samples against one, {len(times)} stubs", ratio_of_pairs(times)]


def second_request(
    falter: ProcessProxy, everything: Sequence[Problem], files: int
) -> list[list[str]]:
    """Each file has solved problems, and two stubs among them."""
    supply, times = cycle(everything), []
    for _ in range(files):
        parts = [next(supply).stub, next(supply).stub]
        while "\n".join(parts).count("\n") < _FILE_LINES:
            parts.insert(len(parts) // 2 if len(parts) % 3 else 0, next(supply).solution + "\n")
        source = "\n".join(parts)
        stubs = targets.find_stubs(parse(source.encode()))
        first, second = (Stub(each.name, source, each.head.start) for each in stubs[-2:])
        falter.forget()
        cold, at_once = (falter.answer(each, 1).lap.first for each in (first, second))
        falter.forget()
        falter.answer(first, 1)
        falter.read_ahead(source, first.offset)
        times.append((cold, at_once, falter.answer(second, 1).lap.first))
    colds, at_onces, laters = zip(*times, strict=True)
    label = f"First token of one stub against the next, {files} files of {_FILE_LINES} lines"
    return [
        [f"{label}: asked for at once", ratio(colds, at_onces)],
        ["The same, asked for after the idle worker has read ahead", ratio(colds, laters)],
    ]


def busy_core(falter: ProcessProxy, problems: Sequence[Problem]) -> list[str]:
    times = []
    for problem in problems:
        falter.forget()
        idle = falter.solve(problem).with_findings
        falter.forget()
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
            try:
                times.append((falter.solve(problem).with_findings, idle))
            finally:
                hog.kill()
    return [
        f"One core kept busy against idle, {len(times)} stubs",
        ratio_of_pairs(times),
    ]


def soak(
    falter: ProcessProxy, everything: Sequence[Problem], half_bytes: int, monitor: Monitor
) -> list[list[str]]:
    short = sorted(everything, key=lambda problem: len(problem.stub))[:_SOAK_STUBS]
    resident: list[int] = []
    for problem in islice(cycle(short), _SOAK_REQUESTS):
        monitor.status("loading", "Watching memory", len(resident) / _SOAK_REQUESTS)
        falter.solve(problem, _SOAK_TOKENS)
        resident.append(psutil.Process(falter.pid).memory_info().rss)
    label = f"Memory after {_SOAK_REQUESTS} requests against after 10 ({_SOAK_TOKENS} tokens each)"
    return [
        [label, f"{resident[-1] / resident[9]:.3f}"],
        peak_row("those requests", falter, half_bytes),
    ]


def peak_row(over: str, falter: ProcessProxy, half_bytes: int) -> list[str]:
    label = f"Peak memory over {over}, against {half_bytes / 1e9:.2f} GB of 16-bit weights"
    peak = peak_memory(falter.pid)
    return [label, f"{peak / 1e9:.2f} GB, or {peak / half_bytes:.2f} times"]
