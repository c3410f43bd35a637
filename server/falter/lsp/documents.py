"""The open documents, and the notebooks that some of them are cells of."""

from collections.abc import Iterable

from lsprotocol import types

from falter import targets
from falter.errors import FalterError
from falter.lsp.document import Document
from falter_anchors.syntax.python import PYTHON
from falter_anchors.syntax.python.notebook import NOTEBOOK


class Documents:
    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._open: dict[str, Document] = {}
        self._notebooks: dict[str, list[str]] = {}  # each one's cells, in order

    def get(self, uri: str) -> Document | None:
        return self._open.get(uri)

    def require(self, uri: str) -> Document:
        if uri not in self._open:
            raise FalterError("That document is not open in the editor. Open it, and try again.")
        return self._open[uri]

    def holds(self, document: Document) -> bool:
        """False once it is closed, even if its file has been opened again."""
        return self._open.get(document.uri) is document

    def open(self, item: types.TextDocumentItem, is_cell: bool = False) -> Document:
        editor_id = str(getattr(item.language_id, "value", item.language_id))
        language = targets.language_named(editor_id) or targets.language_of(item.uri) or PYTHON
        language = NOTEBOOK if is_cell and language is PYTHON else language
        document = Document(item.uri, item.version, item.text, self._encoding, language)
        self._open[item.uri] = document
        return document

    def close(self, uri: str) -> Document | None:
        return self._open.pop(uri, None)

    def cells_of(self, notebook: str) -> list[Document]:
        return [cell for uri in self._notebooks.get(notebook, []) if (cell := self.get(uri))]

    def arrange(
        self, notebook: str, cells: Iterable[types.NotebookCell], start: int = 0, gone: int = 0
    ) -> None:
        """Puts `cells` in the place of `gone` others."""
        order = self._notebooks.setdefault(notebook, [])
        order[start : start + gone] = [each.document for each in cells]
        own = self.cells_of(notebook)
        for each in own:
            each.home, each.cells = notebook, own

    def forget(self, notebook: str) -> None:
        self._notebooks.pop(notebook, None)
