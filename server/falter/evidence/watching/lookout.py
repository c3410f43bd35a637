"""Asks the analyser about code that is still being written."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from falter.evidence.watching.imports import import_for, import_lines, takes_imports
from falter.evidence.watching.unfinished import finished_part, goes_in_circles, may_be_bound_later
from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter_anchors.facts import Flaw
from falter_anchors.findings.invented import full_name
from falter_anchors.positions import Span
from falter_anchors.syntax.boundary import find_boundary
from falter_anchors.syntax.extraction import extract_code
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft, raw_text


class _Seen(NamedTuple):
    text: bytes = b""  # would replace the task's span, and parses
    flaws: tuple[Flaw, ...] = ()
    imports: tuple[bytes, ...] = ()  # which the flaws take for granted


class Lookout:
    """Its answers depend on the text alone, so a run that is replayed stops at the same place."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._task, self._facts = writer, writer.task, writer.job.facts
        self._passing = set[str]()
        self._look = cache(self._ask)

    def let_pass(self, flaws: Iterable[Flaw]) -> None:
        """Ignores these from now on. Call it only between runs."""
        self._passing.update(map(full_name, flaws))

    def stop_rule(self, request: Request, at_any_statement: bool) -> Callable[[bytes], bool]:
        """The request's own rule, which also stops at a flaw, and when the text goes in circles."""
        skip = self._writer.block_start

        @cache
        def stops_after(lines: bytes) -> bool:
            text = finished_part(self._task, lines)
            return bool(text and (at_any_statement or self._flaws(self._look(text), False)))

        # A fork's own lines have been seen, unless its last token ends one.
        fork = request.fork and replace(request.fork, steps=request.fork.steps[:-1])
        seen = len(raw_text(self._task, fork)) if fork else 0
        seen = max(seen, len(self._task.kept + self._task.lead))

        def stop(written: bytes) -> bool:
            if request.stop(written) or goes_in_circles(written[skip:]):
                return True
            end = written.rfind(b"\n", skip + seen)
            return end > 0 and stops_after(written[skip:end])

        return stop

    def is_over(self, trace: Trace) -> bool:
        """Whether the model has ended the code, or has no tokens left for it."""
        return self._has_ended(trace) or len(trace.steps) >= self._writer.most_tokens

    def is_circling(self, trace: Trace) -> bool:
        return not self._has_ended(trace) and goes_in_circles(raw_text(self._task, trace))

    def flaws_of(self, trace: Trace) -> list[Flaw]:
        """Those of the finished statements, in order. Spans lie in the trace's draft."""
        return self._flaws(self._seen_in(trace), self._has_ended(trace))

    def imports_for(self, trace: Trace) -> tuple[bytes, ...]:
        return self._look(make_draft(self._task, trace).text).imports

    def names_at(self, trace: Trace, offset: int) -> tuple[str, ...]:
        seen = self._seen_in(trace)
        lines = import_lines(self._task, seen.imports)
        names = self._facts.names_at(self._task.filled(lines + seen.text), offset + len(lines))
        return tuple(each.removesuffix("=") for each in names)

    def _has_ended(self, trace: Trace) -> bool:
        text = extract_code(self._task, raw_text(self._task, trace)).text
        return trace.stop == "end" or find_boundary(self._task, text) is not None

    def _seen_in(self, trace: Trace) -> _Seen:
        if self._has_ended(trace):
            draft = make_draft(self._task, trace)
            return _Seen() if draft.error else self._look(draft.text)
        text = finished_part(self._task, raw_text(self._task, trace).rpartition(b"\n")[0])
        return self._look(text) if text else _Seen()

    def _flaws(self, seen: _Seen, has_ended: bool) -> list[Flaw]:
        return [
            each
            for each in seen.flaws
            if full_name(each) not in self._passing
            and (has_ended or not may_be_bound_later(self._task, seen.text, each))
        ]

    def _ask(self, text: bytes) -> _Seen:
        flaws, source = self._flaws_after(b"", text), self._task.filled(text)
        names = [each.span for each in flaws if each.kind == "name" and takes_imports(self._task)]
        wanted = (import_for(source, each) for each in names)
        imports = tuple(sorted(set(filter(None, wanted))))
        if imports:
            flaws = self._flaws_after(import_lines(self._task, imports), text)
        return _Seen(text, flaws, imports)

    def _flaws_after(self, lines: bytes, text: bytes) -> tuple[Flaw, ...]:
        """The flaws of `text` if `lines` came first, at the offsets that it has without them."""
        shift = len(lines)
        start = self._task.span.start + shift
        found = self._facts.flaws(self._task.filled(lines + text), Span(start, start + len(text)))
        moved = (replace(e, span=Span(e.span.start - shift, e.span.end - shift)) for e in found)
        return tuple(sorted(moved, key=lambda each: each.span))
