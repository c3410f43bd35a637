"""Code that waits for the user: the versions of a preview, and code that could not be placed."""

from collections.abc import Sequence

from falter.errors import Slip
from falter.lsp.document import Document
from falter.lsp.edits import PendingEdit, Unplaced
from falter.lsp.pages import Pages
from falter.lsp.pins import Pin
from falter.lsp.session import Session
from falter.report.convert import diff_of
from falter.result import Result
from falter_anchors.positions import decode


class Offers:
    def __init__(self, session: Session, pages: Pages) -> None:
        self._session, self._pages = session, pages
        self._previewed: dict[int, PendingEdit] = {}
        self._unplaced: dict[int, PendingEdit] = {}

    def preview(self, edits: Sequence[PendingEdit], results: Sequence[Result]) -> list[object]:
        """The candidates, as they would go into the text as it is now."""
        if not edits:
            return []
        if (document := self._session.documents.get(edits[0].document.uri)) is None:
            raise Unplaced(f"The file of {edits[0].name} was closed in the meantime.", edits[0])
        edits = [each.rebased(document) for each in edits]
        self._previewed = {each.id: each for each in edits}
        return [*map(_candidate, edits, results)]

    async def apply(self, number: int | None) -> None:
        if number not in self._previewed:
            raise Slip("That version is no longer on offer. Regenerate again.")
        pending = self._previewed[number]
        if (document := self._session.documents.get(pending.document.uri)) is not pending.document:
            pending = pending.reopened(document) if document else pending
        await pending.apply()
        self.discard(number)

    def keep(self, unplaced: Unplaced) -> str:
        """Offers the code as a diff. Returns the words with which it did."""
        session, pending = self._session, unplaced.pending
        if not session.client.takes_extras:
            session.show(words := f"{unplaced} {self._as_file(pending)}")
            return words
        self.discard(pending.id)
        self._unplaced[pending.id] = pending
        if document := session.documents.get(pending.document.uri):
            self.pin(document)
        session.offer(str(unplaced), "Show the Diff", "review", pending.document.uri, id=pending.id)
        return str(unplaced)

    def _as_file(self, pending: PendingEdit) -> str:
        diff = diff_of(pending.edit, pending.since.source)
        path = self._pages.write(f"{pending.id}.diff", f"{diff}\n")
        return f"The new code is in {path}."

    def pin(self, document: Document) -> None:
        """Gives a lens to the code that waits for this document, which may have been closed."""
        pinned = {each.id for each in document.pins}
        for number, each in self._unplaced.items():
            if each.document.uri == document.uri and number not in pinned:
                self._unplaced[number] = own = each.rebased(document)
                document.pins.append(Pin(own.subject, "review", "Review the new code", id=number))
                self._session.refresh_lenses()

    def review(self, number: int | None) -> list[object]:
        if number not in self._unplaced:
            raise Slip("That code is no longer on offer. Run the command again.")
        pending = self._unplaced[number]
        if self._session.documents.get(pending.document.uri) is None:
            raise Slip(f"The file of {pending.name} cannot be opened. {self._as_file(pending)}")
        summary = f"The code that the model wrote for {pending.name}."
        result = Result(
            pending.name, pending.subject, pending.edit, summary=summary, is_better=False
        )
        return self.preview([pending], [result])

    def discard(self, number: int | None) -> None:
        if number in self._unplaced:
            document = self._session.documents.get(self._unplaced.pop(number).document.uri)
            if document:
                document.pins = [each for each in document.pins if each.id != number]
        self._session.refresh_lenses()


def _candidate(pending: PendingEdit, result: Result) -> dict[str, object]:
    now, edit = pending.document.now, pending.placed()
    return {
        "id": pending.id,
        "range": now.range(edit.span),
        "newText": decode(edit.text),
        "text": decode(edit.apply(now.source)),
        "diff": diff_of(edit, now.source),
        "summary": result.summary,
        "grounds": result.grounds,
        "isBetter": result.is_better,
        "followsHint": result.follows_hint,
        "risk": result.assessment.risk,
    }
