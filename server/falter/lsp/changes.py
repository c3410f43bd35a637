"""Follows spans of text through edits."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

from falter_anchors.findings.finding import Finding, Fix, Related
from falter_anchors.positions import Span, shared_start

_Place = TypeVar("_Place", Fix, Related)


@dataclass(frozen=True)
class Change:
    span: Span  # what was replaced
    text: bytes

    def move(self, span: Span) -> Span | None:
        """Where `span` is after this change, or None if the change touched its text.

        Typing at either end counts as touching, unless a line end stays between.
        """
        (start, end), (first, last) = self.span, span
        if start > last or (start == last and self._opens_line):
            return span
        if end < first or (end == first and self._is_lines):
            return Span(first + self._growth, last + self._growth)
        return None

    def stretch(self, span: Span) -> Span:
        """Like `move`, but a span that was touched takes in the new text."""
        end = max(span.end, self.span.end) + self._growth
        return self.move(span) or Span(min(span.start, self.span.start), end)

    @cached_property
    def _growth(self) -> int:
        return len(self.text) - (self.span.end - self.span.start)

    @property
    def _opens_line(self) -> bool:
        return self.text.startswith((b"\n", b"\r"))

    @property
    def _is_lines(self) -> bool:
        return not self.text.strip() or self.text.rstrip(b" \t").endswith((b"\n", b"\r"))


def shifted(span: Span, shift: int) -> Span:
    return Span(span.start + shift, span.end + shift)


def moved_finding(finding: Finding, move: Callable[[Span], Span | None]) -> Finding | None:
    """A related place or a fix that `move` loses is left out."""
    span = move(finding.span)
    if span is None:
        return None
    related = finding.related and tuple(_moved(finding.related, move))
    fixes = finding.fixes and tuple(_moved(finding.fixes, move))
    if (span, related, fixes) == (finding.span, finding.related, finding.fixes):
        return finding
    return replace(finding, span=span, related=related, fixes=fixes)


def _moved(places: Iterable[_Place], move: Callable[[Span], Span | None]) -> Iterator[_Place]:
    for each in places:
        if span := move(each.span):
            yield each if span == each.span else replace(each, span=span)


def follow(span: Span, changes: Iterable[Change]) -> Span | None:
    for change in changes:
        moved = change.move(span)
        if moved is None:
            return None
        span = moved
    return span


def narrow(source: bytes, span: Span, text: bytes) -> list[Change]:
    """What a replacement really changes, last first. Some clients send the whole text each time."""
    old, new = span.of(source).splitlines(keepends=True), text.splitlines(keepends=True)
    if len(old) < 2 or len(new) < 2:
        return [] if old == new else [Change(span, text)]
    same = shared_start(old, new)
    starts = list(accumulate(map(len, old), initial=span.start))
    end = -shared_start(old[same:][::-1], new[same:][::-1]) or None
    steps = SequenceMatcher(None, old[same:end], new[same:end]).get_opcodes()
    return [
        Change(Span(starts[same + a], starts[same + b]), b"".join(new[same + c : same + d]))
        for tag, a, b, c, d in reversed(steps)
        if tag != "equal"
    ]
