"""Checks that nobody asked for just now: on save, and after a paste."""

import asyncio
from collections import deque
from contextlib import suppress

from falter.errors import FalterError
from falter.lsp.commands.reading import Closed, Reading
from falter.lsp.commands.runner import Runner
from falter.lsp.document import Document
from falter.lsp.faults import mark_syntax_error
from falter_anchors.positions import Span


class Background:
    """One at a time, and each to its end: starting again at every save might never finish."""

    def __init__(self, runner: Runner) -> None:
        self._runner, self._session = runner, runner.session
        self._waiting: deque[Reading] = deque()
        self._working: asyncio.Task[None] | None = None

    def saved(self, document: Document) -> None:
        if not any(each.document is document and each.spans is None for each in self._waiting):
            self._add(document, None)

    def pasted(self, document: Document, spans: list[Span]) -> None:
        self._add(document, spans)

    def cancel(self) -> None:
        self._waiting.clear()
        if self._working:
            self._working.cancel()
        self._working = None

    def _add(self, document: Document, spans: list[Span] | None) -> None:
        self._waiting.append(Reading(self._runner, document, document.now, spans, False))
        if self._working is None or self._working.done():
            self._working = self._runner.spawn(self._work())

    async def _work(self) -> None:
        while self._waiting:
            try:
                with suppress(Closed):
                    await self._read(self._waiting.popleft())
            except FalterError as error:
                self._waiting.clear()  # the rest would fail alike
                message = f"Checking in the background failed. {error}"
                self._session.set_status("failed", message)
                self._session.log(message)
                self._session.warn_once("background", message)

    async def _read(self, reading: Reading) -> None:
        session, document = self._session, reading.document
        settings = await session.settings_for_job(document.uri, may_ask=False)
        if not (settings.check_on_save if reading.spans is None else settings.check_on_paste):
            return
        if reason := document.reason_to_skip():
            session.log(f"Skipped {document.uri}: it is {reason}.")
            return
        if reading.spans is None:
            mark_syntax_error(document)
            session.publish(document)
        if document.now.has_code():
            await reading.run(settings)
            for each in reading.skipped:
                session.log(f"Skipped {each.name}: {each.reason}")
