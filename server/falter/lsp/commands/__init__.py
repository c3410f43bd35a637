"""Runs a command: reads its argument, and calls the handler that the table of verbs names."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

from lsprotocol import types
from pydantic import BaseModel, Field, ValidationError

from falter.errors import FalterError, Slip
from falter.lsp.checks import BackgroundChecks
from falter.lsp.document import Document
from falter.lsp.edits import Unplaced
from falter.lsp.jobs import Jobs, OnStatus, request_for
from falter.lsp.offers import Offers
from falter.lsp.pages import Pages
from falter.lsp.pins import Pin
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.verbs import VERBS
from falter.lsp.worker.messages import Done, Status, WorkRequest
from falter.settings import Settings
from falter_anchors.positions import Lines, Span

_TICK = 1.0  # seconds; VS Code puts off a refresh of lenses for as long as further ones come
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
    opening: str | None = None
    preview: bool = False
    run: bool = False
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
        self.offers = Offers(session, self.pages)
        self.running: dict[Invocation, asyncio.Task[object]] = {}
        self.completion: asyncio.Task[Any] | None = None

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        """Runs a command. An inline completion that is under way gives way to it."""
        try:
            call = Invocation(self, params)
        except FalterError as error:
            self.session.explain(error)
            raise
        # A second click gets the answer to the first.
        if same := next((each for each in self.running if call.repeats(each)), None):
            return await asyncio.shield(self.running[same])
        if self.completion:
            self.completion.cancel()
        call.show_pin()
        self.running[call] = task = asyncio.create_task(self._handle(call))
        try:
            return await task
        finally:
            del self.running[call]
            call.unpin()

    async def _handle(self, call: "Invocation") -> object:
        ticking = asyncio.create_task(self._tick()) if call.pin else None
        try:
            return await resolve_name(f"{__name__}.{VERBS[call.verb].handler}")(call)
        except Unplaced as unplaced:
            raise Slip(self.offers.keep(unplaced)) from None
        except FalterError as error:
            self.session.explain(error)
            raise
        finally:
            if ticking:
                ticking.cancel()

    async def _tick(self) -> None:
        while True:
            self.session.refresh_lenses()
            await asyncio.sleep(_TICK)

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
        offered = [f"falter.{name}" for name, verb in VERBS.items() if verb.handler]
        if params.command not in offered:
            raise FalterError(f"There is no such command. Use one of: {', '.join(offered)}.")
        self.is_awaited = True  # false once only its evidence is still to come
        self.pin: Pin | None = None
        with suppress(FalterError):  # its handler says what is wrong, if it needs a place
            self.offset  # noqa: B018 - a keystroke may come before the handler starts
        if VERBS[self.verb].can_stop:
            self.snapshot  # noqa: B018 - it refuses a document that is not open
            place = Span(self.offset, self.offset) if self.argument.place else None
            self.pin = Pin(place, "cancel", "waiting", time.monotonic())

    def repeats(self, other: "Invocation") -> bool:
        """Whether it asks for what the other is still doing, at the same place."""
        if not (self.pin and other.pin and other.is_awaited and self.document is other.document):
            return False
        now, place = self.snapshot, {"position", "range"}

        def asked(call: Invocation, pin: Pin) -> object:
            function = pin.span and now.function_at(pin.span.start)
            is_whole = function and (function.is_stub or call.verb in ("check", "stress", "report"))
            where = function if is_whole else pin.span
            selection = call.argument.selection_in(call.snapshot)
            return call.verb, where, selection, call.argument.model_dump(exclude=place)

        return asked(self, self.pin) == asked(other, other.pin)

    def show_pin(self) -> None:
        if self.pin:
            self.document.pins.append(self.pin)

    def unpin(self) -> None:
        if self.pin:
            self.document.pins.remove(self.pin)
            self.session.refresh_lenses()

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

    async def settings(self) -> Settings:
        """It may ask for consent to run code. A function that the user had run is run again."""
        document, runs = self.document, self.argument.run
        function = self.snapshot.outermost_at(self.offset) if self.argument.place else None
        own = (e for e in document.marks.results if function and e.span.overlaps(function.span))
        if not runs and any(each.was_run for each in own):
            return await self.session.settings_for_job(document.uri, may_ask=False, runs=True)
        self.say("waiting for your answer")
        settings = await self.session.settings_for_job(document.uri, runs=runs)
        self.say("waiting for the model")
        return settings

    def place_now(self) -> dict[str, object]:
        """The argument's place, wherever edits have moved it since."""
        now, own = self.document.now, self.argument.selection_in(self.snapshot)
        if own:
            return {"range": now.plain_range(self.document.stretch(own, self.snapshot))}
        span = self.pin.span if self.pin else None
        return {"position": now.plain_position(span.start)} if span else {}

    @asynccontextmanager
    async def progress(self, is_first: bool = True) -> AsyncIterator[OnStatus]:
        """Shows how far a job has come, in the client's bar and in the lens."""
        async with self.jobs.progress(self.token if is_first else None) as to_bar:

            def report(status: Status) -> None:
                share = "" if status.fraction is None else f": {status.fraction:.0%}"
                self.say(status.message[:1].lower() + status.message[1:] + share)
                if to_bar:
                    to_bar(status)

            yield report

    def say(self, words: str) -> None:
        if self.pin:
            self.pin.words = words

    async def request(self, may_run: bool = True) -> WorkRequest:
        """The request for this verb at the argument's place. It may ask for consent to run code."""
        offset, session, document = self.offset, self.session, self.document
        settings = await (self.settings() if may_run else session.settings(document.uri))
        return request_for(self.verb, settings, document, self.snapshot, offset=offset)

    async def run(self, request: WorkRequest) -> Done:
        """Runs a request in the foreground, with a progress bar."""
        async with self.progress() as report, self.jobs.scheduler.foreground():
            return await self.jobs.run(request, report)
