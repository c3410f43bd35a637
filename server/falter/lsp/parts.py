"""A text cut into parts that parse alone, so that an edit costs only what it touches.

A part is some whole lines, from one statement of the file or of a class to another. It is parsed
between the heads of the classes around it and their closing braces.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from falter.skipping import LARGEST_FILE, TOO_LARGE, too_deep
from falter_anchors.positions import Lines, Span
from falter_anchors.syntax.definitions import Definition, around, find_definitions
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import WORD, Syntax, span_of

Heads = tuple[bytes, ...]  # of the classes that are open at some place, outermost first
_SHORTEST = 400  # bytes; each part has a cost of its own
_DELIMITERS = (b'"""', b"'''", b"`", b"/*", b"*/", b"{", b"}")


class Part:
    """Its offsets count in `excerpt`."""

    def __init__(self, language: Language, heads: Heads, text: bytes, heads_after: Heads) -> None:
        self.language, self.heads, self.text, self.heads_after = language, heads, text, heads_after
        before = b"".join(heads)
        self.start = len(before)
        self._around: dict[int, list[Definition]] = {}
        self.excerpt = before + text + b"}" * len(heads_after) * language.has_braces

    @cached_property
    def syntax(self) -> Syntax:
        return parse(self.excerpt, self.language)

    @cached_property
    def definitions(self) -> list[Definition]:
        return find_definitions(self.syntax)

    @cached_property
    def functions(self) -> list[Definition]:
        return [each for each in self.definitions if each.is_function]

    def functions_at(self, offset: int) -> list[Definition]:
        """Outermost first."""
        if offset not in self._around:
            self._around[offset] = around(self.functions, self.syntax, offset)
        return self._around[offset]

    @cached_property
    def outline(self) -> tuple[object, ...]:
        """Equal for two parts whose functions are alike, and stand at the same places."""
        lines = self.syntax.lines
        first = lines.line_of(self.start)
        return tuple(
            (
                lines.line_of(each.head.start) - first,
                self.excerpt[lines.around(each.head.start).start : each.name_span.end],
                each.is_stub,
                lines.line_of(each.code_end) - first,
            )
            for each in self.functions
        )

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(WORD.findall(self.text))

    @cached_property
    def is_broken(self) -> bool:
        return self.syntax.root.has_error or self.syntax.parsed.split() != self.excerpt.split()


class Damage(NamedTuple):
    """How many bytes at each end of a text no edit has touched."""

    kept_start: int
    kept_end: int


class Parts:
    def __init__(self, parts: Sequence[Part], starts: Sequence[int], reason: str | None) -> None:
        self.parts, self.starts = parts, starts
        self.reason = reason  # why the text is past the limits, and so has one empty part

    @classmethod
    def of(cls, source: bytes, language: Language) -> "Parts":
        if reason := TOO_LARGE if len(source) > LARGEST_FILE else too_deep(source, language):
            return cls([Part(language, (), b"", ())], [0], reason)
        whole = Part(language, (), source, ())
        return cls(*_divided(whole, _cuts(whole), 0, ()), None)

    def at(self, offset: int) -> tuple[Part, int]:
        """The part, and what to add to its offsets."""
        index = self._index(offset)
        return self.parts[index], self.starts[index] - self.parts[index].start

    def __iter__(self) -> Iterator[tuple[Part, int]]:
        return ((e, start - e.start) for e, start in zip(self.parts, self.starts, strict=True))

    def after(self, source: bytes, damage: Damage) -> "Parts":
        """The parts of an edited text. It is cut anew until the cuts fall as they did before."""
        parts, language = self.parts, self.parts[0].language
        if self.reason or len(source) > LARGEST_FILE:
            return Parts.of(source, language)
        edges = [*self.starts, self.starts[-1] + len(parts[-1].text)]
        growth = len(source) - edges[-1]
        first, last = self._index(damage.kept_start), self._index(edges[-1] - damage.kept_end)
        new = source[edges[first] : edges[last + 1] + growth]
        first, last = self._entangled(first, last, new)
        first, reach = max(first - 1, 0), 1
        while True:
            last = min(last + reach, len(parts) - 1)
            text = source[edges[first] : edges[last + 1] + growth]
            region = Part(language, parts[first].heads, text, parts[last].heads_after)
            if too_deep(region.excerpt, language):
                return Parts.of(source, language)
            cuts, stop = _cuts(region), region.start + edges[last] + growth - edges[first]
            if last == len(parts) - 1:
                last += 1
                break
            if cuts.get(stop) == parts[last].heads:
                text = text[: stop - region.start]
                region = Part(language, region.heads, text, parts[last].heads)
                break
            reach *= 2
        middle, starts = _divided(region, cuts, edges[first], parts[first:last])
        return Parts(
            [*parts[:first], *middle, *parts[last:]],
            [*edges[:first], *starts, *(each + growth for each in edges[last:-1])],
            None,
        )

    def _index(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def _entangled(self, first: int, last: int, new: bytes) -> tuple[int, int]:
        """A quote or a brace may close what a broken part far away has opened."""
        old = b"".join(each.text for each in self.parts[first : last + 1])
        if all(old.count(each) == new.count(each) for each in _DELIMITERS):
            return first, last
        broken = [n for n, each in enumerate(self.parts) if each.is_broken]
        return min(first, *broken, first), max(last, *broken, last)


def _divided(
    region: Part, cuts: dict[int, Heads], offset: int, known: Iterable[Part]
) -> tuple[list[Part], list[int]]:
    """The parts of a region that starts at `offset`, and their starts. Known ones stay parsed."""
    end = region.start + len(region.text)
    chosen = [(region.start, region.heads)]
    for cut in cuts.items():
        if chosen[-1][0] + _SHORTEST <= cut[0] < end:
            chosen.append(cut)
    same = {(each.heads, each.text, each.heads_after): each for each in known}
    parts = []
    for (start, heads), (stop, after) in pairwise([*chosen, (end, region.heads_after)]):
        key = (heads, region.excerpt[start:stop], after)
        parts.append(same.get(key) or Part(region.language, *key))
    return parts, [start - region.start + offset for start, _ in chosen]


def _cuts(region: Part) -> dict[int, Heads]:
    """In order, the starts of lines at which it can be cut."""
    syntax, source = region.syntax, region.excerpt
    lines, definitions = syntax.lines, region.definitions
    # A definition's documentation and attributes go with it.
    tops = {
        row: lines.around(each.start).start
        for each in reversed(definitions)
        for row in range(lines.line_of(each.start), lines.line_of(each.head.start) + 1)
    }
    classes = {
        row: each
        for each in reversed(definitions)
        if not each.is_function
        for row in range(lines.line_of(each.span.start), lines.line_of(each.head.start) + 1)
    }

    def among(statements: Iterable[Span], heads: Heads) -> Iterator[tuple[int, Heads]]:
        end = len(source)  # so the first stays with its class's head
        for each in statements:
            row = lines.line_of(each.start)
            if _starts_line(lines, each.start):
                if end <= (cut := tops.get(row, lines.span(row).start)):
                    yield cut, heads
                own = classes.get(row)
                if own and each.holds(own.head.start) and each.end <= own.span.end + 1:
                    head = source[lines.around(own.span.start).start : own.head.end] + b"\n"
                    yield from among(own.statements, (*heads, head))
            end = each.end

    nodes = [] if syntax.root.is_error else syntax.root.named_children
    return dict(among((span_of(each) for each in nodes if not each.is_extra), ()))


def _starts_line(lines: Lines, offset: int) -> bool:
    return not lines.source[lines.around(offset).start : offset].strip()
