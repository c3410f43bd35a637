"""Byte offsets inside, lines and columns at the edge. The only place that converts."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import accumulate
from operator import add
from typing import NamedTuple

# Only these end a line. str.splitlines would also split at form feeds and U+2028.
LINE_END = re.compile(rb"\r\n|\r|\n")
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Span(NamedTuple):
    """UTF-8 byte offsets, end exclusive."""

    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def touches(self, offset: int) -> bool:
        return self.start <= offset <= self.end

    def covers(self, other: "Span") -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end

    def of(self, source: bytes) -> bytes:
        return source[self.start : self.end]

    def shifted(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by)


class Edit(NamedTuple):
    """Replaces a span by a text."""

    span: Span  # in the source before the edit
    text: bytes

    @property
    def new_span(self) -> Span:
        return Span(self.span.start, self.span.start + len(self.text))

    @property
    def growth(self) -> int:
        return len(self.text) - (self.span.end - self.span.start)

    def apply(self, source: bytes) -> bytes:
        return source[: self.span.start] + self.text + source[self.span.end :]


def apply_edits(source: bytes, edits: Iterable[Edit]) -> bytes:
    """Applies edits that were all made for `source`, and that do not overlap."""
    for edit in sorted(edits, reverse=True):
        source = edit.apply(source)
    return source


def joined(source: bytes, edits: Sequence[Edit]) -> Edit:
    """One edit that does the same as these."""
    span = Span(min(edits).span.start, max(edits).span.end)
    inward = (Edit(each.span.shifted(-span.start), each.text) for each in edits)
    return Edit(span, apply_edits(span.of(source), inward))


class Range(NamedTuple):
    """A span as people count it: lines and columns from 1, and the end exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


def encode(text: str) -> bytes:
    # An editor's buffer can hold half of a surrogate pair.
    return text.encode("utf-8", "surrogatepass")


def decode(source: bytes) -> str:
    return source.decode("utf-8", "surrogatepass")


def readable(source: bytes) -> str:
    """Decodes for messages and prompts, where a broken character may be replaced."""
    return LINE_END.sub(b"\n", source).decode("utf-8", "replace")


def is_inside_character(source: bytes, offset: int) -> bool:
    return 0 < offset < len(source) and source[offset] & 0xC0 == 0x80


def shared_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items two sequences have in common before they differ."""
    differing = (n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


class Lines:
    """Lines and columns count from 0. Columns are in the code units of `encoding`."""

    def __init__(self, source: bytes, encoding: str = "utf-32") -> None:
        self.source = source
        self._codec, self._unit = _CODECS[encoding]
        text = source + b"."  # so that an empty last line counts
        self._starts = [*accumulate(map(len, text.splitlines(keepends=True)[:-1]), initial=0)]
        self._ends = [*map(add, self._starts, map(len, text.splitlines()[:-1])), len(source)]

    def after(self, span: Span, text: bytes) -> "Lines":
        """The lines once `text` has replaced `span`. Only the lines near it are read again."""
        new, growth = copy(self), len(text) - (span.end - span.start)
        new.source = b"".join((self.source[: span.start], text, self.source[span.end :]))
        # A line more on each side, since an edit can join a CR and an LF.
        first = max(self.line_of(span.start) - 1, 0)
        last = min(self.line_of(span.end) + 1, len(self) - 1)
        breaks = [*LINE_END.finditer(new.source, self._starts[first], self._ends[last] + growth)]
        new._starts = self._starts[: first + 1] + [match.end() for match in breaks]
        new._starts += [each + growth for each in self._starts[last + 1 :]]
        new._ends = self._ends[:first] + [match.start() for match in breaks]
        new._ends += [each + growth for each in self._ends[last:]]
        return new

    def __len__(self) -> int:
        return len(self._starts)

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def span(self, line: int) -> Span:
        """The line without its line end."""
        return Span(self._starts[line], self._ends[line])

    def around(self, offset: int) -> Span:
        return self.span(self.line_of(offset))

    def indent_at(self, offset: int) -> bytes:
        text = self.around(offset).of(self.source)
        # A form feed resets the count of indentation.
        return text[: len(text) - len(text.lstrip(b" \t\f"))].rpartition(b"\f")[2]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column. An offset inside a character or a line end counts as its start."""
        line = self.line_of(offset)
        offset = min(offset, self._ends[line])
        if self.source[self._starts[line] : offset].isascii():
            return line, offset - self._starts[line]
        while is_inside_character(self.source, offset):
            offset -= 1
        return line, self._width(decode(self.source[self._starts[line] : offset]))

    def range(self, span: Span) -> Range:
        return Range(*(number + 1 for offset in span for number in self.position(offset)))

    def offset(self, line: int, column: int) -> int:
        """The offset of a position. One past the end of its line or text counts as that end."""
        if line >= len(self):
            return len(self.source)
        span = self.span(line)
        offset = span.start
        for character in decode(span.of(self.source)):
            column -= self._width(character)
            if column < 0:
                break
            offset += len(encode(character))
        return offset

    def _width(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._unit
