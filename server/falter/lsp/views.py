"""A document, as diagnostics, hovers and heat. Nothing here waits for a model."""

from collections.abc import Sequence
from functools import partial
from heapq import merge
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types

import falter_anchors.findings.rules
from falter.lsp.changes import shifted
from falter.lsp.client import Client
from falter.lsp.document import Document
from falter.lsp.marks import Mark, Passage
from falter.lsp.worker.messages import Proposal
from falter.report import markdown
from falter.report.gaps import gaps
from falter_anchors.assessment import ScoredToken
from falter_anchors.findings.finding import plain
from falter_anchors.positions import Edit, decode

_PAGES = Path(falter_anchors.findings.rules.__file__).parent.as_uri()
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
        found["codeDescription"] = {"href": f"{_PAGES}/{finding.code.replace('-', '_')}.md"}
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
        finding, about = mark.finding, mark.passage.proposal
        related = next((each.span for each in finding.related if each.span.touches(offset)), None)
        if span := finding.span if finding.span.touches(offset) else related:
            lines = [now.lines.line_of(each.span.start) + 1 for each in finding.related]
            # No editor shows the diagnostic's message at a related place.
            is_whole = with_message or span != finding.span
            texts.append(
                markdown.hover(finding, about.risk, about.calibrated, as_markdown, is_whole, lines)
            )
            spans.append(span)
    function = now.function_at(offset) if document.marks.passages else None
    if function and function.head.holds(offset):
        for passage in document.marks.passages:
            about = passage.proposal
            if function.span.touches(passage.span.start) and function in (
                now.function_at(passage.span.start),
                now.function_at((passage.whole or passage.span).start),
            ):
                missing = gaps(about.not_compared, about.not_run)
                texts.append(markdown.notes(about.reasoning, missing, as_markdown, about.grounds))
        spans.append(function.head)
    text = ("\n\n---\n\n" if as_markdown else "\n\n").join(dict.fromkeys(filter(None, texts)))
    kind = types.MarkupKind.Markdown if as_markdown else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, text), now.range(spans[0])) if text else None


def workspace_edit(client: Client, document: Document, edit: Edit) -> types.WorkspaceEdit:
    """A client refuses a versioned edit if the document has changed since."""
    document.foresee(edit.apply(document.now.source))
    change = types.TextEdit(document.now.range(edit.span), decode(edit.text))
    if not client.takes_versioned_edits:
        return types.WorkspaceEdit(changes={document.uri: [change]})
    name = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(name, [change])])


class Hot(NamedTuple):
    proposal: int  # its index
    token: ScoredToken


def hottest(read: Sequence[Proposal]) -> list[Hot]:
    """The least likely tokens."""
    ranked = (map(partial(Hot, number), each.tokens) for number, each in enumerate(read))
    tokens = merge(*ranked, key=lambda each: each.token.probability)
    return [
        *islice((e for e in tokens if e.token.span.start < e.token.span.end), _MOST_READ_TOKENS)
    ]


def heat(
    document: Document, read: Sequence[Passage], hot: Sequence[Hot]
) -> list[dict[str, object]]:
    """Every token that the model wrote, and the least likely of those that it read."""
    tokens = [(each.probability, each.span) for each in document.marks.tokens]
    tokens += [(each.probability, shifted(each.span, read[n].shift)) for n, each in hot]
    return [
        {"range": document.now.plain_range(span), "heat": round(1 - chance, 3)}
        for chance, span in tokens
    ]
