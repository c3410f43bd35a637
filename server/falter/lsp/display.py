"""What is sent again at every keystroke. Most keystrokes move none of it, so it stays encoded."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from falter.lsp import lenses, views
from falter.lsp.client import Client
from falter.lsp.document import Document
from falter.lsp.transport import Json

_Value = TypeVar("_Value")


class _Latest(Generic[_Value]):
    def __init__(self) -> None:
        self._entry: tuple[object, _Value] | None = None

    def get(self, key: object, make: Callable[[], _Value]) -> _Value:
        if self._entry is None or self._entry[0] != key:
            self._entry = (key, make())
        return self._entry[1]


class Display:
    """Of one document. Each key holds all that its value depends on."""

    def __init__(self, document: Document, client: Client, encode: Callable[[Any], Json]) -> None:
        self._document, self._client, self._encode = document, client, encode
        self._diagnostics, self._lenses, self._heat = (_Latest[Json]() for _ in range(3))
        self._hottest = _Latest[list[views.Hot]]()
        self._heat_sent: Json | None = None

    def diagnostics(self) -> Json:
        document, position = self._document, self._document.now.lines.position
        shown = document.shown()
        key = [
            (mark.id, mark.passage, *map(position, span))
            for mark in shown
            for span in (mark.finding.span, *(each.span for each in mark.finding.related))
        ]
        return self._diagnostics.get(
            key, lambda: self._encode([views.diagnostic(self._client, document, e) for e in shown])
        )

    def lenses(self) -> Json:
        document = self._document
        if lenses.is_left_alone(document):
            return Json("[]")
        parts, marks = document.now.parts, document.marks
        key = (
            [*map(document.now.lines.line_of, parts.starts)],
            [each.outline for each in parts.parts],
            [each.proposal for each in marks.passages],
            [each.id for each in document.shown()],
            len(marks.tokens),
        )
        return self._lenses.get(key, lambda: self._encode(lenses.lenses(document)))

    def new_heat(self) -> Json | None:
        """None, if the client has it already."""
        document, lines = self._document, self._document.now.lines
        read = [each for each in document.marks.passages if each.proposal.origin == "read"]
        proposals = [each.proposal for each in read]
        hottest = self._hottest.get(proposals, lambda: views.hottest(proposals))
        key = (
            hottest,
            [lines.line_of(each.span.start) for each in read],
            [(each.probability, *map(lines.position, each.span)) for each in document.marks.tokens],
        )
        heat = self._heat.get(key, lambda: self._encode(views.heat(document, read, hottest)))
        sent, self._heat_sent = self._heat_sent, heat
        return None if heat is sent else heat
