"""What the commands share: taking turns, sending an order, and being cancelled."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from lsprotocol import types

from falter.errors import FalterError
from falter.lsp.document import Document
from falter.lsp.progress import report_progress
from falter.lsp.session import Session, State, path_of
from falter.lsp.snapshot import Snapshot
from falter.lsp.turns import Turns
from falter.lsp.worker.messages import Done, Order, Proposal, Status, Stream, Verb
from falter.settings import Settings

Token = types.ProgressToken | None


def order_for(
    verb: Verb, settings: Settings, document: Document, snapshot: Snapshot, **details: Any
) -> Order:
    snapshot.require_within_limits()
    return Order(
        verb=verb,
        settings=settings,
        source=document.code(snapshot),
        language=document.language.editor_ids[0],
        is_cell=bool(document.cells),
        frame=document.frame(),
        path=os.fsencode(path_of(document.home) or ""),
        **details,
    )


class Runner:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.turns = Turns(session.supervisor)
        self.completion: asyncio.Task[Any] | None = None
        self.asked_for: set[asyncio.Task[Any]] = set()
        self._spawned: set[asyncio.Task[None]] = set()

    @contextmanager
    def cancellable(self) -> Iterator[None]:
        """For a command. A completion that is under way gives way to it."""
        task = asyncio.current_task()
        assert task
        if self.completion:
            self.completion.cancel()
        self.asked_for.add(task)
        try:
            yield
        finally:
            self.asked_for.discard(task)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """For work that no request waits for."""

        async def guarded() -> None:
            try:
                await work
            except FalterError as error:
                self.session.fail(str(error))

        self._spawned.add(task := asyncio.create_task(guarded()))
        task.add_done_callback(self._spawned.discard)
        return task

    async def run(
        self,
        order: Order,
        report: Callable[[Status], None] | None = None,
        on_early: Callable[[Proposal], Awaitable[None]] | None = None,
        on_stream: Callable[[bytes], None] | None = None,
    ) -> Done:
        """In a turn that the caller holds."""

        def on_progress(news: Status | Stream) -> None:
            self.turns.heed()
            if isinstance(news, Status):
                self._show(order, news)
                if report:
                    report(news)
            elif on_stream:
                on_stream(news.text)

        try:
            return await self.session.supervisor.run(order, on_progress, on_early)
        finally:
            self.session.set_status("ready", "Ready")

    async def ask(self, order: Order, token: Token) -> Done:
        """For a job that the user waits for, and that has one result."""
        async with report_progress(self.session, token) as report, self.turns.first():
            return await self.run(order, report)

    def _show(self, order: Order, status: Status) -> None:
        is_reading = status.stage == "writing" and order.verb in ("check", "inspect")
        state: State = "reading" if is_reading else status.stage
        share = "" if status.fraction is None else f" {status.fraction:.0%}"
        self.session.set_status(state, status.message + share)
