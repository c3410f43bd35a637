"""An open document. pygls's own copy splits lines at form feeds, so Falter keeps this one."""

from collections import OrderedDict
from functools import cached_property

from lsprotocol import types

from falter.jobs import targets
from falter.jobs.messages import Proposal
from falter.lsp.changes import Change, follow, narrow
from falter.lsp.marks import Mark, Marks
from falter_anchors.findings import MOST_FINDINGS, is_ignored
from falter_anchors.positions import Lines, Span, encode
from falter_anchors.syntax.definitions import Definition, around, find_definitions
from falter_anchors.syntax.names import Names
from falter_anchors.syntax.tree import Syntax

_REMEMBERED_TEXTS = 100


class Snapshot:
    """One version of the text. Each view of it is worked out once, when first needed."""

    def __init__(self, source: bytes, encoding: str, revision: int) -> None:
        self.source, self.encoding, self.revision = source, encoding, revision

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.source, self.encoding)

    @cached_property
    def syntax(self) -> Syntax:
        return targets.read(self.source)

    @cached_property
    def functions(self) -> list[Definition]:
        return [each for each in find_definitions(self.syntax) if each.is_function]

    @cached_property
    def names(self) -> Names:
        return Names(self.syntax)

    def function_at(self, offset: int) -> Definition | None:
        return next(reversed(around(self.functions, self.syntax, offset)), None)

    def offset(self, position: types.Position) -> int:
        return self.lines.offset(position.line, position.character)

    def position(self, offset: int) -> types.Position:
        return types.Position(*self.lines.position(offset))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))


class Document:
    def __init__(self, uri: str, version: int, text: str, encoding: str) -> None:
        self.uri, self.version = uri, version
        self.now = Snapshot(encode(text), encoding, 0)
        self.marks = Marks()
        self._changes: list[Change] = []
        self._dismissed: set[int] = set()
        # Marks by text. So they arrive with the client's echo of an edit, and return on undo.
        self._remembered: OrderedDict[tuple[int, int], Marks] = OrderedDict()
        self._shown: tuple[Snapshot, Marks, int, list[Mark]] | None = None

    def change(self, edited: types.Range | None, text: str) -> None:
        old = self.now
        span = Span(0, len(old.source))
        if edited:
            span = Span(*sorted((old.offset(edited.start), old.offset(edited.end))))
        if self.marks != Marks():
            self.expect(old.source, self.marks)
        for change in narrow(old.source, span, encode(text)):
            self._changes.append(change)
            self.marks = self.marks.after(change)
        source = old.source[: span.start] + encode(text) + old.source[span.end :]
        self.now = Snapshot(source, old.encoding, len(self._changes))
        self.marks = self._remembered.get((len(source), hash(source)), self.marks)

    def expect(self, source: bytes, marks: Marks) -> None:
        """Whenever the document holds this text, it has these marks."""
        key = (len(source), hash(source))
        self._remembered[key] = marks
        self._remembered.move_to_end(key)
        if len(self._remembered) > _REMEMBERED_TEXTS:
            self._remembered.popitem(last=False)

    def revise(self, number: int, proposal: Proposal) -> None:
        """In every text, since the client's echo of the edit may still be on its way."""
        self.marks = self.marks.revised(number, proposal)
        for key, marks in self._remembered.items():
            self._remembered[key] = marks.revised(number, proposal)

    def follow(self, span: Span, since: Snapshot) -> Span | None:
        """Where a span of an earlier snapshot is now, or None if its text was edited."""
        if since.source == self.now.source:
            return span
        return follow(span, self._changes[since.revision :])

    def dismiss(self, mark: Mark) -> None:
        self._dismissed.add(mark.id)

    def shown(self) -> list[Mark]:
        """The findings that still hold, at most three for each function."""
        state = (self.now, self.marks, len(self._dismissed))
        if self._shown is None or self._shown[:3] != state:
            by_function: dict[Span | None, list[Mark]] = {}
            for mark in sorted(self.marks.findings, key=lambda each: -each.finding.risk):
                function = self.now.function_at(mark.finding.span.start)
                head = function.head if function else None
                if self._holds(mark, head):
                    by_function.setdefault(head, []).append(mark)
            marks = [mark for marks in by_function.values() for mark in marks[:MOST_FINDINGS]]
            self._shown = (*state, sorted(marks, key=lambda each: each.finding.span))
        return self._shown[3]

    def _holds(self, mark: Mark, head: Span | None) -> bool:
        finding = mark.finding
        if finding.code == "undefined-name" and not self.now.names.undefined(finding.span):
            return False
        places = (finding.span.start, head.end if head else None)
        return mark.id not in self._dismissed and not is_ignored(
            finding.code, self.now.lines, *places
        )
