"""Has the model write one statement again, and joins that to the rest of the old version.

A statement costs a fifth of the tokens of a body, and most of a failing body is usually sound.
"""

from collections.abc import Iterator
from dataclasses import replace

from falter.evidence.watching.unfinished import Head, heads_in, laid_out
from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter_anchors.risk.branching import Turn
from falter_anchors.syntax.extraction import width
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, given_draft, make_draft, raw_text

_EXITS = (b"return", b"raise", b"continue", b"break")
_CLAUSES = (b"elif", b"else", b"except", b"finally")
_LONGER_BY, _LONGEST = 24, 60  # tokens


class Splice:
    def __init__(self, base: Draft, turn: Turn) -> None:
        self._base, self._task, self._heads = base, base.task, heads_in(base.task, base.text)
        self.fork = turn.trace.branch(turn.step, turn.choice)
        self._at = base.visible(base.tokens[turn.step].span).start - base.span.start
        self._number = max(sum(each.start <= self._at for each in self._heads) - 1, 0)
        left = base.step_at(base.span.start + self._end_before(self._number + 1)) - turn.step
        self._most_tokens = min(left + _LONGER_BY, _LONGEST)

    def request(self, writer: Writer) -> Request:
        """It ends at the first line after which the old version can go on."""
        request, skip = writer.request(self.fork), writer.block_start

        def stop(written: bytes) -> bool:
            ends_line = not written[written.rfind(b"\n") :].strip()
            return request.stop(written) or (ends_line and any(self._joined(written[skip:])))

        return replace(request, max_tokens=min(request.max_tokens, self._most_tokens), stop=stop)

    def versions(self, trace: Trace) -> Iterator[Draft]:
        """The whole versions that the run gives, those that keep the most of the old one first."""
        own, raw = make_draft(self._task, trace), raw_text(self._task, trace)
        if own.is_whole and own.text != laid_out(self._task, raw.rpartition(b"\n")[0]):
            yield own  # the model has left the function
        yield from self._joined(raw)

    def _joined(self, raw: bytes) -> Iterator[Draft]:
        new = laid_out(self._task, raw.rpartition(b"\n")[0])
        ends = dict.fromkeys(self._old_ends(new) if len(new) >= self._at else ())
        drafts = (given_draft(self._task, new + self._base.text[end:]) for end in ends)
        return (each for each in drafts if each.is_whole and each.text != self._base.text)

    def _old_ends(self, new: bytes) -> Iterator[int]:
        """The offsets from which the old text may go on."""
        heads, own = heads_in(self._task, new), self._heads[self._number]
        if not heads or (last := heads[-1]).start < own.start:
            return
        line_end = self._at + len(self._base.text[self._at :].split(b"\n")[0].rstrip(b"\r"))
        if line_end < self._end_before(self._number + 1) and b"\n" not in new[self._at :]:
            yield line_end  # one line of a long statement
        # A block of its own has to end first.
        if width(last.indent) <= width(own.indent) or last.word in _EXITS:
            yield from (self._end_before(self._live(n, last)) for n in self._resumptions(new, last))

    def _resumptions(self, new: bytes, last: Head) -> Iterator[int]:
        """The numbers of the old statements with which it may go on."""
        number, heads = self._number, self._heads
        own, later = heads[number], range(number + 1, len(heads))
        for each in (number, *later):
            if self._base.text[heads[each].start : self._end_before(each + 1)] == new[last.start :]:
                yield each + 1
                return
        if self._at == own.start + len(own.indent):
            yield number  # the new statement was missing
        yield number + 1
        outside = (n for n in later if width(heads[n].indent) <= width(own.indent))
        yield next((n for n in outside if heads[n].word not in _CLAUSES), len(heads))

    def _live(self, number: int, last: Head) -> int:
        """The first old statement from there on that can still be reached."""
        while last.word in _EXITS and number < len(self._heads):
            if width(self._heads[number].indent) < width(last.indent):
                break
            number += 1
        return number

    def _end_before(self, number: int) -> int:
        """Where the code before an old statement ends, so that its comments stay with it."""
        if number >= len(self._heads):
            return len(self._base.text)
        lines = self._base.text[: self._heads[number].start].splitlines(keepends=True)
        while lines and lines[-1].strip()[:1] in (b"", b"#"):
            lines.pop()
        return len(b"".join(lines).rstrip(b"\r\n"))
