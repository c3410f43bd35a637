"""Ends a test that takes too long. It is a thread, since tests use signals themselves."""

from __future__ import annotations

import _thread
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from resource import RUSAGE_SELF, getrusage  # tests often replace the clocks of `time`
from signal import ITIMER_VIRTUAL, setitimer
from typing import Callable

from .tracing import Tracer, stack_of

_TICK_SECONDS = 0.05
_IDLE_SECONDS = 0.001  # of CPU time in a tick
_WAITING = 4  # how much longer than it may compute a test may wait
_IMPORTING = 20  # seconds of CPU time that do not count
_STUCK = 2.0  # seconds more, after which the kernel ends a built-in that keeps this thread out


class Watchdog:
    def __init__(self, tracer: Tracer, on_overrun: Callable[[bool, int | None], None]) -> None:
        """`on_overrun` hears whether the test was busy, and the function's row if it was there."""
        self._tracer, self._on_overrun = tracer, on_overrun
        self._seconds = self._used = self._waited = self._importing = 0.0
        _thread.start_new_thread(self._watch, ())  # which `threading` does not list

    @contextmanager
    def limit(self, seconds: float) -> Iterator[None]:
        self._used = self._waited = self._importing = 0.0
        self._seconds = seconds
        try:
            yield
        finally:
            self._seconds = 0

    @contextmanager
    def paused(self) -> Iterator[None]:
        seconds, self._seconds = self._seconds, 0
        try:
            yield
        finally:
            self._seconds = seconds

    @property
    def spent(self) -> float:
        """The seconds that the latest test computed or waited."""
        return self._used + self._waited

    def _watch(self) -> None:
        never, before = _thread.allocate_lock(), _cpu_seconds()
        never.acquire()
        while not never.acquire(timeout=_TICK_SECONDS):
            now, seconds = _cpu_seconds(), self._seconds
            spent, before = now - before, now
            setitimer(ITIMER_VIRTUAL, seconds and seconds + _STUCK)
            if not seconds:
                continue
            frames = [each for top in sys._current_frames().values() for each in stack_of(top)]
            rows = [e.f_lineno - 1 for e in frames if self._tracer.is_inside(e, e.f_lineno)]
            tops = [e.f_code.co_filename for e in frames if e.f_code.co_name == "<module>"]
            is_importing = any("-packages/" in each or "/lib/python" in each for each in tops)
            if is_importing and self._importing < _IMPORTING:
                self._importing += max(spent, _TICK_SECONDS / _WAITING)
                continue
            self._used += spent
            # Only idle ticks are counted, since the machine may be busy, or paused.
            self._waited += _TICK_SECONDS * (spent < _IDLE_SECONDS)
            if self._used > seconds or self._waited > seconds * _WAITING:
                self._on_overrun(self._used > seconds, rows[0] if rows else None)


def _cpu_seconds() -> float:
    usage = getrusage(RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime
