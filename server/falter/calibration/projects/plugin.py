"""A pytest plugin that picks tests, limits them, and reports how they went and what they reached.

It runs in isolation, on the project's Python, so it needs only 3.9 and imports nothing of Falter.
"""

from __future__ import annotations

import json
import os
import resource
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FrameType

import pytest

_MEMORY_BYTES, _FILE_BYTES = 4 << 30, 64 << 20
# For one test. The tight limit is on processor time, so that a busy machine changes no label.
_TIMERS = ((signal.ITIMER_PROF, signal.SIGPROF, 5), (signal.ITIMER_REAL, signal.SIGALRM, 30))


def pytest_configure(config: pytest.Config) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_FSIZE, (_FILE_BYTES, _FILE_BYTES))
    config.pluginmanager.register(
        _Recorder(**json.loads(Path(__file__).with_name("order.json").read_text()))
    )


def _function_of(test: str) -> str:
    file, _, rest = test.partition("::")
    return f"{file}::{rest.partition('[')[0]}"


def _stop(*_: object) -> None:
    pytest.fail("It took too long.")


class _Recorder:
    def __init__(self, groups: list[list[str]], traces: bool, descriptor: int) -> None:
        self._group_of = {test: number for number, each in enumerate(groups) for test in each}
        self._traces, self._descriptor = traces, descriptor
        self._top = f"{Path.cwd()}/"
        self._passed: set[str] = set()
        self._failed: set[str] = set()
        self._lost_groups: set[int] = set()
        self._entered: dict[str, set[tuple[str, int]]] = defaultdict(set)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        if self._group_of:
            items[:] = [each for each in items if _function_of(each.nodeid) in self._group_of]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if self._group_of.get(_function_of(item.nodeid)) in self._lost_groups:
            pytest.skip("Its group has already failed.")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Iterator[None]:
        entered: dict[int, CodeType] = {}  # by identity, since hashing code is slow

        def note(frame: FrameType, event: str, argument: object) -> None:
            entered[id(frame.f_code)] = frame.f_code

        for timer, number, seconds in _TIMERS:
            signal.signal(number, _stop)
            signal.setitimer(timer, seconds, 1)
        if self._traces:
            threading.settrace(note)
            sys.settrace(note)
        yield
        sys.settrace(None)
        for timer, _, _ in _TIMERS:
            signal.setitimer(timer, 0)
        self._entered[_function_of(item.nodeid)].update(
            (code.co_filename.removeprefix(self._top), code.co_firstlineno - 1)
            for code in list(entered.values())
            if code.co_filename.startswith(self._top)
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        test = _function_of(report.nodeid)
        if report.failed:
            self._failed.add(test)
            if test in self._group_of:
                self._lost_groups.add(self._group_of[test])
        elif report.passed and report.when == "call":
            self._passed.add(test)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            passed = {test: sorted(self._entered[test]) for test in self._passed - self._failed}
            with os.fdopen(self._descriptor, "w") as file:
                json.dump(passed, file)
