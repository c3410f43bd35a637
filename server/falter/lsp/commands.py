"""The commands, and inline completion: everything that needs the model."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from lsprotocol import types
from pydantic import BaseModel, Field, ValidationError

from falter.errors import FalterError
from falter.jobs import targets
from falter.jobs.messages import Proposal, Status, Stream, Verb
from falter.jobs.regenerate import NO_CANDIDATE
from falter.lsp.offers import Landing, Offer, Target
from falter.lsp.progress import report_progress
from falter.lsp.session import Session, path_of
from falter.lsp.supervisor import Overtaken
from falter.lsp.turns import Turns
from falter.settings import Settings
from falter_anchors.positions import decode, readable

_COMPLETION_DELAY = 0.15  # seconds; typing on cancels a completion before it costs anything


class _Position(BaseModel):
    line: int = Field(ge=0, lt=2**31)
    character: int = Field(ge=0, lt=2**31)


class _Range(BaseModel):
    start: _Position


class _Argument(BaseModel):
    uri: str
    position: _Position | None = None
    range: _Range | None = None
    hint: str | None = None
    preview: bool = False
    id: int | None = None
    code: str | None = None

    @property
    def place(self) -> types.Position:
        position = self.position or (self.range.start if self.range else None)
        if position is None:
            raise FalterError(_USAGE)
        return types.Position(position.line, position.character)


_USAGE = 'The argument must be {"uri": ..., "position": {"line": ..., "character": ...}}.'


class Commands:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._turns = Turns(session.supervisor)
        self._running: set[asyncio.Task[Any]] = set()
        self._completion: asyncio.Task[Any] | None = None
        self._offers: dict[int, Offer] = {}

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        if params.command == "falter.cancel":
            for task in self._running:
                task.cancel()
            return None
        try:
            argument = _Argument.model_validate((params.arguments or [None])[0])
        except ValidationError as error:
            raise FalterError(_USAGE) from error
        if params.command == "falter.dismiss":
            self._dismiss(argument)
            return None
        if params.command == "falter.apply":
            if argument.id not in self._offers:
                raise FalterError("That candidate is no longer on offer. Regenerate again.")
            await self._offers.pop(argument.id).apply(self._session)
            self._session.refresh_lenses()
            return {"applied": True}
        verb: Verb = "generate" if params.command == "falter.generate" else "regenerate"
        with self._cancellable():
            return await self._write(verb, argument, params.work_done_token)

    @contextmanager
    def _cancellable(self) -> Iterator[None]:
        task = asyncio.current_task()
        assert task
        self._running.add(task)
        try:
            yield
        finally:
            self._running.discard(task)

    async def _write(
        self, verb: Verb, argument: _Argument, token: types.ProgressToken | None
    ) -> object:
        session = self._session
        document = session.document(argument.uri)
        if targets.is_declaration_file(document.uri):
            raise FalterError("The functions of a .pyi file are meant to be empty. Use a .py file.")
        target = Target.at(verb, document, document.now.offset(argument.place))
        settings = await session.settings_for_job(document.uri)
        if self._completion:
            self._completion.cancel()
        async with self._turns.first():
            # A job that had to wait its turn starts from what the jobs before it have left.
            shift = target.shift()
            if shift is None:
                raise FalterError(f"{target.task.name} has changed since. Run the command again.")
            target = Target.at(verb, document, min(target.offset, target.task.span.end) + shift)
            landing = Landing(session, target)
            with suppress(Overtaken):
                proposals = await self._ask(landing, settings, argument, token)
                if argument.preview:
                    return self._preview([Offer(target, each) for each in proposals])
                if not proposals:
                    session.show(NO_CANDIDATE)
                    return {"applied": False}
                await landing.land(proposals[0])
                return {"applied": True}
        # The code is in, but its evidence gave way. Writing is greedy, so the job can run again.
        while True:
            with suppress(Overtaken):
                async with self._turns.later():
                    await landing.land((await self._ask(landing, settings, argument, None))[0])
                    return {"applied": True}

    async def _ask(
        self,
        landing: Landing,
        settings: Settings,
        argument: _Argument,
        token: types.ProgressToken | None,
    ) -> list[Proposal]:
        session, target = self._session, landing.target
        document, is_again = target.document, landing.offer is not None

        def stream(text: bytes, done: bool) -> None:
            span = document.follow(target.task.span, target.snapshot)
            if target.verb == "generate" and not landing.offer and (span or done):
                where = (
                    document.now.range(span) if span else target.snapshot.range(target.task.span)
                )
                session.notify(
                    "stream", uri=document.uri, range=where, text=readable(text), done=done
                )

        async def on_early(proposal: Proposal) -> None:
            if argument.preview:
                return
            stream(b"", done=True)
            if not is_again:
                await landing.land(proposal)
            self._turns.give_way()

        async with report_progress(session, token) as report:

            def on_progress(news: Status | Stream) -> None:
                report(news) if isinstance(news, Status) else stream(news.text, done=False)

            try:
                return await session.supervisor.run(
                    target.verb,
                    settings,
                    target.snapshot.source,
                    target.offset,
                    argument.hint or "",
                    on_progress,
                    on_early,
                    path_of(document.uri),
                )
            finally:
                stream(b"", done=True)
                session.set_status("ready", "Ready")

    def _preview(self, offers: list[Offer]) -> object:
        self._offers = {offer.id: offer for offer in offers}
        candidates = []
        for number, offer in self._offers.items():
            edit, result, _ = offer.placed(self._session)
            candidates.append(
                {
                    "id": number,
                    "range": edit.range,
                    "newText": edit.new_text,
                    "text": decode(result),
                    "summary": offer.proposal.summary,
                    "risk": offer.proposal.risk,
                }
            )
        return (
            {"candidates": candidates}
            if candidates
            else {"candidates": [], "message": NO_CANDIDATE}
        )

    def _dismiss(self, argument: _Argument) -> None:
        document = self._session.document(argument.uri)
        offset = document.now.offset(argument.place)
        for mark in document.shown():
            if mark.finding.span.touches(offset) and argument.code in (None, mark.finding.code):
                document.dismiss(mark)
        self._session.publish(document)
        self._session.refresh_lenses()

    async def complete(
        self, params: types.InlineCompletionParams
    ) -> list[types.InlineCompletionItem]:
        """Gives way to any command, and to the next completion."""
        session = self._session
        document = session.document(params.text_document.uri)
        snapshot = document.now
        offset = snapshot.offset(params.position)
        settings = await session.settings(document.uri)
        rest_of_line = snapshot.source[offset : snapshot.lines.around(offset).end]
        if not settings.inline_completion or rest_of_line.strip() or self._running:
            return []
        if self._completion:
            self._completion.cancel()
        self._completion = asyncio.current_task()

        def on_progress(news: Status | Stream) -> None:
            if isinstance(news, Status):
                session.set_status(news.stage, news.message)

        await asyncio.sleep(_COMPLETION_DELAY)
        async with self._turns.first():
            try:
                proposals = await session.supervisor.run(
                    "complete", settings, snapshot.source, offset, "", on_progress
                )
            except FalterError as error:
                session.set_status("failed", str(error))  # no pop-up at every keystroke
                return []
            except asyncio.CancelledError:
                session.set_status("ready", "Ready")
                raise
        session.set_status("ready", "Ready")
        return [
            types.InlineCompletionItem(decode(each.edit.text), range=snapshot.range(each.edit.span))
            for each in proposals
            if document.now is snapshot
        ]
