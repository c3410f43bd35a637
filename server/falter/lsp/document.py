"""An open document. pygls's own copy splits lines at form feeds, so Falter keeps this one."""

from collections import OrderedDict, deque
from functools import reduce
from itertools import islice

from lsprotocol import types

from falter.lsp import showing
from falter.lsp.changes import Change, follow, narrow
from falter.lsp.marks import Mark, Marks, Passage, new_id
from falter.lsp.snapshot import Snapshot
from falter.lsp.worker.messages import Proposal
from falter.project.notebook import Frame, opening, without_magics
from falter.project.skipping import reason_to_skip
from falter_anchors.positions import Lines, Span, encode
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.python import PYTHON

REMEMBERED_CHANGES = 10_000  # code from before these counts as edited
_REMEMBERED_TEXTS = 100
_FAMILIAR_TEXTS = 10_000
_LARGE_BLOCK = 3  # lines with text, which no keystroke brings


class Document:
    def __init__(
        self, uri: str, version: int, text: str, encoding: str, language: Language = PYTHON
    ) -> None:
        self.uri, self.version, self.language = uri, version, language
        self.home = uri  # of the file that holds it, which for a cell is the notebook
        self.cells: list[Document] = []  # of its notebook, in order
        self.now = Snapshot(Lines(encode(text), encoding), language)
        self.marks = Marks()
        self._changes: deque[Change] = deque(maxlen=REMEMBERED_CHANGES)
        self._dismissed: set[int] = set()
        # Marks by text. So they arrive with the client's echo of an edit, and return on undo.
        self._remembered: OrderedDict[tuple[int, int], Marks] = OrderedDict()
        self._familiar: deque[tuple[int, int]] = deque(maxlen=_FAMILIAR_TEXTS)
        self._shown: tuple[object, list[Mark]] | None = None
        self._skipped: tuple[Snapshot, str | None] | None = None

    def change(self, edited: types.Range | None, text: str) -> None:
        old = self.now
        span = old.span(edited) if edited else old.whole
        self.foresee(old.source)
        if self.marks != Marks():
            self.expect(old.source, self.marks)
        changes = narrow(old.source, span, encode(text))
        self._changes += changes
        self.marks = reduce(Marks.after, changes, self.marks)
        self.now = old.after(span, encode(text), changes)
        if remembered := self._remembered.get(_key(self.now.source)):
            self.marks = self.marks.restored(remembered)

    def foresee(self, source: bytes) -> None:
        """If the document comes to hold this text, that is no paste."""
        self._familiar.append(_key(source))

    def expect(self, source: bytes, marks: Marks) -> None:
        """Whenever the document holds this text, it has these marks."""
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
            new = Span(each.span.start, each.span.start + len(each.text))
            spans = [*map(each.stretch, spans), new]
        return [self.now.trimmed(each) for each in spans]

    def revise(self, number: int, proposal: Proposal) -> None:
        """In every text, since the client's echo of the edit may still be on its way."""
        self.marks = self.marks.revised(number, proposal)
        for key, marks in self._remembered.items():
            self._remembered[key] = marks.revised(number, proposal)

    def take(self, proposal: Proposal, since: Snapshot) -> Passage | None:
        """Marks code that was read or stressed in an earlier snapshot, unless it was edited."""
        moved = self.follow(proposal.whole, since)
        if moved is None:
            return None
        passage = Passage.of(new_id(), proposal, moved.start - proposal.whole.start)
        self.marks = self.marks.with_result(passage, self._dismissed)
        return passage

    def follow(self, span: Span, since: Snapshot) -> Span | None:
        """Where a span of an earlier snapshot is now, or None if its text was edited."""
        if since.source == self.now.source:
            return span
        return follow(span, self._changes_since(since))

    def stretch(self, span: Span, since: Snapshot) -> Span:
        """Where it is now, with whatever was typed in it."""
        later = self._changes_since(since)
        return self.follow(span, since) or reduce(lambda at, each: each.stretch(at), later, span)

    def _changes_since(self, since: Snapshot) -> list[Change]:
        count = self.now.revision - since.revision
        if count > len(self._changes):
            return [Change(since.whole, self.now.source)]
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
        if self._skipped is None or self._skipped[0] is not self.now:
            reason = reason_to_skip(self.home, self.now.source) or self.now.parts.reason
            self._skipped = (self.now, reason)
        return self._skipped[1]

    def dismiss(self, mark: Mark) -> None:
        self._dismissed.add(mark.id)

    def shown(self) -> list[Mark]:
        """The findings that still hold, at most three for each function."""
        now, cells = self.now, [each.now for each in self.cells]
        state = (now, self.marks, len(self._dismissed), cells)
        if self._shown is None or self._shown[0] != state:
            holding = [
                mark
                for mark in self.marks.findings
                if mark.id not in self._dismissed and not now.parts.reason
                if showing.still_holds(mark, now, cells)
            ]
            marks = showing.chosen(holding, now)
            self._shown = (state, sorted(marks, key=lambda each: each.finding.span))
        return self._shown[1]


def is_large(texts: list[bytes]) -> bool:
    """Single words do not count, since typing with several cursors adds one to many lines."""
    phrases = (each for each in texts if len(each.split(maxsplit=1)) > 1)
    return sum(bool(line.strip()) for each in phrases for line in each.splitlines()) >= _LARGE_BLOCK


def _key(source: bytes) -> tuple[int, int]:
    return len(source), hash(source)
