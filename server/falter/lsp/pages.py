"""The page of traces and plots. Its recording is made from the results when it is asked for."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.cache import cache_folder
from falter.errors import FalterError
from falter.inspection import Inspection
from falter.lsp.document import Document
from falter.lsp.marks import PlacedResult, new_id
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.result import Result, map_spans
from falter_anchors.positions import Lines, Span

_MOST_FUNCTIONS = 40  # on one page; the riskiest are kept


@dataclass(frozen=True)
class Inspected:
    document: Document
    snapshot: Snapshot
    subject: Span  # the function, or outside one the line
    inspection: Inspection

    def within(self, document: Document, span: Span) -> list[Inspection]:
        """The inspection with its present line, unless its code lies elsewhere or was edited."""
        moved = document.follow(self.subject, self.snapshot) if document is self.document else None
        if moved is None or not span.overlaps(moved):
            return []
        distance = document.now.lines.line_of(moved.start)
        distance -= self.snapshot.lines.line_of(self.subject.start)
        return [self.inspection.model_copy(update={"line": self.inspection.line + distance})]


class Pages:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.inspected: Inspected | None = None  # the latest
        self.shown: tuple[int, Document, Snapshot] | None = None  # the latest page, by its id
        self._folder: TemporaryDirectory[str] | None = None

    async def show(
        self, document: Document, span: Span, inspections: Sequence[Inspection]
    ) -> object:
        session, snapshot = self._session, document.now
        name = PurePosixPath(unquote(urlsplit(document.home).path)).name
        parts = (name, snapshot, latest_results(document, span), inspections)
        html = await asyncio.to_thread(_render, *parts, session.client.takes_extras)
        if not session.client.takes_extras:
            return {"page": await self._open_outside(html)}
        self.shown = (number := new_id(), document, snapshot)
        session.notify("page", id=number, uri=document.uri, title=f"Trace of {name}", html=html)
        return {"id": number}

    def close(self) -> None:
        if self._folder:
            self._folder.cleanup()

    def write(self, name: str, text: str) -> Path:
        """Saves a text for the user to open. It holds code, so its folder is private and brief."""
        try:
            cache_folder().mkdir(parents=True, exist_ok=True)
            self._folder = self._folder or TemporaryDirectory(
                prefix="pages-", dir=cache_folder().absolute(), ignore_cleanup_errors=True
            )
            (path := Path(self._folder.name) / name).write_text(text, "utf-8")
        except OSError as error:
            raise FalterError(
                f"Cannot write {name} in {cache_folder()}: {error.strerror}. "
                "Set FALTER_CACHE to a folder that can be written."
            ) from error
        return path

    async def _open_outside(self, html: str) -> str:
        path = self.write("trace.html", html)
        if self._session.client.shows_documents:
            with suppress(JsonRpcException):
                params = types.ShowDocumentParams(path.as_uri(), external=True)
                answer = await self._session.server.window_show_document_async(params)
                if answer and answer.success:
                    return path.as_uri()
        self._session.show(f"Open {path} in a browser.")
        return path.as_uri()


def latest_results(document: Document, span: Span) -> list[PlacedResult]:
    """The latest of each function in `span`, from the top down."""
    latest = {}
    for each in sorted(document.marks.results, key=lambda each: each.id):
        if span.touches(each.span.start):
            function = document.now.function_at((each.whole or each.span).start)
            latest[function.head if function else each.span] = each
    riskiest = sorted(latest.values(), key=lambda each: -each.received.result.assessment.risk)
    return sorted(riskiest[:_MOST_FUNCTIONS], key=lambda each: each.span)


def _render(
    name: str,
    now: Snapshot,
    results: Sequence[PlacedResult],
    inspections: Sequence[Inspection],
    in_editor: bool,
) -> str:
    from falter.report.page import render_page
    from falter.report.recording.build import record

    models = [*(each.model for each in inspections), *(each.received.model for each in results)]
    model = ", ".join(dict.fromkeys(models))
    page = record(now.lines, now.language, [], model=model, path=name, inspections=inspections)
    functions = tuple(
        record(lines, now.language, [result], model=model, path=name).functions[0]
        for lines, result in (_on_present_line(each, now) for each in results)
    )
    return render_page(page.model_copy(update={"functions": functions}), in_editor)


def _on_present_line(placed: PlacedResult, now: Snapshot) -> tuple[Lines, Result]:
    """A result and the text that it was made for, both moved to the line where its code is now.

    The present text will not do, since the signature or the docstring may have been edited.
    """
    request, result = placed.received.request, placed.received.result
    assert request
    old = Lines(result.edit.apply(request.source))
    down = now.lines.line_of(placed.span.start) - old.line_of(result.edit.span.start)
    cut = old.span(min(max(-down, 0), old.line_of(result.span.start))).start
    added = max(down, 0)
    moved = map_spans(result, lambda span: Span(*(max(each + added - cut, 0) for each in span)))
    return Lines(b"\n" * added + old.source[cut:]), moved
