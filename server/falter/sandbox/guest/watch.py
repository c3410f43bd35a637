"""Observes candidate code: its lines, its budgets, and what it reaches for.

This explains outcomes and protects nothing. The isolation and the kernel's limits do that.
"""

from __future__ import annotations

import io
import os
import resource
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Callable, NoReturn

from . import ignored, reaching
from .limits import MEMORY_BYTES

OUT_OF_MEMORY = "it used too much memory"
_MOST_PRINTED = 1 << 16
_OS = vars(os)
_TICK_SECONDS = 0.02  # of CPU time
_CALL_TICKS, _LOAD_TICKS, _IMPORT_TICKS = 50, 100, 1500
_STUCK_SECONDS, _STUCK_LOADING_SECONDS = 1.5, 8


class Halt(BaseException):
    """Unwinds the candidate. The verdict stands even if it catches this."""


class Watch:
    def __init__(self, file: str, lines: range, own: list[str], scratch: str) -> None:
        self.file, self.lines, self.scratch = file, lines, scratch
        self.last_words: Callable[[], None] = lambda: None
        self.most_steps = 0  # lines run in the function's file
        self.stubs_entered = 0
        self.has_run_empty_init = False
        self._own = (file, *own)
        self._is_active = self._is_loading = False
        self._top_level_depth = 0
        self._line_tracer = self._on_line
        self.reset()
        sys.stdin = _Input(self)
        sys.stdout, sys.stderr = _output(self, is_kept=True), _output(self, is_kept=False)
        time.sleep = lambda seconds: None  # waiting is no fault, and changes no result
        sys.meta_path.append(self)
        sys.addaudithook(self._on_audit)
        signal.signal(signal.SIGPROF, self._on_tick)

    def reset(self) -> None:
        self.visited: set[int] = set()  # from 1, as Python counts
        self.line: int | None = None
        self.printed = bytearray()
        self.has_written = self._is_halted = False
        self._notes: dict[str, str] = {}
        self._steps = self._output = 0

    @property
    def has_verdict(self) -> bool:
        return bool(self._notes)

    def verdict(self) -> tuple[str, str]:
        """The kind and the text. What says nothing about the code outranks what does."""
        kind = next(each for each in ("blocked", "random", "stopped") if each in self._notes)
        return kind, self._notes[kind]

    def note(self, kind: str, text: str) -> None:
        self._notes.setdefault(kind, text)

    def halt(self, text: str, kind: str = "stopped") -> NoReturn:
        self.note(kind, text)
        self._is_halted = True
        raise Halt

    def on_stub(self, name: str, may_be_complete: bool) -> None:
        if may_be_complete:
            self.has_run_empty_init = True
            return
        self.stubs_entered += 1
        # Otherwise it was entered to examine the result, as a `__repr__` is.
        if sys.gettrace() or self._is_loading or self._top_level_depth:
            self.note("blocked", unwritten(name))
            raise Halt

    def is_own(self, file: str) -> bool:
        return file.startswith(self._own)

    @contextmanager
    def guard(self, is_loading: bool = False) -> Iterator[None]:
        """Bounds CPU time, and notices what the code reaches for."""
        self._is_loading, self._is_active = is_loading, True
        self._ticks = self._import_ticks = 0
        signal.setitimer(signal.ITIMER_PROF, _TICK_SECONDS, _TICK_SECONDS)
        self._postpone_kill()
        chance = None if is_loading else reaching.numpy_chance()
        try:
            yield
            if chance and chance != reaching.numpy_chance():
                self.note(*reaching.USES_CHANCE)
        finally:
            self._is_active = False
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)

    def trace(self, is_on: bool) -> None:
        sys.settrace(self._on_call if is_on else None)
        sys.setprofile(self._on_builtin if is_on else None)

    @contextmanager
    def top_level(self, is_import: bool) -> Iterator[None]:
        """Watches a top-level statement for chance, without counting its steps."""
        tracer, profiler = sys.gettrace(), sys.getprofile()
        sys.settrace(None)
        sys.setprofile(None if is_import else self._on_builtin)
        self._top_level_depth += 1
        chance = reaching.numpy_chance()
        try:
            yield
            if not is_import and chance != reaching.numpy_chance():
                self.note(*reaching.USES_CHANCE)
        finally:
            self._top_level_depth -= 1
            sys.setprofile(profiler)
            sys.settrace(tracer)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Notes a missing module. As the last finder, it hears of each import that will fail."""
        if self._is_active and not self._is_loading and not self._top_level_depth:
            importer = reaching.first_outside(sys._getframe(1), ("importlib", "_frozen_importlib"))
            if self.is_own(importer.f_code.co_filename) and not reaching.is_importing(importer):
                self.note("blocked", f"it needs `{name}`, which is not installed")

    def count_output(self, size: int) -> None:
        self._output += size
        if self._output > _MOST_PRINTED and not self._is_loading:
            self.halt("it printed too much")

    def _on_call(self, frame: FrameType, event: str, arg: object) -> Any:
        # Reading `f_code` is audited, and so slow: the globals rule most frames out first.
        if frame.f_globals.get("__file__") == self.file and frame.f_code.co_filename == self.file:
            return self._line_tracer
        return None

    def _on_line(self, frame: FrameType, event: str, arg: object) -> Any:
        if event == "line":
            line = frame.f_lineno
            if line in self.visited:
                self.line = line
            elif line and line in self.lines:
                self.visited.add(line)
                self.line = line
            self._steps += 1
            if self._steps > self.most_steps:
                self.halt(f"it did not finish in {self.most_steps:,} steps")
        elif event == "return" and frame.f_lineno in self.visited:
            self.line = frame.f_lineno  # the outermost of recursive calls returns last
        return self._line_tracer

    def _on_builtin(self, frame: FrameType, event: str, arg: Any) -> None:
        if event == "c_call":
            if getattr(arg, "__name__", "") in reaching.BUILTINS:
                self._judge(reaching.by_builtin(arg, frame, self.has_written), frame)
        elif event == "call" and frame.f_globals is _OS and frame.f_code is reaching.GET_VARIABLE:
            reader = reaching.first_outside(frame, ("os", "collections", "_collections_abc"))
            if self.is_own(reader.f_code.co_filename):
                self._judge(("blocked", "it reads the environment"), frame)

    def _on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == ignored.EVENT:
            self.note("blocked", ignored.reason(arguments[0]))
        elif self._is_active and event in reaching.EVENTS:
            frame = sys._getframe(1)
            self._judge(reaching.by_event(event, arguments, frame, self.scratch), frame)

    def _judge(self, finding: tuple[str, str] | None, frame: FrameType) -> None:
        if finding is None or reaching.is_incidental(frame, self.file):
            return
        if finding == reaching.WRITES_SCRATCH:
            self.has_written = True
        elif finding in reaching.HALTING:
            self.halt(finding[1], finding[0])
        else:
            self.note(*finding)

    def _on_tick(self, number: int, frame: FrameType | None) -> None:
        if not self._is_active:
            return
        self._postpone_kill()
        if self._is_halted:  # it caught the halt, and went on
            self._give_up()
        if frame and reaching.is_incidental(frame, self.file, only_imports=True):
            self._import_ticks += 1
        else:
            self._ticks += 1
        if self._import_ticks > _IMPORT_TICKS:
            self.note("blocked", "its imports take too long")
        elif self._ticks > (_LOAD_TICKS if self._is_loading else _CALL_TICKS):
            self.note("stopped", "it ran out of time")
        elif sys.platform == "darwin" and _peak_memory() > MEMORY_BYTES:
            self.note("stopped", OUT_OF_MEMORY)
        else:
            return
        self._give_up()

    def _give_up(self) -> NoReturn:
        self._is_active = False
        self.trace(False)
        self.last_words()
        os._exit(0)

    def _postpone_kill(self) -> None:
        """Restarts a timer that kills a worker stuck in a built-in, where no tick is handled."""
        seconds = _STUCK_LOADING_SECONDS if self._is_loading else _STUCK_SECONDS
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)


def unwritten(name: str) -> str:
    return f"it needs `{name}`, which is not written yet"


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


class _Input(io.TextIOBase):
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self.buffer = self

    def read(self, size: int | None = -1) -> NoReturn:
        self._watch.halt("it reads input", "blocked")

    def close(self) -> None:
        """Does nothing: `exit()` closes the input, and later calls would then raise."""

    def readline(self, size: int = -1) -> NoReturn:  # type: ignore[override]
        self.read()


class _Sink(io.RawIOBase):
    name = "<output>"

    def __init__(self, watch: Watch, is_kept: bool) -> None:
        self._watch, self._is_kept = watch, is_kept

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._watch.count_output(len(data))
        if self._is_kept:
            self._watch.printed += data
        return len(data)


def _output(watch: Watch, is_kept: bool) -> io.TextIOWrapper:
    sink: Any = _Sink(watch, is_kept)
    return io.TextIOWrapper(sink, "utf-8", "backslashreplace", write_through=True)
