"""Makes a test's call again with other arguments, in a fork that ends when the call does.

The functions of `os` are bound early, since a test may patch them.
"""

from __future__ import annotations

import ast
import ctypes
import io
import json
import signal
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from os import SEEK_CUR, SEEK_SET, _exit, close, fork, kill, lseek, pipe, read, waitpid, write
from pathlib import Path
from select import select
from types import FrameType
from typing import Any, Callable, NoReturn

from .. import reaching
from ..values import show_error
from .tracing import stack_of
from .verdicts import Fields, blocked

TOO_SLOW = blocked("it takes too long")
_SECONDS = 0.5  # by the clock; a call that is cut short says nothing
_MOST_DESCRIPTORS = 64
_SLEEP = time.sleep
_SET = "__falter_set__"


class Fork:
    """In the parent, `result` waits for the child. The child goes on with the call."""

    def __init__(self) -> None:
        events: Any = sys.modules.get("asyncio.events")
        loop = events and events._get_running_loop()
        self._reader, self._writer = pipe()
        self._child = fork()
        self.is_child = not self._child
        close(self._reader if self.is_child else self._writer)
        if self.is_child and loop:
            events._set_running_loop(loop)  # which a fork forgets

    def result(self, offsets: dict[int, int]) -> Fields:
        data, is_ready = b"", False
        while (is_ready := bool(select([self._reader], [], [], _SECONDS)[0])) and (
            chunk := read(self._reader, 1 << 16)
        ):
            data += chunk
        close(self._reader)
        with suppress(OSError):
            kill(self._child, signal.SIGKILL)
            waitpid(self._child, 0)
        for descriptor, offset in offsets.items():  # which a fork shares
            lseek(descriptor, offset, SEEK_SET)
        with suppress(ValueError):
            return dict(json.loads(data))
        return blocked("the call did not come to its end") if is_ready else TOO_SLOW

    def start(
        self, frame: FrameType, changes: Sequence[str], wind_up: Callable[[], object]
    ) -> None:
        """Makes the changes, and keeps the call from anything that would outlast the fork.

        `wind_up` may end the fork where the test, and not the call, is about to do that.
        """
        self._output = io.BytesIO()
        sys.stdout, sys.stderr = (
            io.TextIOWrapper(each, "utf-8", "backslashreplace", write_through=True)
            for each in (self._output, io.BytesIO())
        )
        self._stdout = sys.stdout  # which would close its buffer if the test dropped it
        self._count_sleep()
        file, folder = frame.f_code.co_filename, str(Path.cwd())

        def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in reaching.EVENTS and event != "builtins.input":  # which the test supplies
                caller = sys._getframe(1)
                reach = reaching.by_event(event, arguments, caller, folder)
                if reach and not reaching.is_incidental(caller, file):
                    if frame not in stack_of(caller):
                        wind_up()
                    self.end(blocked(reach[1]))

        sys.addaudithook(on_audit)
        try:
            _change(frame, changes)
        except BaseException as error:
            self.end(blocked(f"its arguments cannot be made ({show_error(error)})"))

    def _count_sleep(self) -> None:
        """A stand-in that the test has put there is still called, as it may move a clock."""
        self._slept: list[float] = []
        asyncio: Any = sys.modules.get("asyncio")
        theirs, their_async = time.sleep, asyncio and asyncio.sleep
        real_async = asyncio and asyncio.tasks.sleep

        def sleep(seconds: float) -> None:
            self._slept.append(seconds)
            if theirs is not _SLEEP:
                theirs(seconds)

        async def sleep_async(delay: float, *more: Any, **named: Any) -> Any:
            self._slept.append(delay)
            return await their_async(0 if their_async is real_async else delay, *more, **named)

        def on_call(frame: FrameType, event: str, arg: object) -> None:
            is_async = event == "call" and real_async and frame.f_globals is real_async.__globals__
            waits = is_async and frame.f_code is real_async.__code__ and frame.f_locals["delay"]
            if waits or (event == "c_call" and arg is _SLEEP):
                self.end(blocked("it sleeps through a name of its own"))

        time.sleep = sleep  # type: ignore[assignment]
        if asyncio:
            asyncio.sleep = sleep_async
        sys.setprofile(on_call)

    def effects(self) -> tuple[str, float]:
        """What the call has printed, and how many seconds it would have slept."""
        return self._output.getvalue().decode(errors="replace"), sum(self._slept)

    def end(self, outcome: Fields) -> NoReturn:
        data = json.dumps(outcome).encode()
        while data:
            data = data[write(self._writer, data) :]
        _exit(0)


def file_offsets() -> dict[int, int]:
    found = {}
    for descriptor in range(_MOST_DESCRIPTORS):
        with suppress(OSError):
            found[descriptor] = lseek(descriptor, 0, SEEK_CUR)
    return found


def _change(frame: FrameType, changes: Sequence[str]) -> None:
    own = frame.f_locals
    scope = {**frame.f_globals, **own, _SET: _set}
    for each in changes:
        (node,) = ast.parse(each).body
        if isinstance(node, ast.Assign) and isinstance(field := node.targets[0], ast.Attribute):
            each = f"{_SET}({ast.unparse(field.value)}, {field.attr!r}, {ast.unparse(node.value)})"
        exec(each, scope)
    for name in list(own):
        own[name] = scope[name]
    if sys.version_info < (3, 13):  # where `f_locals` is a copy
        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)


def _set(owner: object, name: str, value: object) -> None:
    """As its constructor would, where the object is frozen."""
    object.__setattr__(owner, name, value)
