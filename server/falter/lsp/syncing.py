"""Keeps the documents as the client has them, and tells background checking what happened."""

from collections.abc import Iterable

from lsprotocol import types

from falter.lsp.checks import BackgroundChecks
from falter.lsp.document import Document, is_large
from falter.lsp.marks import Marks
from falter.lsp.offers import Offers
from falter.lsp.session import Session


class Syncing:
    def __init__(self, session: Session, background: BackgroundChecks, offers: Offers) -> None:
        self._session, self._documents, self._background = session, session.documents, background
        self._offers = offers
        self._gone: set[int] = set()  # the texts of deleted cells, which undo may bring back

    def open(self, item: types.TextDocumentItem, is_cell: bool = False) -> Document:
        self._session.close(item.uri)  # some clients open a document again without closing it
        document = self._documents.open(item, is_cell)
        self._offers.pin(document)
        self._background.recall(document)  # a cell has no path until it is in its notebook
        return document

    def change(
        self,
        name: types.VersionedTextDocumentIdentifier,
        changes: Iterable[types.TextDocumentContentChangeEvent],
    ) -> None:
        document = self._documents.get(name.uri)
        if document is None:
            return
        before, marks = document.now, document.marks
        for change in changes:
            document.change(getattr(change, "range", None), change.text)
        document.version = name.version
        if marks != Marks() or document.marks != marks:
            self._session.publish(document)
        self._review_names(each for each in document.cells if each is not document)
        if spans := document.pasted(before):
            self._background.add(document, spans)

    def save(self, uri: str) -> None:
        document = self._documents.get(uri)
        for each in [document] if document else self._documents.cells_of(uri):
            self._background.add(each)

    def lose(self, uri: str) -> None:
        """Drops a document after a missed change, since edits would land in the wrong place."""
        lost = [*filter(None, [self._documents.get(uri)]), *self._documents.cells_of(uri)]
        for each in lost:
            self._session.close(each.uri)
        if lost:
            self._session.show(
                f"Falter could not follow a change of {uri}. Close the file, and open it again.",
                types.MessageType.Warning,
            )

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> None:
        for item in params.cell_text_documents:
            self.open(item, is_cell=True)
        self._documents.forget(params.notebook_document.uri)
        self._documents.arrange(params.notebook_document.uri, params.notebook_document.cells)
        for cell in self._documents.cells_of(params.notebook_document.uri):
            self._background.recall(cell)

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> None:
        uri, cells = params.notebook_document.uri, params.change.cells
        if cells and (structure := cells.structure):
            for name in structure.did_close or ():
                if cell := self._documents.get(name.uri):
                    self._gone.add(hash(cell.now.source))
                self._session.close(name.uri)
            added = [self.open(each, is_cell=True) for each in structure.did_open or ()]
            array = structure.array
            self._documents.arrange(uri, array.cells or (), array.start, array.delete_count)
            self._review_names(self._documents.cells_of(uri))
            for cell in added:
                if is_large([cell.now.source]) and hash(cell.now.source) not in self._gone:
                    self._background.add(cell, [cell.now.whole])
        for text in (cells and cells.text_content) or ():
            self.change(text.document, text.changes)

    def close_notebook(self, params: types.DidCloseNotebookDocumentParams) -> None:
        for name in params.cell_text_documents:
            self._session.close(name.uri)
        self._documents.forget(params.notebook_document.uri)

    def _review_names(self, cells: Iterable[Document]) -> None:
        """Publishes cells again, since one may now define a name that another lacked."""
        for cell in cells:
            if any(mark.finding.code == "undefined-name" for mark in cell.marks.findings):
                self._session.publish(cell)
