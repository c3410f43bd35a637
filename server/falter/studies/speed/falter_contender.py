"""Falter as a contender, driven through the jobs that users run, and the stubs that it fills."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np

from falter import targets
from falter.calibration.data import Problem
from falter.calibration.reading.sources import MATURE_PACKAGES, package_functions
from falter.calibration.reading.specimens import length_of
from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.writer import NothingWritten, writer_for
from falter.models.backend import Monitor, Run
from falter.models.local.load import load_engine
from falter.models.local.runner import Feed
from falter.models.local.sampling import Distribution
from falter.settings import Settings
from falter.studies.speed.contenders import Lap, Tops
from falter.verbs.generate import generate, read_ahead
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task

_LINES = range(6, 41)  # with the signature and the docstring
_TEMPERATURE = 0.8
# Leaves only the opening of the prompt in the cache, as a request in another file would.
_OTHER_FILE = Problem("", 'def nothing():\n    """Return None."""\n', "", "")


@dataclass(frozen=True)
class Stub:
    name: str
    source: str
    offset: int


def exercise(problem: Problem) -> Stub:
    return Stub(problem.id, problem.stub, problem.task()[1].span.start)


def real_stubs(count: int, sizes: range, prompt_tokens: Callable[[Stub], int]) -> list[Stub]:
    """The first stubs, in a fixed random order, whose prompts have such a size."""
    found = list(islice((e for e in _blanked() if prompt_tokens(e) in sizes), count))
    if len(found) < count:
        raise FalterError(
            f"Only {len(found)} real stubs have prompts of {sizes[0]} to {sizes[-1]} tokens. Ask "
            "for fewer problems, or leave context_tokens as it is."
        )
    return found


def _blanked() -> Iterator[Stub]:
    for name, syntax, function in package_functions(MATURE_PACKAGES):
        if function.docstring and length_of(syntax, function) in _LINES:
            task = body_task(syntax, function)
            source = task.filled(task.lead + syntax.language.placeholder)
            yield Stub(name, source.decode(), function.head.start)


@dataclass(frozen=True)
class TimedAnswer:
    lap: Lap  # to the function's last token
    traced: float  # to its first findings, where `--evidence trace` ends
    with_findings: float
    prompt: list[int]


class _Stopwatch(Monitor):
    def __init__(self) -> None:
        self.start = time.perf_counter()
        self.times: list[float] = []
        self.traced: float | None = None
        self._run: Run | None = None

    def step(self, row: int, run: Run) -> None:
        self._run = self._run or run
        if run is self._run:
            self.times.append(time.perf_counter() - self.start)


class FalterContender:
    def __init__(self, settings: Settings, cache: str = "") -> None:
        """Loads the model. With an empty `cache`, it packs the weights and compiles kernels."""
        if cache:
            os.environ["FALTER_CACHE"] = cache
        self._settings = settings
        self._engine = load_engine(settings, Monitor())

    def description(self) -> str:
        speculator = self._engine.speculator
        if speculator is None:
            return self._engine.runner.description
        drafts = "a draft model" if speculator.draft_model else "look-up"
        return f"{self._engine.runner.description}, guesses by {drafts}"

    def answer(self, stub: Stub, most_tokens: int | None = None) -> TimedAnswer:
        settings = self._settings
        if most_tokens:
            settings = settings.model_copy(update={"max_tokens": most_tokens})
        watch = _Stopwatch()
        syntax = parse(stub.source.encode())
        job = Job(self._engine, settings, watch, syntax)
        with job, suppress(NothingWritten):  # it took its time all the same
            for _ in generate(job, targets.require_task(syntax, stub.offset)):
                watch.traced = watch.traced or time.perf_counter() - watch.start
        elapsed = time.perf_counter() - watch.start
        lap = Lap(watch.times[0], watch.times[-1], len(watch.times))
        return TimedAnswer(lap, watch.traced or elapsed, elapsed, self.prompt(stub, settings))

    def prompt(self, stub: Stub, settings: Settings | None = None) -> list[int]:
        syntax = parse(stub.source.encode())
        task = targets.require_task(syntax, stub.offset)
        writer = writer_for(Job(self._engine, settings or self._settings, Monitor(), syntax), task)
        return self._engine.vocabulary.encode(writer.prompt).tokens

    def solve(self, problem: Problem, most_tokens: int | None = None) -> TimedAnswer:
        return self.answer(exercise(problem), most_tokens)

    def read_ahead(self, source: str, offset: int) -> None:
        read_ahead(Job(self._engine, self._settings, Monitor(), parse(source.encode())), offset)

    def forget(self) -> None:
        self._engine.forget()
        self.solve(_OTHER_FILE, 2)

    def sample(self, problem: Problem, seeds: Sequence[int]) -> float:
        self.forget()
        start = time.perf_counter()
        syntax, task = problem.task()
        writer = writer_for(Job(self._engine, self._settings, Monitor(), syntax), task)
        writer.write([writer.request(temperature=_TEMPERATURE, seed=seed) for seed in seeds], "")
        return time.perf_counter() - start

    def tops(self, prompt: Sequence[int], count: int) -> Tops:
        tokens, found = np.array(prompt), []
        for _ in range(count):
            (logits,) = self._engine.runner.forward([Feed(-2, tokens, 1)])
            top = Distribution.of(logits).step(0, self._engine.vocabulary).top
            found.append((top[0].id or 0, {each.id or 0: each.logprob for each in top}))
            tokens = np.append(tokens, top[0].id or 0)
        self._engine.runner.release(-2)
        return found

    def plain_steps(self, prompt: Sequence[int], count: int) -> tuple[list[float], int]:
        """Seconds for single-token steps with no guessing, and the bytes of weights each reads."""
        runner, times = self._engine.runner, []
        for extra in range(count + 1):
            start = time.perf_counter()
            runner.forward([Feed(-2, np.array([*prompt, *prompt[:extra]]), 1)])
            times.append(time.perf_counter() - start)
        runner.release(-2)
        return times[1:], runner.weight_bytes
