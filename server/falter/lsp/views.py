"""A document's marks as diagnostics, hovers and heat. Nothing here waits for a model."""

from collections.abc import Callable, Sequence
from heapq import merge
from itertools import islice, repeat
from typing import Any

from lsprotocol import types

from falter.lsp.client import Client
from falter.lsp.document import Document, Latest
from falter.lsp.lenses import lenses
from falter.lsp.marks import HeatToken, Mark, PlacedResult
from falter.lsp.transport import Json
from falter.report import markdown
from falter.report.gaps import gaps
from falter_anchors.findings.finding import plain
from falter_anchors.findings.registry import RULES

_PAGES = {code: rule.page.as_uri() for code, rule in RULES.items()}
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "information": types.DiagnosticSeverity.Information,
}
_MOST_READ_TOKENS = 500  # in the heat map


def diagnostic(client: Client, document: Document, mark: Mark) -> dict[str, object]:
    finding, now = mark.finding, document.now
    found: dict[str, object] = {
        "range": now.plain_range(finding.span),
        "message": finding.message,
        "severity": _SEVERITIES[finding.severity].value,
        "code": finding.code,
        "source": "falter",
    }
    if client.takes_code_links:
        found["codeDescription"] = {"href": _PAGES[finding.code]}
    if client.takes_related_places and finding.related:
        found["relatedInformation"] = [
            {
                "location": {"uri": document.uri, "range": now.plain_range(each.span)},
                "message": plain(each.words),
            }
            for each in finding.related
        ]
    return found


def hover(
    document: Document, position: types.Position, as_markdown: bool, with_message: bool
) -> types.Hover | None:
    now = document.now
    offset, texts, spans = now.offset(position), [], []
    for mark in document.shown():
        finding, about = mark.finding, mark.placed.received.result
        related = next((each.span for each in finding.related if each.span.touches(offset)), None)
        if span := finding.span if finding.span.touches(offset) else related:
            lines = [now.lines.line_of(each.span.start) + 1 for each in finding.related]
            # No editor shows the diagnostic's message at a related place.
            is_whole, risk = with_message or span != finding.span, about.assessment.risk
            texts.append(
                markdown.hover(finding, risk, about.calibrated, as_markdown, is_whole, lines)
            )
            spans.append(span)
    function = now.function_at(offset) if document.marks.results else None
    if function and function.head.holds(offset):
        for placed in document.marks.results:
            about = placed.received.result
            if function.span.touches(placed.span.start) and function in (
                now.function_at(placed.span.start),
                now.function_at((placed.whole or placed.span).start),
            ):
                missing = gaps(about.assessment)
                texts.append(markdown.notes(about.plan, missing, as_markdown, about.grounds))
        spans.append(function.head)
    text = ("\n\n---\n\n" if as_markdown else "\n\n").join(dict.fromkeys(filter(None, texts)))
    kind = types.MarkupKind.Markdown if as_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text), now.range(spans[0])) if text else None


def _hottest(read: Sequence[PlacedResult]) -> list[tuple[HeatToken, int]]:
    """The least likely tokens, each with the index of its result."""
    ranked = (zip(each.received.tokens, repeat(number)) for number, each in enumerate(read))
    return [*islice(merge(*ranked), _MOST_READ_TOKENS)]


class Display:
    """Encodes what is sent at every keystroke, and keeps it while nothing that it shows moves."""

    def __init__(self, document: Document, client: Client, encode: Callable[[Any], Json]) -> None:
        self._document, self._client, self._encode = document, client, encode
        self._diagnostics, self._lenses, self._heat = (Latest[Json]() for _ in range(3))
        self._hottest = Latest[list[tuple[HeatToken, int]]]()
        self._heat_sent: Json | None = None

    def diagnostics(self) -> Json:
        document, position = self._document, self._document.now.lines.position
        shown = document.shown()
        key = [
            (mark.id, mark.placed, *map(position, span))
            for mark in shown
            for span in (mark.finding.span, *(each.span for each in mark.finding.related))
        ]
        return self._diagnostics.get(
            key, lambda: self._encode([diagnostic(self._client, document, e) for e in shown])
        )

    def lenses(self) -> Json:
        document = self._document
        if document.is_left_alone():
            return Json("[]")
        parts, marks = document.now.parts, document.marks
        key = (
            [*map(document.now.lines.line_of, parts.starts)],
            [each.outline for each in parts.parts],
            [each.received for each in marks.results],
            [each.id for each in document.shown()],
            [(e.whole is None, e.received.source == document.now.source) for e in marks.results],
            [document.now.lines.line_of(each.span.start) for each in marks.changed],
            [
                (e.id, e.title, e.span and document.now.lines.line_of(e.span.start))
                for e in document.pins
            ],
            len(document.dismissed) + len(document.accepted),
        )
        return self._lenses.get(key, lambda: self._encode(lenses(document)))

    def new_heat(self) -> Json | None:
        """Each token that the model wrote, and the least likely that it read. None if unchanged."""
        now, written = self._document.now, self._document.marks.tokens
        read = [each for each in self._document.marks.results if each.received.origin == "read"]
        hottest = self._hottest.get([each.received for each in read], lambda: _hottest(read))

        def encoded() -> Json:
            moved = ((chance, span.shifted(read[n].shift)) for (chance, span), n in hottest)
            return self._encode(
                [
                    {"range": now.plain_range(span), "heat": round(1 - chance, 3)}
                    for chance, span in (*written, *moved)
                ]
            )

        key = (
            hottest,
            [now.lines.line_of(each.span.start) for each in read],
            [(each.probability, *map(now.lines.position, each.span)) for each in written],
        )
        heat = self._heat.get(key, encoded)
        sent, self._heat_sent = self._heat_sent, heat
        return None if heat is sent else heat
