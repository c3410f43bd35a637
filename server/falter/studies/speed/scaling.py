"""Falter against itself: more samples, a second request, a busy core, a long day, older code."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path

import psutil

from falter import targets
from falter.calibration.data import Problem
from falter.calibration.statistics import ratio, ratio_of_pairs
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.studies.speed.contenders import ProcessProxy, peak_memory
from falter.studies.speed.falter_contender import Stub
from falter_anchors.syntax.recovery import parse

_FILE_LINES = 300
_SOAK_REQUESTS, _SOAK_STUBS, _SOAK_TOKENS = 200, 40, 6
_PROGRAM = """\
import json, sys, time
import numpy as np
from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.settings import Settings

model, threads, prompts = json.load(sys.stdin)
settings = Settings(model=model, threads=threads, device="cpu", draft_model="none")
engine, times = load_engine(settings, Monitor()), []
assert engine.quantisation == "int8", "its kernels do not know this model"
for prompt in [prompts[0][:50], *prompts]:
    start = time.perf_counter()
    list(engine.read(prompt, 1, Monitor()))
    times.append(time.perf_counter() - start)
print(json.dumps(times[1:]))
"""


def four_samples(falter: ProcessProxy, problems: Sequence[Problem]) -> list[str]:
    times = [(falter.sample(each, range(4)), falter.sample(each, [0])) for each in problems]
    return [f"Four samples against one, {len(times)} stubs", ratio_of_pairs(times)]


def second_request(
    falter: ProcessProxy, everything: Sequence[Problem], files: int
) -> list[list[str]]:
    """Times the first token of two stubs in turn, in files of solved problems."""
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
    return [f"One core kept busy against idle, {len(times)} stubs", ratio_of_pairs(times)]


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


def reading_times(
    checkout: Path, folder: Path, threads: int, prompts: Sequence[Sequence[int]]
) -> list[float]:
    """Times a checkout's reading of the prompts. The model poses as a Llama, which it knows."""
    paths = [checkout.absolute() / each for each in ("server", "anchors")]
    if not all(each.is_dir() for each in paths):
        raise FalterError(f"{checkout} is no checkout of Falter. Make one with `git worktree add`.")
    with tempfile.TemporaryDirectory() as scratch:
        (model := Path(scratch, "model")).mkdir()
        for file in folder.iterdir():
            if file.name != "config.json":
                (model / file.name).symlink_to(file.resolve())
        config = json.loads((folder / "config.json").read_bytes())
        (model / "config.json").write_text(json.dumps(config | {"model_type": "llama"}))
        own = {"PYTHONPATH": os.pathsep.join(map(str, paths)), "FALTER_CACHE": scratch}
        done = subprocess.run(
            [sys.executable, "-P", "-c", _PROGRAM],
            input=json.dumps([str(model), threads, prompts]),
            env=os.environ | own,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        reason = (done.stderr.strip().splitlines() or ["it was killed"])[-1]
        raise FalterError(f"{checkout} cannot read the prompts: {reason}. Leave out --earlier.")
    return list(json.loads(done.stdout))
