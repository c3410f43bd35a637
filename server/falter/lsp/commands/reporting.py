"""`falter.report`: the page of traces and plots. And `falter.locate`, the way back from it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.errors import FalterError
from falter.lsp.commands.argument import Argument
from falter.lsp.commands.reading import Reading
from falter.lsp.commands.runner import Runner, Token
from falter.lsp.document import Document
from falter.lsp.marks import Passage, new_id
from falter.lsp.progress import report_progress
from falter.lsp.snapshot import Snapshot
from falter.models.cache import cache_folder
from falter.verbs.inspect.results import Inspection
from falter_anchors.positions import Lines, Span

_MOST_FUNCTIONS = 40  # on one page; the riskiest are kept


@dataclass(frozen=True)
class Inspected:
    document: Document
    snapshot: Snapshot
    subject: Span  # the function, or outside one the line
    inspection: Inspection

    def within(self, document: Document, span: Span) -> list[Inspection]:
        """With its line as it is now. Nothing, if its code lies elsewhere or was edited."""
        moved = document.follow(self.subject, self.snapshot) if document is self.document else None
        if moved is None or not span.overlaps(moved):
            return []
        distance = document.now.lines.line_of(moved.start)
        distance -= self.snapshot.lines.line_of(self.subject.start)
        return [self.inspection.model_copy(update={"line": self.inspection.line + distance})]


class Pages:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._session = runner, runner.session
        self.inspected: Inspected | None = None  # the latest
        self._shown: tuple[int, Document, Snapshot] | None = None
        self._folder: TemporaryDirectory[str] | None = None

    async def report(self, argument: Argument, token: Token) -> object:
        """Of the function at the position, or else of all. What has no trace yet is read first."""
        document = self._session.documents.require(argument.uri)
        now = document.now
        function = now.outermost_at(argument.offset_in(now.lines)) if argument.has_place else None
        span = function.span if function else now.whole
        inspections = self.inspected.within(document, span) if self.inspected else []
        # Without a panel, this is the only way to an inspection's plot, and so should be quick.
        wants_trace = self._session.client.takes_extras or not inspections
        if wants_trace and not _passages(document, span):
            if reason := document.reason_to_skip():
                raise FalterError(f"There is no trace to show, since this file is {reason}.")
            settings = await self._session.settings_for_job(document.uri)
            reading = Reading(self._runner, document, now, [span], is_asked_for=True)
            async with report_progress(self._session, token) as report:
                await reading.run(settings, report)
            span = document.stretch(span, now)
            if not (inspections or _passages(document, span)):
                remedy = "Generate a function, or choose one that has code."
                why = reading.skipped[0].reason if reading.skipped else remedy
                raise FalterError(f"There is no trace to show here. {why}")
        return await self.show(document, span, inspections)

    async def show(
        self, document: Document, span: Span, inspections: Sequence[Inspection]
    ) -> object:
        session, snapshot = self._session, document.now
        name = PurePosixPath(unquote(urlsplit(document.home).path)).name
        parts = (name, snapshot, _passages(document, span), inspections)
        html = await asyncio.to_thread(_render, *parts, session.client.takes_extras)
        if not session.client.takes_extras:
            return {"page": await self._open_outside(html)}
        self._shown = (number := new_id(), document, snapshot)
        session.notify("page", id=number, uri=document.uri, title=f"Trace of {name}", html=html)
        return {"id": number}

    async def locate(self, argument: Argument, token: Token) -> types.Location:
        """A page counts in UTF-16, and in the text as it was when the page was made."""
        if self._shown is None or self._shown[0] != argument.id:
            raise FalterError("That page is out of date. Show the trace again.")
        _, document, snapshot = self._shown
        offset = argument.offset_in(Lines(snapshot.source, "utf-16"))
        start = document.stretch(Span(offset, offset), snapshot).start
        return types.Location(document.uri, document.now.range(Span(start, start)))

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    async def _open_outside(self, html: str) -> str:
        """The page holds the user's code. So its folder is private, and goes with the server."""
        try:
            cache_folder().mkdir(parents=True, exist_ok=True)
            self._folder = self._folder or TemporaryDirectory(
                prefix="pages-", dir=cache_folder().absolute(), ignore_cleanup_errors=True
            )
            path = Path(self._folder.name) / "trace.html"
            path.write_text(html, "utf-8")
        except OSError as error:
            raise FalterError(
                f"Cannot write the page in {cache_folder()}: {error.strerror}. "
                "Set FALTER_CACHE to a folder that can be written."
            ) from error
        if self._session.client.shows_documents:
            with suppress(JsonRpcException):
                params = types.ShowDocumentParams(path.as_uri(), external=True)
                answer = await self._session.server.window_show_document_async(params)
                if answer and answer.success:
                    return path.as_uri()
        self._session.show(f"Open {path} in a browser.")
        return path.as_uri()


def _passages(document: Document, span: Span) -> list[Passage]:
    """The latest of each function, from the top down."""
    latest = {}
    for each in sorted(document.marks.passages, key=lambda each: each.id):
        if span.touches(each.span.start) and each.proposal.recording:
            function = document.now.function_at((each.whole or each.span).start)
            latest[function.head if function else each.span] = each
    riskiest = sorted(latest.values(), key=lambda each: -each.proposal.risk)[:_MOST_FUNCTIONS]
    return sorted(riskiest, key=lambda each: each.span)


def _render(
    name: str,
    snapshot: Snapshot,
    passages: Sequence[Passage],
    inspections: Sequence[Inspection],
    in_editor: bool,
) -> str:
    from falter.lsp.recordings import combine
    from falter.report.page import render_page

    return render_page(combine(name, snapshot, passages, inspections), in_editor)
