"""The open documents. pygls's own copies split lines at form feeds, so Falter keeps these."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from lsprotocol import types
from pygls.uris import to_fs_path

from falter import targets
from falter.errors import FalterError
from falter.lsp.marks import Mark, Marks, PlacedResult, Received, new_id
from falter.lsp.pins import Pin
from falter.lsp.showing import shown_marks
from falter.lsp.snapshot import Snapshot, follow, narrow, stretch
from falter.project.notebook import Frame, opening, without_magics
from falter.skipping import reason_to_skip
from falter_anchors.positions import Edit, Lines, Span, encode
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.python.language import NOTEBOOK, PYTHON

REMEMBERED_CHANGES = 10_000  # code from before these counts as edited
_REMEMBERED_TEXTS = 100
_FAMILIAR_TEXTS = 10_000
_LARGE_BLOCK = 3  # lines with text, which no keystroke brings
_Value = TypeVar("_Value")


class Latest(Generic[_Value]):
    """A cache of one value. Its key must hold all that the value depends on."""

    def __init__(self) -> None:
        self._entry: tuple[object, _Value] | None = None

    def get(self, key: object, make: Callable[[], _Value]) -> _Value:
        if self._entry is None or self._entry[0] != key:
            self._entry = (key, make())
        return self._entry[1]


class Document:
    def __init__(
        self, uri: str, version: int, text: str, encoding: str, language: Language = PYTHON
    ) -> None:
        self.uri, self.version, self.language = uri, version, language
        self.home = uri  # of the file that holds it, which for a cell is the notebook
        self.cells: list[Document] = []  # of its notebook, in order
        self.now = Snapshot(Lines(encode(text), encoding), language)
        self.marks = Marks()
        self._changes: deque[Edit] = deque(maxlen=REMEMBERED_CHANGES)
        self.pins: list[Pin] = []
        # The ids of the marks that the user has dismissed, and of those in the project's baseline.
        self.dismissed, self.accepted = set[int](), set[int]()
        # Marks by text. So they arrive with the client's echo of an edit, and return on undo.
        self._remembered: OrderedDict[tuple[int, int], Marks] = OrderedDict()
        self._familiar: deque[tuple[int, int]] = deque(maxlen=_FAMILIAR_TEXTS)
        self._shown, self._skipped = Latest[list[Mark]](), Latest[str | None]()

    @property
    def path(self) -> Path | None:
        return path_of(self.home)

    def change(self, edited: types.Range | None, text: str) -> None:
        old = self.now
        span = old.span(edited) if edited else old.whole
        self.exempt_from_paste(old.source)
        if self.marks != Marks():
            self.remember_marks(old.source, self.marks)
        changes = narrow(old.source, span, encode(text))
        self._changes += changes
        self.marks = reduce(Marks.after, changes, self.marks)
        for pin in self.pins:
            pin.span = pin.span and reduce(stretch, changes, pin.span)
        self.now = old.after(span, encode(text), changes)
        if remembered := self._remembered.get(_key(self.now.source)):
            self.marks = self.marks.restored(remembered)

    def exempt_from_paste(self, source: bytes) -> None:
        """Notes a text that is no paste if the document comes to hold it."""
        self._familiar.append(_key(source))

    def remember_marks(self, source: bytes, marks: Marks) -> None:
        """Keeps these marks for whenever the document holds this text."""
        key = _key(source)
        self._remembered[key] = marks
        self._remembered.move_to_end(key)
        if len(self._remembered) > _REMEMBERED_TEXTS:
            self._remembered.popitem(last=False)

    def pasted(self, since: Snapshot) -> list[Span]:
        """Where a large block has arrived, unless by undo, redo or an edit of Falter's."""
        changes = self._changes_since(since)
        if not is_large([each.text for each in changes]) or _key(self.now.source) in self._familiar:
            return []
        spans: list[Span] = []
        for each in changes:
            spans = [*(stretch(span, each) for span in spans), each.new_span]
        return [self.now.trimmed(each) for each in spans]

    def revise(self, number: int, received: Received) -> None:
        """Puts later findings in every text, since the echo of the edit may still be on its way."""
        self.marks = self.marks.revised(number, received)
        for key, marks in self._remembered.items():
            self._remembered[key] = marks.revised(number, received)

    def take(self, received: Received, since: Snapshot) -> PlacedResult | None:
        """Marks a result for the code of an earlier snapshot, unless that code was edited."""
        moved = self.follow(received.whole, since)
        if moved is None:
            return None
        placed = PlacedResult.of(new_id(), received, moved.start - received.whole.start)
        self.marks = self.marks.with_result(placed, self.dismissed)
        return placed

    def follow(self, span: Span, since: Snapshot) -> Span | None:
        """Where a span of an earlier snapshot is now, or None if its text was edited."""
        if since.source == self.now.source:
            return span
        return follow(span, self._changes_since(since))

    def stretch(self, span: Span, since: Snapshot) -> Span:
        """Where a span of an earlier snapshot is now, with whatever was typed in it."""
        return self.follow(span, since) or reduce(stretch, self._changes_since(since), span)

    def _changes_since(self, since: Snapshot) -> list[Edit]:
        count = self.now.revision - since.revision
        if count > len(self._changes):
            return [Edit(since.whole, self.now.source)]
        return [*islice(reversed(self._changes), count)][::-1]

    def frame(self) -> Frame:
        if self not in self.cells:
            return Frame()
        texts, own = [each.now.source for each in self.cells], self.cells.index(self)
        frame = Frame.of(texts[:own], texts[own + 1 :])
        return Frame(frame.before + opening(self.now.source), frame.after)

    def code(self, snapshot: Snapshot) -> bytes:
        """What jobs get to see of a snapshot."""
        return without_magics(snapshot.source) if self.cells else snapshot.source

    def reason_to_skip(self) -> str | None:
        now = self.now
        return self._skipped.get(
            now, lambda: reason_to_skip(self.home, now.source) or now.parts.reason
        )

    def is_left_alone(self) -> bool:
        """Whether it gets no lenses or actions. A generated file does: it may be a scaffold."""
        is_unwieldy = self.reason_to_skip() not in (None, "generated")
        return is_unwieldy or targets.is_declaration_file(self.uri)

    def shown(self) -> list[Mark]:
        """The findings that still hold, at most three for each function."""
        now, marks, cells = self.now, self.marks, [each.now for each in self.cells]
        hidden = self.dismissed | self.accepted
        kept = (each for each in marks.findings if each.id not in hidden)
        return self._shown.get((now, marks, hidden, cells), lambda: shown_marks(kept, now, cells))

    def hidden(self) -> list[Mark]:
        """The findings of the present results that are dismissed, or in the baseline."""
        hidden, results = self.dismissed | self.accepted, {e.id for e in self.marks.results}
        return [e for e in self.marks.findings if e.id in hidden and e.placed.id in results]


class Documents:
    """All that are open, and the notebooks that some of them are cells of."""

    def __init__(self, encoding: str) -> None:
        self.encoding = encoding
        self._open: dict[str, Document] = {}
        self._notebooks: dict[str, list[str]] = {}  # each one's cells, in order

    def __iter__(self) -> Iterator[Document]:
        return iter(self._open.values())

    def get(self, uri: str) -> Document | None:
        return self._open.get(uri)

    def require(self, uri: str) -> Document:
        if uri not in self._open:
            raise FalterError("That document is not open in the editor. Open it, and try again.")
        return self._open[uri]

    def holds(self, document: Document) -> bool:
        """Whether it is still open. If its file was opened again, that is another document."""
        return self._open.get(document.uri) is document

    def open(self, item: types.TextDocumentItem, is_cell: bool = False) -> Document:
        editor_id = str(getattr(item.language_id, "value", item.language_id))
        language = targets.language_named(editor_id) or targets.language_of(item.uri) or PYTHON
        language = NOTEBOOK if is_cell and language is PYTHON else language
        document = Document(item.uri, item.version, item.text, self.encoding, language)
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


def path_of(uri: str) -> Path | None:
    with suppress(ValueError):
        path = to_fs_path(uri) if uri.startswith("file:") else None
        return Path(path) if path and "\0" not in path else None
    return None


def is_large(texts: list[bytes]) -> bool:
    """Whether they make a block. Single words, as several cursors type them, do not count."""
    phrases = (each for each in texts if len(each.split(maxsplit=1)) > 1)
    return sum(bool(line.strip()) for each in phrases for line in each.splitlines()) >= _LARGE_BLOCK


def _key(source: bytes) -> tuple[int, int]:
    return len(source), hash(source)
