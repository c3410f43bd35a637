"""Starts, watches and stops the worker that holds the model."""

import asyncio
import logging
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import count

from falter.errors import FalterError, Slip, WouldDownload
from falter.lsp.worker.messages import (
    BAD_REQUEST,
    OPENING,
    REPLIES,
    Cancel,
    Done,
    Failed,
    Reply,
    Status,
    WorkRequest,
)
from falter.stdio import LONGEST_LINE
from falter_anchors.positions import readable

OnReply = Callable[[Reply], Awaitable[None]]
_log = logging.getLogger(__name__)
_ERRORS = {"failure": FalterError, "slip": Slip, "download": WouldDownload}
_GARBLED = (
    "Falter and the model's process do not understand each other. If Falter was updated "
    "meanwhile, restart it. The log has details."
)


class Preempted(Exception):
    """The job was dropped, to make way for another."""


class Supervisor:
    """Runs one job at a time. `on_death` hears of a worker that dies between jobs."""

    def __init__(self, on_death: Callable[[str], None]) -> None:
        self._on_death = on_death
        self._worker: asyncio.subprocess.Process | None = None
        self._replies: asyncio.Queue[Reply | Exception] | None = None  # of the running job
        self._readers: set[asyncio.Task[None]] = set()
        self._idle: asyncio.TimerHandle | None = None
        self._jobs = count()

    async def run(self, request: WorkRequest, on_reply: OnReply) -> Done:
        """Sends a request, and passes on its replies. Cancelling it stops the worker's job."""
        job = next(self._jobs)
        if self._idle:
            self._idle.cancel()
        replies: asyncio.Queue[Reply | Exception] = asyncio.Queue()
        self._replies = replies
        try:
            if self._worker is None:
                await on_reply(Status(stage="loading", message="Starting the model"))
                await self._start()
            self._send(request.model_copy(update={"job": job}))
            while True:
                reply = await replies.get()
                if isinstance(reply, Exception):
                    raise reply
                if reply.job != job:
                    continue
                if isinstance(reply, Failed):
                    raise _ERRORS[reply.cause](reply.message)
                if isinstance(reply, Done):
                    return reply
                await on_reply(reply)
        except BaseException:
            self._send(Cancel(job=job))
            raise
        finally:
            self._replies = None
            patience = request.settings.idle_seconds
            self._idle = asyncio.get_running_loop().call_later(patience, self.stop)

    def preempt(self) -> None:
        if self._replies:
            self._replies.put_nowait(Preempted())

    def stop(self) -> None:
        worker, self._worker = self._worker, None
        if worker and worker.stdin:
            worker.stdin.close()

    def _send(self, message: WorkRequest | Cancel) -> None:
        if self._worker and self._worker.stdin:
            self._worker.stdin.write(message.line())

    async def _start(self) -> None:
        try:
            # Without -P, a file in the user's project could stand in for a library.
            self._worker = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", "-m", "falter.lsp.worker"),
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                limit=LONGEST_LINE,
                # Ctrl-C is for the server, and the worker ends with that.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise FalterError(
                f"Cannot start the model's process: {error.strerror}. Restart Falter."
            ) from error
        reader = asyncio.create_task(self._read(self._worker))
        self._readers.add(reader)
        reader.add_done_callback(self._readers.discard)

    async def _read(self, worker: asyncio.subprocess.Process) -> None:
        assert worker.stdout
        try:
            while (line := await worker.stdout.readline()).endswith(b"\n"):
                if not line.startswith(OPENING):
                    if line.strip():
                        _log.warning("The model's process printed: %s", readable(line).strip())
                elif self._replies and self._worker is worker:
                    self._replies.put_nowait(REPLIES.validate_json(line))
        except ValueError as error:  # too long, or not valid
            _log.error("Cannot read a reply of the model's process: %s", error)
            with suppress(ProcessLookupError):
                worker.kill()
            message = _GARBLED
        else:
            message = _why_it_ended(await worker.wait())
        if self._worker is not worker:
            return
        self.stop()
        if self._replies:
            self._replies.put_nowait(FalterError(message))
        else:
            self._on_death(message)


def _why_it_ended(status: int) -> str:
    if status == BAD_REQUEST:
        return _GARBLED
    cause = "was killed, perhaps for lack of memory" if status == -9 else f"died (status {status})"
    remedy = "choose a smaller model" if status == -9 else "look for the cause in the log"
    return (
        f"The model's process {cause}. The next request starts it again. If this repeats, {remedy}."
    )
