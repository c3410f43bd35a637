"""How the time and memory of `falter check` grow, measured on the command itself."""

import ast
import os
import posixpath
import re
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from falter.cache import cache_folder
from falter.calibration.statistics import ratio
from falter.calibration.tables import table
from falter.errors import FalterError
from falter.models.backend import Monitor, Prompt
from falter.models.local.load import load_engine
from falter.settings import Settings

TIMES_LONGER = 10
_FLAGS = {"model", "device", "threads", "draft_model", "prompt_style", "profile", "sensitivity"}
_ONE_LINE = "def same(x):\n    return x\n"


@dataclass(frozen=True)
class _TimedRun:
    seconds: float
    megabytes: float  # resident, at the peak


@dataclass(frozen=True)
class _TimedRound:
    prefill: float
    start: _TimedRun  # of a function of one line
    short: _TimedRun
    long: _TimedRun
    again: _TimedRun


def measure_check_speed(
    settings: Settings, monitor: Monitor, lines: int = 30, repeats: int = 1
) -> str:
    """Times `check` on a file of about `lines` lines, and on one that is ten times as long."""
    short, long = sample(lines, 1), sample(lines, TIMES_LONGER)
    rounds = []
    for number in range(repeats):
        monitor.status("loading", f"Timing check: round {number + 1} of {repeats}")
        tokens, prefill = _prefill(settings, short)
        rounds.append(_TimedRound(prefill, *_runs(settings, short, long)))

    def row(name: str, target: str, pairs: Sequence[tuple[float, float]], unit: str) -> list[str]:
        above, below = zip(*pairs, strict=True)
        form = ".1%" if "%" in target else ".2f"
        figure = ratio(above, below, form) if repeats > 1 else f"{above[0] / below[0]:{form}}"
        means = " against ".join(f"{sum(each) / repeats:,.1f} {unit}" for each in (above, below))
        return [name, f"at most {target}", figure, means]

    net = [(e.short.seconds - e.start.seconds, e.long.seconds - e.start.seconds) for e in rounds]
    if min(map(min, net)) <= 0:
        raise FalterError(
            "A file was checked in less time than the command takes to start, so the timing is "
            "noise. Use more lines, on an idle machine."
        )
    against_prefill = [(own[0], e.prefill) for own, e in zip(net, rounds, strict=True)]
    unchanged = [(e.again.seconds, e.long.seconds) for e in rounds]
    memory = [(e.long.megabytes, e.short.megabytes) for e in rounds]
    rows = [
        row("Time for a file, against one prefill of its tokens", "2", against_prefill, "s"),
        row("Time for an unchanged folder, against the first run", "2%", unchanged, "s"),
        row("Time for a file ten times as long", "12", [each[::-1] for each in net], "s"),
        row("Peak memory for a file ten times as long", "1.3", memory, "MB"),
    ]
    count = "One round, so no interval" if repeats == 1 else f"{repeats} rounds, 95% intervals"
    return (
        f"{table(['Measure', 'Target', 'Ratio', 'Measured'], rows)}\n\n{count}. The file has "
        f"{len(short.splitlines())} lines and {tokens:,} tokens, of functions from Python's "
        "`posixpath`. The long file, which is also the folder, has ten renamed copies of them. "
        "The time to start and to load the model is taken off in the first and third rows."
    )


def sample(lines: int, copies: int) -> str:
    """A file of functions only, since other text would cost a prefill time and a check none."""
    text = Path(posixpath.__file__).read_text("utf-8")
    functions: list[str] = []
    for node in ast.parse(text).body:
        if isinstance(node, ast.FunctionDef) and sum(e.count("\n") for e in functions) < lines:
            functions.append(f"\n\n{ast.get_source_segment(text, node)}\n")
    # With the same names, the engine and the cache would answer the copies from memory.
    renamed = (
        re.sub(r"\bdef (\w+)", rf"def {'abcdefghij'[copy]}_\1", function, count=1)
        for copy in range(copies)
        for function in functions
    )
    return "import os\n" + "".join(renamed)


def _prefill(settings: Settings, text: str) -> tuple[int, float]:
    with closing(load_engine(settings, Monitor())) as engine:
        tokens = engine.vocabulary.encode(Prompt(text)).tokens
        for part in (tokens[:8], tokens):  # the first brings the weights into memory
            engine.forget()
            start = time.perf_counter()
            list(engine.read(part, 1, Monitor()))
        return len(tokens), time.perf_counter() - start


def _runs(settings: Settings, short: str, long: str) -> list[_TimedRun]:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        for each in ("weights", "kernels"):  # the cache is new, but for these
            (root / each).symlink_to(cache_folder().absolute() / each)
        for folder, text in (("start", _ONE_LINE), ("short", short), ("long", long)):
            (root / folder).mkdir()
            (root / folder / "sample.py").write_text(text, "utf-8")
        _run(settings, root, "start", "--no-cache")  # fills the system's caches, and is not counted
        return [
            _run(settings, root, "start", "--no-cache"),
            _run(settings, root, "short", "--no-cache"),
            _run(settings, root, "long"),
            _run(settings, root, "long"),
        ]


def _run(settings: Settings, root: Path, folder: str, *words: str) -> _TimedRun:
    chosen = settings.model_dump(include=_FLAGS)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in chosen.items()]
    flags += ["--exact"] * settings.exact + ["--fail-on=never", "--baseline=none", *words]
    command = [sys.executable, "-P", "-m", "falter", "check", str(root / folder), *flags]
    env = os.environ | {"FALTER_CACHE": str(root)}
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        with psutil.Popen(command, env=env, stdout=log, stderr=log) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
        seconds = time.perf_counter() - start
        log.seek(0)
        said = log.read()
    # A skipped function would make the check look quick.
    if process.returncode or re.search(r"^skipped ", said, re.MULTILINE):
        raise FalterError(f"The check that was timed did not read all: {said[-300:].strip()}")
    return _TimedRun(seconds, peak / 1e6)
