"""Runs one job at a time on one thread, so that the server keeps answering meanwhile."""

import asyncio
import threading
import time
from collections.abc import Awaitable, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import Any, TypeVar, cast

from falter.errors import Cancelled
from falter.models.backend import Monitor, Stage
from falter.models.connect import BackendHolder
from falter.text import log_line

_Result = TypeVar("_Result")
_HEARTBEAT_SECONDS = 5  # some clients give up on a call that stays silent
_PATIENCE = 45  # seconds; many clients give up after 60
_MOST_KEPT = 8
SendProgress = Callable[[int, str], Awaitable[None]]  # takes a number that rises, and a message


class CallMonitor(Monitor):
    def __init__(self, tell: Callable[[str], object]) -> None:
        self.cancelled = threading.Event()
        self.warnings: list[str] = []
        self._tell = tell
        self.latest, self._told_at = "", time.monotonic()

    def checkpoint(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        self._say(self.latest)

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        self._say(message)

    def advanced(self, message: str) -> None:
        self._say(message)

    def warned(self, problem: str) -> None:
        if problem not in self.warnings:
            self.warnings.append(problem)

    def _say(self, message: str) -> None:
        if message != self.latest or time.monotonic() > self._told_at + _HEARTBEAT_SECONDS:
            self.latest, self._told_at = message, time.monotonic()
            self._tell(log_line(message))


class Unfinished(Exception):
    """The job goes on. The message says how far it is."""


class _Call:
    def __init__(self, thread: ThreadPoolExecutor, job: Callable[[CallMonitor], Any]) -> None:
        loop, self.messages = asyncio.get_running_loop(), asyncio.Queue[str | None]()

        def tell(message: str | None) -> None:
            with suppress(RuntimeError):  # the client has gone, and the loop with it
                loop.call_soon_threadsafe(self.messages.put_nowait, message)

        self.monitor = CallMonitor(tell)
        self.running = thread.submit(job, self.monitor)
        self.running.add_done_callback(lambda _: tell(None))

    async def result(self, send: SendProgress) -> Any:
        numbers = count(1)
        while (message := await self.messages.get()) is not None:
            await send(next(numbers), message)
        self.messages.put_nowait(None)  # for another call that waits for the same job
        return self.running.result()

    def stop(self) -> None:
        self.monitor.cancelled.set()
        self.running.cancel()


class JobQueue:
    """Runs jobs in turn, and keeps the model loaded between them."""

    def __init__(self, patience: float = _PATIENCE) -> None:
        self._thread, self._patience = ThreadPoolExecutor(1), patience
        self.backends = BackendHolder()  # for jobs only, since it belongs to their thread
        self._kept: dict[Hashable, tuple[object, _Call]] = {}

    async def do(self, job: Callable[[CallMonitor], _Result], send: SendProgress) -> _Result:
        """Runs a job and waits for its result. Cancelling this stops the job."""
        call = _Call(self._thread, job)
        try:
            return cast(_Result, await call.result(send))
        finally:
            call.stop()

    async def do_or_resume(
        self,
        job: Callable[[CallMonitor], _Result],
        send: SendProgress,
        key: Hashable,
        version: object,
    ) -> _Result:
        """Runs a job that outlasts a cancellation and `Unfinished`.

        A call with the same `key` gets its result. It starts again if the `version` of its input
        has changed.
        """
        if key in self._kept and self._kept[key][0] != version:
            self._kept.pop(key)[1].stop()
        if key not in self._kept:
            if len(self._kept) == _MOST_KEPT:
                self._kept.pop(next(iter(self._kept)))[1].stop()
            self._kept[key] = (version, _Call(self._thread, job))
        entry = self._kept[key]
        call, waiting = entry[1], asyncio.ensure_future(entry[1].result(send))
        try:
            await asyncio.wait([waiting], timeout=self._patience)
            if not waiting.done() or call.monitor.cancelled.is_set():
                raise Unfinished(call.monitor.latest or "Waiting for an earlier call")
            if self._kept.get(key) is entry:
                del self._kept[key]
            return cast(_Result, waiting.result())
        finally:
            waiting.cancel()

    def close(self) -> None:
        for _, call in self._kept.values():
            call.stop()
        self._thread.submit(self.backends.close)
        self._thread.shutdown()
