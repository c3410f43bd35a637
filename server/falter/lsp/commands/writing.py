"""The commands that edit a document, and inline completion."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from lsprotocol import types

from falter import targets
from falter.errors import FalterError, Slip
from falter.lsp.actions import fixes
from falter.lsp.answers import apply_answer
from falter.lsp.commands import Commands, Invocation
from falter.lsp.document import Document
from falter.lsp.edits import EditSite, PendingEdit, apply_in, require_edits
from falter.lsp.jobs import request_for
from falter.lsp.marks import Received
from falter.lsp.supervisor import Preempted
from falter.lsp.worker.messages import Reply, ResultMessage, Stream
from falter.result import Result
from falter.settings import Settings
from falter_anchors.findings.finding import plain
from falter_anchors.positions import Edit, decode, encode, readable

_APPLIED = {"applied": True}
_COMPLETION_DELAY = 0.15  # seconds; typing on cancels a completion before it costs anything


async def write(call: Invocation) -> object:
    """Generates or regenerates code, and applies it or returns a preview."""
    document, scheduler = call.document, call.jobs.scheduler
    if targets.is_declaration_file(document.uri):
        raise Slip(
            "The functions of a declaration file are meant to be empty. "
            f"Use a {document.language.suffixes[0]} file."
        )
    if not call.argument.preview:
        require_edits(call.session)
    site = EditSite.at(call.verb, document, call.offset)
    settings = await call.settings()
    async with scheduler.foreground():
        # A job that had to wait its turn starts from what the jobs before it have left.
        shift = site.shift()
        if shift is None:
            raise Slip(f"{site.task.name} has changed since. Run the command again.")
        writing = _Writing(call, EditSite.at(call.verb, document, site.offset + shift), settings)
        with suppress(Preempted):
            return await writing.run()
    # The code is in, but its evidence gave way. Writing is greedy, so the job can run again.
    while True:
        with suppress(Preempted):
            async with scheduler.background():
                return await writing.run()


class _Writing:
    """Applies a job's code once it is written, and revises its findings as evidence arrives."""

    def __init__(self, call: Invocation, site: EditSite, settings: Settings) -> None:
        self._call, self._session, self._site = call, call.session, site
        verb, words = site.verb, {"hint": encode(call.argument.hint or "")}
        if call.argument.opening and verb == "regenerate":
            verb, words = "goOn", {"opening": encode(call.argument.opening)}
        self._request = request_for(
            verb, settings, site.document, site.snapshot, offset=site.offset, **words
        )
        self._applied: PendingEdit | None = None

    async def run(self) -> object:
        call, is_again = self._call, self._applied is not None

        async def on_reply(message: Reply) -> None:
            if isinstance(message, Stream):
                self._stream(message.text)
            elif isinstance(message, ResultMessage) and not call.argument.preview:
                if not is_again:
                    await self._apply(self._pending(message, message.result))
                call.jobs.scheduler.allow_preemption()

        try:
            async with call.progress(not is_again) as report:
                last = (await call.jobs.run(self._request, report, on_reply)).last
            assert last
            return await self._deliver(last)
        finally:
            self._stream(b"", done=True)

    async def _deliver(self, last: ResultMessage) -> object:
        call = self._call
        objection = last.result.skipped
        versions = last.result.candidates or (() if objection else (last.result,))
        if call.argument.preview:
            edits = [self._pending(last, each) for each in versions]
            answer: dict[str, object] = {
                "candidates": call.commands.offers.preview(edits, versions)
            }
            return answer | {"message": objection} if objection else answer
        if objection:
            self._session.show(objection)
            return {"applied": False, "message": objection}
        await self._apply(self._pending(last, versions[0]))
        return _APPLIED

    def _stream(self, text: bytes, done: bool = False) -> None:
        site, document = self._site, self._site.document
        if site.verb != "generate" or self._applied:
            return
        where = document.now.range(document.stretch(site.task.span, site.snapshot))
        self._session.notify(
            "stream", uri=document.uri, range=where, text=readable(text), done=done
        )
        if not done:
            self._call.say(f"writing {site.task.name}: line {len(text.strip().splitlines()) or 1}")

    def _pending(self, message: ResultMessage, result: Result) -> PendingEdit:
        site, received = self._site, replace(Received.of(message, self._request), result=result)
        return PendingEdit(
            self._session,
            site.document,
            site.task.name,
            site.verb,
            result.edit,
            site.snapshot,
            site.subject,
            received,
            site.shift,
        )

    async def _apply(self, pending: PendingEdit) -> None:
        if self._applied is None:
            await pending.apply()  # the draft stays in view until then
            self._stream(b"", done=True)
            self._applied, self._call.is_awaited = pending, False
        elif pending.received and pending.edit == self._applied.edit:  # a server may not repeat it
            pending.document.revise(self._applied.id, pending.received)
            self._session.publish(pending.document)
        self._session.refresh_lenses()


async def apply(call: Invocation) -> object:
    """Applies a candidate of the latest preview."""
    await call.commands.offers.apply(call.argument.id)
    return _APPLIED


async def review(call: Invocation) -> object:
    """A preview of code that could not be placed."""
    return {"candidates": call.commands.offers.review(call.argument.id)}


async def discard(call: Invocation) -> None:
    call.commands.offers.discard(call.argument.id)


async def finish_line(call: Invocation) -> object:
    if call.snapshot.function_at(call.offset) is None:
        raise Slip("That line is not in a function. Choose a line of a function.")
    last = (await call.run(await call.request(may_run=False))).last
    assert last
    await apply_in(call.session, call.document, call.snapshot, last.result.edit, "finish the line")
    return _APPLIED


async def fix(call: Invocation) -> object:
    """Applies a quick fix that adds a test, or any for a client whose actions hold no edit."""
    document, argument = call.document, call.argument
    for mark in (each for each in document.shown() if each.id == argument.id):
        for each in mark.finding.fixes:
            if each.test and plain(each.title) == argument.title:
                await apply_answer(call.session, document, mark, each.edit, each.test)
                return _APPLIED
        if isinstance(edit := dict(fixes(document, mark)).get(argument.title or ""), Edit):
            await apply_in(call.session, document, document.now, edit, "quick fix")
            return _APPLIED
    raise Slip("That fix is no longer on offer. Ask for the code actions again.")


async def complete(
    commands: Commands, document: Document, position: types.Position
) -> list[types.InlineCompletionItem]:
    """Completes the line at the cursor. It gives way to any command, and to the next completion."""
    session, snapshot = commands.session, document.now
    offset = snapshot.offset(position)
    settings = await session.settings(document.uri)
    rest_of_line = snapshot.source[offset : snapshot.lines.around(offset).end].strip()
    if not settings.inline_completion or rest_of_line or commands.running or snapshot.parts.reason:
        return []
    if commands.completion:
        commands.completion.cancel()
    commands.completion = asyncio.current_task()
    await asyncio.sleep(_COMPLETION_DELAY)
    async with commands.jobs.scheduler.foreground():
        try:
            request = request_for("complete", settings, document, snapshot, offset=offset)
            last = (await commands.jobs.run(request)).last
        except FalterError as error:
            # A pop-up would come at every keystroke.
            session.set_status("ready" if isinstance(error, Slip) else "failed", str(error))
            return []
    if last is None or document.now is not snapshot:
        return []
    span, text = last.result.edit
    return [types.InlineCompletionItem(decode(text), range=snapshot.range(span))]
