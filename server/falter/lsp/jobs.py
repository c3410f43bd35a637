"""The server's side of a job: it waits for its turn, runs in the worker, and shows its progress."""

import asyncio
import os
import uuid
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.errors import FalterError, Slip, WouldDownload
from falter.lsp.document import Document
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.supervisor import OnReply, Preempted, Supervisor
from falter.lsp.verbs import VERBS
from falter.lsp.worker.messages import Done, Reply, Status, WorkRequest
from falter.settings import Settings
from falter.text import without_command_links

OnStatus = Callable[[Status], None]
_PATIENCE = 2  # seconds; a client that does not answer gets no progress


def request_for(
    verb: str, settings: Settings, document: Document, snapshot: Snapshot, **details: Any
) -> WorkRequest:
    snapshot.require_within_limits()
    return WorkRequest(
        verb=verb,
        settings=settings,
        source=document.code(snapshot),
        language=document.language.editor_ids[0],
        is_cell=bool(document.cells),
        frame=document.frame(),
        path=os.fsencode(document.path or ""),
        **details,
    )


class Scheduler:
    """Gives out turns at the model. A new command preempts checks and later evidence."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._lock = asyncio.Lock()
        self._waiting = 0
        self._is_preemptible = False

    @asynccontextmanager
    async def foreground(self) -> AsyncIterator[None]:
        """Holds a turn for work that the user is waiting for."""
        self._waiting += 1
        try:
            self.preempt_if_due()
            await self._lock.acquire()
        finally:
            self._waiting -= 1
        try:
            yield
        finally:
            self._is_preemptible = False
            self._lock.release()

    @asynccontextmanager
    async def background(self) -> AsyncIterator[None]:
        """Holds a turn that ends with `Preempted` as soon as a command is waiting."""
        # A free lock is taken without yielding, and the command that waits must get to run.
        await asyncio.sleep(0)
        async with self._lock:
            if self._waiting:
                raise Preempted
            self._is_preemptible = True
            try:
                yield
            finally:
                self._is_preemptible = False

    def allow_preemption(self) -> None:
        """Makes the rest of the present turn a background one."""
        self._is_preemptible = True
        self.preempt_if_due()

    def preempt_if_due(self) -> None:
        if self._is_preemptible and self._waiting:
            self._supervisor.preempt()


class Jobs:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.scheduler = Scheduler(session.supervisor)
        self._spawned: set[asyncio.Task[None]] = set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts work that no request waits for, and shows its failure."""

        async def guarded() -> None:
            try:
                await work
            except FalterError as error:
                self.session.explain(error)

        self._spawned.add(task := asyncio.create_task(guarded()))
        task.add_done_callback(self._spawned.discard)
        return task

    async def run(
        self, request: WorkRequest, report: OnStatus | None = None, on_reply: OnReply | None = None
    ) -> Done:
        """Runs a request in the worker, in a turn that the caller holds.

        Only a job that the user asked for has a `report`, and may ask about a download.
        """

        async def handle(reply: Reply) -> None:
            # A command may have come while this turn had no job yet to preempt.
            self.scheduler.preempt_if_due()
            if isinstance(reply, Status) and request.verb == "recall":
                return
            if isinstance(reply, Status):
                state = VERBS[request.verb].state if reply.stage == "writing" else reply.stage
                share = "" if reply.fraction is None else f" {reply.fraction:.0%}"
                self.session.set_status(state, reply.message + share)
                if report:
                    report(reply)
            elif on_reply:
                await on_reply(reply)

        try:
            return await self.session.supervisor.run(request, handle)
        except WouldDownload as download:
            await self._agree_to(str(download), may_ask=report is not None)
            agreed = request.model_copy(update={"may_download": True})
            return await self.session.supervisor.run(agreed, handle)
        finally:
            self.session.set_status("ready", "Ready")

    async def _agree_to(self, download: str, may_ask: bool) -> None:
        session = self.session
        if not session.client.takes_extras:  # it may have nobody to answer a question
            session.show(download)
        elif not may_ask:
            raise Slip("The model is not downloaded yet. Generate or check a function to get it.")
        elif not await session.ask(download, "Download", "Not now"):
            raise Slip("Nothing was downloaded. The setting falter.model can name a smaller model.")

    @asynccontextmanager
    async def progress(self, token: types.ProgressToken | None) -> AsyncIterator[OnStatus | None]:
        """Shows the client's progress bar, whose cancel button cancels the current task."""
        progress = self.session.server.work_done_progress
        if token is None and self.session.client.shows_progress:
            with suppress(TimeoutError, JsonRpcException):
                await asyncio.wait_for(progress.create_async(new := str(uuid.uuid4())), _PATIENCE)
                token = new
        if token is None:
            yield None
            return

        def report(status: Status) -> None:
            percent = None if status.fraction is None else int(status.fraction * 100)
            text = without_command_links(status.message)
            progress.report(token, types.WorkDoneProgressReport(message=text, percentage=percent))

        task = asyncio.current_task()
        progress.begin(token, types.WorkDoneProgressBegin("Falter", cancellable=True, percentage=0))
        progress.tokens[token].add_done_callback(lambda _: task and task.cancel())
        try:
            yield report
        finally:
            progress.end(token, types.WorkDoneProgressEnd())
