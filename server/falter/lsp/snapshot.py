"""The versions of a document's text, and how a span is followed from one to the next."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from lsprotocol import types

from falter.lsp.parts import Damage, Parts
from falter.skipping import past_limit
from falter_anchors.positions import Edit, Lines, Span, shared_start
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax


class Function(NamedTuple):
    name: str
    span: Span
    name_span: Span
    head: Span
    is_stub: bool

    @classmethod
    def of(cls, found: Definition, shift: int) -> "Function":
        span, name, head = (e.shifted(shift) for e in (found.span, found.name_span, found.head))
        return cls(found.name, span, name, head, found.is_stub)


class Snapshot:
    """One version. Each view of it is worked out once, when first needed."""

    def __init__(self, lines: Lines, language: Language, revision: int = 0) -> None:
        self.lines, self.source = lines, lines.source
        self.language, self.revision = language, revision
        self._parts: Parts | None = None
        self._damage: Damage | None = None  # then the parts are those of an earlier text

    def after(self, span: Span, text: bytes, changes: Sequence[Edit]) -> "Snapshot":
        """The next version. `changes` are what the replacement really changes, last first."""
        new = Snapshot(self.lines.after(span, text), self.language, self.revision + len(changes))
        new._parts, new._damage = self._parts, self._damage
        if changes:
            own = Damage(changes[-1].span.start, len(self.source) - changes[0].span.end)
            new._damage = Damage(*map(min, own, self._damage or own))
        return new

    @property
    def parts(self) -> Parts:
        if self._parts is None:
            self._parts = Parts.of(self.source, self.language)
        elif self._damage:
            self._parts = self._parts.after(self.source, self._damage)
        self._damage = None
        return self._parts

    @cached_property
    def syntax(self) -> Syntax:
        """Parses the whole text, so it is for commands. What a keystroke causes uses the parts."""
        self.require_within_limits()
        return parse(self.source, self.language)

    def require_within_limits(self) -> None:
        if self.parts.reason:
            raise past_limit("This file", self.parts.reason)

    def functions(self) -> Iterator[Function]:
        return (Function.of(each, shift) for part, shift in self.parts for each in part.functions)

    def has_code(self) -> bool:
        """Whether any function is more than a stub."""
        return any(not each.is_stub for part, _ in self.parts for each in part.functions)

    @property
    def whole(self) -> Span:
        return Span(0, len(self.source))

    def function_at(self, offset: int) -> Function | None:
        return self._around(offset, -1)

    def outermost_at(self, offset: int) -> Function | None:
        """The function to check or stress: one inside another counts as a part of that."""
        return self._around(offset, 0)

    def heads_at(self, offset: int) -> list[int]:
        """Where the functions around it start, outermost first. Quicker than `function_at`."""
        part, shift = self.parts.at(offset)
        return [each.head.start + shift for each in part.functions_at(offset - shift)]

    def _around(self, offset: int, index: int) -> Function | None:
        part, shift = self.parts.at(offset)
        found = part.functions_at(offset - shift)
        return Function.of(found[index], shift) if found else None

    def trimmed(self, span: Span) -> Span:
        """Leaves out the white space at its ends, which may reach a neighbour's line."""
        text = span.of(self.source)
        start = span.start + len(text) - len(text.lstrip())
        return Span(start, start + len(text.strip())) if text.strip() else span

    def offset(self, position: types.Position) -> int:
        return self.lines.offset(position.line, position.character)

    def span(self, where: types.Range) -> Span:
        return Span(*sorted((self.offset(where.start), self.offset(where.end))))

    def range(self, span: Span) -> types.Range:
        return types.Range(*(types.Position(*self.lines.position(each)) for each in span))

    def plain_position(self, offset: int) -> dict[str, int]:
        """A position as plain JSON. The protocol's types cost too much for a long list."""
        line, character = self.lines.position(offset)
        return {"line": line, "character": character}

    def plain_range(self, span: Span) -> dict[str, dict[str, int]]:
        return {"start": self.plain_position(span.start), "end": self.plain_position(span.end)}


def tracker(edit: Edit) -> Callable[[Span], Span | None]:
    """A function that gives a span's place after `edit`, or None if the edit touched its text.

    Typing at either end counts as touching, unless a line end stays between.
    """
    (start, end), text, growth = edit.span, edit.text, edit.growth
    opens_line = text.startswith((b"\n", b"\r"))
    is_lines = not text.strip() or text.rstrip(b" \t").endswith((b"\n", b"\r"))

    def move(span: Span) -> Span | None:
        first, last = span
        if start > last or (start == last and opens_line):
            return span
        if end < first or (end == first and is_lines):
            return Span(first + growth, last + growth)
        return None

    return move


def follow(span: Span, edits: Iterable[Edit]) -> Span | None:
    for edit in edits:
        if (moved := tracker(edit)(span)) is None:
            return None
        span = moved
    return span


def stretch(span: Span, edit: Edit) -> Span:
    """A span's place after `edit`. If the edit touched it, it takes in the new text."""
    end = max(span.end, edit.span.end) + edit.growth
    return tracker(edit)(span) or Span(min(span.start, edit.span.start), end)


def narrow(source: bytes, span: Span, text: bytes) -> list[Edit]:
    """What a replacement really changes, last first. Some clients send the whole text each time."""
    old, new = span.of(source).splitlines(keepends=True), text.splitlines(keepends=True)
    if len(old) < 2 or len(new) < 2:
        return [] if old == new else [Edit(span, text)]
    same = shared_start(old, new)
    starts = list(accumulate(map(len, old), initial=span.start))
    end = -shared_start(old[same:][::-1], new[same:][::-1]) or None
    steps = SequenceMatcher(None, old[same:end], new[same:end]).get_opcodes()
    return [
        Edit(Span(starts[same + a], starts[same + b]), b"".join(new[same + c : same + d]))
        for tag, a, b, c, d in reversed(steps)
        if tag != "equal"
    ]
