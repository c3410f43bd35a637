"""The lenses: each function's verdict, and what can be done next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from falter.lsp.document import Document
from falter.lsp.marks import Changed, PlacedResult
from falter.lsp.pins import Pin
from falter.report.stress import conclusion
from falter.report.verdict import count_findings, verdict
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Span


class _Lens(NamedTuple):
    title: str
    command: str
    more: dict[str, object] = {}  # noqa: RUF012 - the rest of its argument, never changed


@dataclass
class _Known:
    """All that has been put on one function."""

    results: list[PlacedResult] = field(default_factory=list)
    changed: list[Changed] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    pins: list[Pin] = field(default_factory=list)
    dismissed: int = 0
    accepted: int = 0  # by the project's baseline


def lenses(document: Document) -> list[dict[str, object]]:
    now, known = document.now, _by_function(document)
    found = [
        (pin.span or Span(0, 0), (pin.span or Span(0, 0)).start, _pinned(pin))
        for pin in known[None].pins
    ]
    for part, shift in now.parts:
        for function in part.functions:
            head = function.head.start + shift
            if function.is_stub or head in known:
                own = _of_function(
                    document, known[head], function.is_stub, function.code_end + shift
                )
                found += [(function.name_span.shifted(shift), head, each) for each in own]
    return [
        {
            "range": now.plain_range(span),
            "command": {
                "title": title,
                "command": f"falter.{command}",
                "arguments": [{"uri": document.uri, "position": now.plain_position(at), **more}],
            },
        }
        for span, at, (title, command, more) in found
    ]


def _by_function(document: Document) -> dict[int | None, _Known]:
    """By the start of the function's head, or None for what lies in no function."""
    now, marks, known = document.now, document.marks, defaultdict[int | None, _Known](_Known)

    def head_at(offset: int) -> int | None:
        return next(reversed(now.heads_at(offset)), None)

    for each in marks.results:
        start = (each.whole or each.span).start
        known[start if head_at(start) == start else head_at(each.span.start)].results.append(each)
    for changed in marks.changed:
        known[head_at(changed.span.start)].changed.append(changed)
    for pin in document.pins:
        known[pin.span and head_at(pin.span.start)].pins.append(pin)
    for mark in document.shown():
        for head in now.heads_at(mark.finding.span.start):
            known[head].findings.append(mark.finding)
    for mark in document.hidden():
        own = known[head_at(mark.finding.span.start)]
        own.dismissed += mark.id in document.dismissed
        own.accepted += mark.id in document.accepted
    return known


def _pinned(pin: Pin) -> _Lens:
    return _Lens(pin.title, pin.command, {"id": pin.id})


def _of_function(document: Document, known: _Known, is_stub: bool, end: int) -> Iterator[_Lens]:
    yield from map(_pinned, known.pins)
    if any(each.started is not None for each in known.pins):
        return
    if is_stub:  # a click points at it, as a LINE does
        yield _Lens("Generate", "generate")
    elif current := [each for each in known.results if _is_current(document, each, end)]:
        yield _Lens(_verdict(document, known, current), "report")
        if what := next(filter(None, (each.received.runnable for each in current)), ""):
            yield _Lens(f"Run the {what}", "check", {"run": True})
        if known.dismissed:
            yield _Lens(f"Show {known.dismissed} dismissed", "restore")
        yield _Lens("Regenerate", "regenerate")
    elif known.results or known.changed:
        was_run = any(e.was_run for e in known.results) or any(e.was_run for e in known.changed)
        yield _Lens("Changed since the check: check again", "check", {"run": was_run})
        yield _Lens("Regenerate", "regenerate")
    if known.results:
        yield _Lens("Show trace", "report")


def _is_current(document: Document, placed: PlacedResult, end: int) -> bool:
    """Whether nothing in the function was edited, and no line was added at its `end`."""
    line_of, then = document.now.lines.line_of, placed.received.result.span.end + placed.shift
    return placed.whole is not None and line_of(end) <= line_of(then)


def _verdict(document: Document, known: _Known, results: Sequence[PlacedResult]) -> str:
    received = max(results, key=lambda e: (not e.received.result.stress, e.id)).received
    result = received.result
    if result.stress:  # it has looked only at the wording
        words = count_findings(known.findings) or conclusion(result.stress.verdicts).title
    else:
        none = "no new findings" if known.dismissed or known.accepted else "no findings"
        is_recent = received.source == document.code(document.now)
        words = verdict(known.findings, result.assessment, result.calibrated, none, is_recent)
    return words[0].upper() + words[1:]
