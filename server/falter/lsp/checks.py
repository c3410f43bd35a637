"""Has the model read a document's functions: on request, on save, or after a paste."""

import asyncio
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from falter.errors import FalterError
from falter.lsp.document import Document
from falter.lsp.jobs import Jobs, OnStatus, request_for
from falter.lsp.marks import CODE_ORIGINS, PlacedResult, Received, new_id
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.supervisor import Preempted
from falter.lsp.worker.messages import KnownFunction, Reply, ResultMessage
from falter.project.cache import DiskCache
from falter.project.result_cache import has_results
from falter.project.syntax_errors import first_syntax_error
from falter.result import Result
from falter.settings import Settings
from falter_anchors.assessment import Assessment
from falter_anchors.positions import Edit, Span, shared_start


class DocumentClosed(FalterError):
    """The document was closed while it was being read."""


@dataclass
class CheckRun:
    """Reads some of a document's functions, and marks each as its result comes."""

    jobs: Jobs
    document: Document
    since: Snapshot
    spans: Sequence[Span] | None  # none for the whole document
    is_asked_for: bool  # then it goes first, and reads even what has been read before
    needs_trace: bool = False  # which the command line's cache does not keep
    finished: set[int] = field(default_factory=set)  # the id of each function's final result
    skipped: list[tuple[str, str]] = field(default_factory=list)  # names and reasons

    async def run(self, settings: Settings, report: OnStatus | None = None) -> None:
        """Reads until done. When a command has preempted it, it goes on with what is left."""
        scheduler = self.jobs.scheduler
        turn = scheduler.foreground if self.is_asked_for else scheduler.background
        while True:
            with suppress(Preempted):
                async with turn():
                    return await self._read_the_rest(settings, report)
            turn = scheduler.background

    async def _read_the_rest(self, settings: Settings, report: OnStatus | None) -> None:
        session, document, snapshot = self.jobs.session, self.document, self.document.now
        self._require_open()
        spans = [document.stretch(e, self.since) for e in self.spans or ()] or [snapshot.whole]
        held = [each.span for each in document.marks.results if self.is_asked_for]
        # What a run has shown does not give way to a mere reading.
        ran = self._was_run([Span(each.start, each.end + 1) for each in spans])
        kept = [] if settings.evidence == "execution" else ran
        self.finished.update(each.id for each in kept)
        details = {"known": self._known(kept), "again": spans if self.needs_trace else held}
        request = request_for("check", settings, document, snapshot, spans=spans, **details)
        skipped = []

        async def mark(message: Reply) -> None:
            assert isinstance(message, ResultMessage)  # reading streams nothing
            self._require_open()
            result = message.result
            if result.skipped:
                skipped.append((result.name, result.skipped))
                return
            if not result.is_final and any(e.span.overlaps(result.span) for e in ran):
                return
            if placed := document.take(Received.of(message, request), snapshot):
                session.publish(document)
                session.refresh_lenses()
            if placed and result.is_final:
                self.finished.add(placed.id)
            elif result.is_final:
                skipped.append((result.name, "It was edited meanwhile."))
            self.jobs.scheduler.allow_preemption()

        await self.jobs.run(request, report, mark)
        self.skipped = skipped

    def _was_run(self, spans: Sequence[Span]) -> list[PlacedResult]:
        """The results there that come from running the code as it stands."""
        results = (e for e in self.document.marks.results if e.was_run and e.origin in CODE_ORIGINS)
        return [e for e in results if e.whole and any(map(e.whole.overlaps, spans))]

    def _known(self, kept: Sequence[PlacedResult]) -> list[KnownFunction]:
        return [
            KnownFunction(e.whole, e.received.key if e.origin == "read" and e not in kept else None)
            for e in self.document.marks.results
            if e.whole and e.origin in CODE_ORIGINS
            if e.id in self.finished or not self.is_asked_for
        ]

    def _require_open(self) -> None:
        if not self.jobs.session.documents.holds(self.document):
            raise DocumentClosed("The document was closed, so checking it has stopped.")


class BackgroundChecks:
    """Runs one at a time, and each to its end: starting again at every save might never finish."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs, self._session = jobs, jobs.session
        self._waiting: deque[CheckRun] = deque()
        self._working: asyncio.Task[None] | None = None

    def add(self, document: Document, pasted: list[Span] | None = None) -> None:
        """Queues a check of what was pasted, or else of the whole document, which was saved."""
        if pasted or not any(e.document is document and e.spans is None for e in self._waiting):
            self._waiting.append(CheckRun(self._jobs, document, document.now, pasted, False))
        if self._working is None or self._working.done():
            self._working = self._jobs.spawn(self._work())

    def recall(self, document: Document) -> None:
        """Brings back the results that were kept for a file that has just been opened."""
        if document.path and has_results(DiskCache(self._session.log), document.path):
            self._jobs.spawn(self._recall(document))

    async def _recall(self, document: Document) -> None:
        session = self._session
        settings = await session.settings(document.uri)
        while session.documents.holds(document) and not document.reason_to_skip():
            try:
                async with self._jobs.scheduler.background():
                    return await self._take_kept(document, settings)
            except Preempted:
                continue
            except FalterError as error:  # nobody has asked, and a command will say the same
                return session.log(f"Earlier results were not brought back. {error}")

    async def _take_kept(self, document: Document, settings: Settings) -> None:
        snapshot, present = document.now, document.marks.results
        # What the command line found without running the code holds in any case.
        settings = settings.model_copy(
            update={"evidence": "auto"} if settings.evidence == "execution" else {}
        )
        request = request_for("recall", settings, document, snapshot)

        async def mark(message: Reply) -> None:
            assert isinstance(message, ResultMessage)
            received = Received.of(message, request)
            if not any(each.span.overlaps(received.whole) for each in present):
                document.take(received, snapshot)

        try:
            await self._jobs.run(request, on_reply=mark)
        finally:
            self._session.publish(document)
            self._session.refresh_lenses()

    def cancel(self) -> None:
        self._waiting.clear()
        if self._working:
            self._working.cancel()
        self._working = None

    async def _work(self) -> None:
        while self._waiting:
            try:
                with suppress(DocumentClosed):
                    await self._check(self._waiting.popleft())
            except FalterError as error:
                self._waiting.clear()  # the rest would fail alike
                message = f"Checking in the background failed. {error}"
                self._session.set_status("failed", message)
                self._session.log(message)
                self._session.warn_once("background", message)

    async def _check(self, run: CheckRun) -> None:
        session, document = self._session, run.document
        settings = await session.settings_for_job(document.uri, may_ask=False)
        if not (settings.check_on_save if run.spans is None else settings.check_on_paste):
            return
        if reason := document.reason_to_skip():
            session.log(f"Skipped {document.uri}: it is {reason}.")
            return
        if run.spans is None:
            mark_syntax_error(session, document)
        if document.now.has_code():
            await run.run(settings)
            for name, reason in run.skipped:
                session.log(f"Skipped {name}: {reason}")


def mark_syntax_error(session: Session, document: Document) -> int | None:
    """Marks the first syntax error, which recovery hides from jobs. Returns its line, from 1."""
    now, code, number = document.now, None, None
    if error := first_syntax_error(now.source, document.language, bool(document.cells)):
        found = Assessment(1, findings=(error,))
        # Any edit may mend it, so the result is about the whole text.
        result = Result("", now.whole, Edit(now.whole, now.source), assessment=found)
        code = PlacedResult.of(new_id(), Received("parsed", result), 0)
        number = now.lines.line_of(error.span.start) + 1
    document.marks = document.marks.with_syntax_error(code)
    session.publish(document)
    return number


def first_lost_line(document: Document) -> int | None:
    """The line, from 1, at which recovery blanked out code that lies outside a function."""
    for part, shift in () if document.cells else document.now.parts:
        if part.syntax.parsed.split() != part.excerpt.split():
            offset = shared_start(part.syntax.parsed, part.excerpt) + shift
            if not document.now.function_at(offset := max(offset, 0)):
                return document.now.lines.line_of(offset) + 1
    return None
