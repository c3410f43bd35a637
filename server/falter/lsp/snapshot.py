"""One version of a document's text. Each view of it is worked out once, when first needed."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from lsprotocol import types

from falter.lsp.changes import Change, shifted
from falter.lsp.parts import Damage, Parts
from falter.project.skipping import past_limit
from falter_anchors.positions import Lines, Span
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
        span, name, head = (shifted(e, shift) for e in (found.span, found.name_span, found.head))
        return cls(found.name, span, name, head, found.is_stub)


class Snapshot:
    def __init__(self, lines: Lines, language: Language, revision: int = 0) -> None:
        self.lines, self.source = lines, lines.source
        self.language, self.revision = language, revision
        self._parts: Parts | None = None
        self._damage: Damage | None = None  # then the parts are those of an earlier text

    def after(self, span: Span, text: bytes, changes: Sequence[Change]) -> "Snapshot":
        """`changes` are what the replacement really changes, last first."""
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
        """Of the whole text, so it is for commands. What a keystroke causes uses the parts."""
        self.require_within_limits()
        return parse(self.source, self.language)

    def require_within_limits(self) -> None:
        if self.parts.reason:
            raise past_limit("This file", self.parts.reason)

    def functions(self) -> Iterator[Function]:
        return (Function.of(each, shift) for part, shift in self.parts for each in part.functions)

    def has_code(self) -> bool:
        """Whether any function does."""
        return any(not each.is_stub for part, _ in self.parts for each in part.functions)

    @property
    def whole(self) -> Span:
        return Span(0, len(self.source))

    def function_at(self, offset: int) -> Function | None:
        return self._around(offset, -1)

    def outermost_at(self, offset: int) -> Function | None:
        """Checking and stress take a function inside another as a part of that."""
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
        """Without the white space at its ends, which may reach a neighbour's line."""
        text = span.of(self.source)
        start = span.start + len(text) - len(text.lstrip())
        return Span(start, start + len(text.strip())) if text.strip() else span

    def offset(self, position: types.Position) -> int:
        return self.lines.offset(position.line, position.character)

    def span(self, where: types.Range) -> Span:
        return Span(*sorted((self.offset(where.start), self.offset(where.end))))

    def position(self, offset: int) -> types.Position:
        return types.Position(*self.lines.position(offset))

    def range(self, span: Span) -> types.Range:
        return types.Range(self.position(span.start), self.position(span.end))

    def plain_position(self, offset: int) -> dict[str, int]:
        """As JSON has it. The protocol's types cost too much for a long list."""
        line, character = self.lines.position(offset)
        return {"line": line, "character": character}

    def plain_range(self, span: Span) -> dict[str, dict[str, int]]:
        return {"start": self.plain_position(span.start), "end": self.plain_position(span.end)}
