"""Runs a command: reads its argument, and calls the handler that the table of verbs names."""

import asyncio
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from lsprotocol import types
from pydantic import BaseModel, Field, ValidationError

from falter.errors import FalterError
from falter.lsp.checks import BackgroundChecks
from falter.lsp.document import Document
from falter.lsp.edits import PendingEdit
from falter.lsp.jobs import Jobs, request_for
from falter.lsp.pages import Pages
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.verbs import VERBS
from falter.lsp.worker.messages import Done, WorkRequest
from falter_anchors.positions import Lines, Span

_USAGE = 'The argument must be {"uri": ..., "position": {"line": ..., "character": ...}}.'


class _Position(BaseModel):
    line: int = Field(ge=0)
    character: int = Field(ge=0)


class _Range(BaseModel):
    start: _Position
    end: _Position | None = None


class Argument(BaseModel):
    """The one argument that every command takes."""

    uri: str
    position: _Position | None = None
    range: _Range | None = None
    hint: str | None = None
    preview: bool = False
    id: int | None = None
    code: str | None = None
    title: str | None = None

    @property
    def place(self) -> _Position | None:
        return self.position or (self.range.start if self.range else None)

    def offset_in(self, lines: Lines) -> int:
        if self.place is None:
            raise FalterError(_USAGE)
        return lines.offset(self.place.line, self.place.character)

    def selection_in(self, snapshot: Snapshot) -> Span | None:
        if self.range is None or self.range.end is None:
            return None
        ends = (self.range.start, self.range.end)
        span = Span(*sorted(snapshot.lines.offset(each.line, each.character) for each in ends))
        return snapshot.trimmed(span) if span.start < span.end else None


class Commands:
    """Holds what outlasts a single command."""

    def __init__(self, session: Session) -> None:
        self.session, self.jobs, self.pages = session, Jobs(session), Pages(session)
        self.background = BackgroundChecks(self.jobs)
        self.previewed: dict[int, PendingEdit] = {}  # the candidates of the latest preview
        self.running: set[asyncio.Task[Any]] = set()
        self.completion: asyncio.Task[Any] | None = None

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        """Runs a command. An inline completion that is under way gives way to it."""
        call, task = Invocation(self, params), asyncio.current_task()
        assert task
        if self.completion:
            self.completion.cancel()
        self.running.add(task)
        try:
            return await resolve_name(f"{__name__}.{VERBS[call.verb].handler}")(call)
        finally:
            self.running.discard(task)

    def close(self) -> None:
        self.background.cancel()
        self.session.supervisor.stop()
        self.pages.close()


class Invocation:
    """One call of a command, which is all that a handler gets."""

    def __init__(self, commands: Commands, params: types.ExecuteCommandParams) -> None:
        self.commands, self.session, self.jobs = commands, commands.session, commands.jobs
        self.verb, self.token = params.command.removeprefix("falter."), params.work_done_token
        self._arguments = params.arguments or [None]

    @cached_property
    def argument(self) -> Argument:
        try:
            return Argument.model_validate(self._arguments[0])
        except ValidationError as error:
            raise FalterError(_USAGE) from error

    @cached_property
    def document(self) -> Document:
        return self.session.documents.require(self.argument.uri)

    @cached_property
    def snapshot(self) -> Snapshot:
        """The text that the argument is about, if this is first read before any `await`."""
        return self.document.now

    @cached_property
    def offset(self) -> int:
        return self.argument.offset_in(self.snapshot.lines)

    async def request(self, may_run: bool = True) -> WorkRequest:
        """The request for this verb at the argument's place. It may ask for consent to run code."""
        offset, session, document = self.offset, self.session, self.document
        settings = await (session.settings_for_job if may_run else session.settings)(document.uri)
        return request_for(self.verb, settings, document, self.snapshot, offset=offset)

    async def run(self, request: WorkRequest) -> Done:
        """Runs a request in the foreground, with a progress bar."""
        async with self.jobs.progress(self.token) as report, self.jobs.scheduler.foreground():
            return await self.jobs.run(request, report)
