"""A draft line by line, in a form that is the same up to renaming."""

from dataclasses import dataclass, replace
from itertools import groupby

from tree_sitter import Node

from falter_anchors.positions import Span
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.anchors import code_anchors
from falter_anchors.trace.draft import Draft, once_per_draft

_PUNCTUATION = {b"(", b")", b"[", b"]", b"{", b"}", b";", b","}


@dataclass(frozen=True)
class CodeLine:
    span: Span  # without indentation and comment
    row: int  # in the file, from 0
    depth: int  # how many narrower indentations the draft has
    shape: tuple[bytes, ...]  # its words, with the draft's own variables numbered
    steps: range  # the tokens that wrote it, through the one that ended it
    anchor: str | None  # the outermost one that starts here


@once_per_draft
def code_lines(draft: Draft) -> tuple[CodeLine, ...]:
    """The lines of code, without comments and messages. A string is on the line where it starts.

    With braces, a line of only brackets is left out too. Its tokens count with the line before,
    since they chose to end that line's block.
    """
    lines = draft.syntax.lines
    by_row = groupby(_words(draft), lambda word: lines.line_of(word.start_byte))
    rows = {row: list(words) for row, words in by_row}
    widths = {row: len(lines.indent_at(words[0].start_byte)) for row, words in rows.items()}
    levels = sorted(set(widths.values()))
    anchors = {
        lines.line_of(each.span.start): each.kind
        for each in reversed(code_anchors(draft))
        if each.span
    }
    found: list[CodeLine] = []
    for row, words in rows.items():
        end = min(words[-1].end_byte, lines.span(row).end, draft.span.end)
        span = Span(max(words[0].start_byte, draft.span.start), end)
        steps = range(draft.step_at(span.start), min(draft.step_at(end) + 1, len(draft.tokens)))
        if draft.task.language.has_braces:
            words = _without_braces(draft, words)
            if not words:
                found[-1:] = [
                    replace(e, steps=range(e.steps.start, steps.stop)) for e in found[-1:]
                ]
                continue
            span = Span(max(span.start, words[0].start_byte), min(end, words[-1].end_byte))
        depth = levels.index(widths[row])
        found.append(CodeLine(span, row, depth, _shape(draft, words), steps, anchors.get(row)))
    return tuple(found)


def _words(draft: Draft) -> list[Node]:
    parts = draft.parts
    nodes = (parts.nearest(leaf, "string") or leaf for leaf in draft.syntax.leaves(draft.span))
    return [
        node
        for node in sorted(set(nodes), key=span_of)
        if draft.syntax.text(node).strip()
        and draft.span.overlaps(span_of(node))
        and not parts.nearest(node, "comment", "message")
    ]


def _without_braces(draft: Draft, words: list[Node]) -> list[Node]:
    """The words, less the braces that end the block before and open the block after."""
    texts = [draft.syntax.text(word) for word in words]
    if all(text in _PUNCTUATION for text in texts):
        return []
    starts_late = texts[0] == b"}" and texts[1].isalpha()
    ends_early = texts[-1] == b"{" and draft.parts.has(words[-1].parent or words[-1], "block")
    return words[starts_late : len(words) - (ends_early or draft.parts.has(words[-1], "block"))]


def _shape(draft: Draft, words: list[Node]) -> tuple[bytes, ...]:
    numbers: dict[Node, int] = {}

    def spelled(word: Node) -> bytes:
        binding = draft.names.binding_of(word) if draft.parts.has(word, "name") else None
        if binding and draft.span.holds(binding.start_byte):
            return b"$%d" % numbers.setdefault(binding, len(numbers))
        return draft.syntax.text(word).replace(b"'", b'"')

    return tuple(spelled(word) for word in words if not draft.parts.has(word, "optional"))
