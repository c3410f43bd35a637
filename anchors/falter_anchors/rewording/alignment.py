"""A trace as its sequence of anchors, in a form that is the same up to renaming."""

from collections.abc import Sequence
from dataclasses import dataclass

from tree_sitter import Node

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace import Trace
from falter_anchors.trace.anchors import Anchor, code_anchors, reasoning_anchors
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft, once_per_draft


@dataclass(frozen=True)
class KeyedAnchor:
    """An anchor, with what it is aligned by."""

    anchor: Anchor
    text: str
    role: tuple[str, bytes]  # its kind, and for a call or in reasoning, what it names
    shape: tuple[bytes, ...] = ()  # its depth and words, with variables numbered


def is_same_code(one: Draft, other: Draft) -> bool:
    """Whether two drafts match, comments, messages, quotes and the names of variables aside."""

    def spelled(draft: Draft) -> tuple[list[bytes], list[tuple[int, int]]]:
        layout = [(line.depth, len(line.shape)) for line in code_lines(draft)]
        return [word for _, word in _words(draft, True)], layout

    return spelled(one) == spelled(other)


@once_per_draft
def keyed_anchors(draft: Draft, tells_variables: bool = False) -> tuple[KeyedAnchor, ...]:
    """The code's anchors. By default variables look alike, as a new one renumbers the rest."""
    words, lines = _words(draft, tells_variables), code_lines(draft)
    roles = draft.syntax.roles("anchors", draft.span)
    anchors = []
    for anchor in code_anchors(draft):
        if (span := anchor.span) is None or not (own := [w for at, w in words if span.covers(at)]):
            continue
        depth = next((e.depth for e in reversed(lines) if e.span.start <= span.start), 0)
        callee = _callee(own) if any(span_of(each) == span for each in roles["call"]) else b""
        shape = (b"%d" % depth, *own)
        keyed = KeyedAnchor(anchor, readable(span.of(draft.source)), (anchor.kind, callee), shape)
        anchors.append((span, keyed))
    return tuple(keyed for _, keyed in sorted(anchors, key=lambda e: (e[0].start, -e[0].end)))


def _callee(call: Sequence[bytes]) -> bytes:
    """The word before the bracket that the call's last one closes."""
    depth = 0
    for index in range(len(call) - 1, 0, -1):
        depth += (call[index] == b")") - (call[index] == b"(")
        if not depth:
            return call[index - 1]
    return b""


def _words(draft: Draft, tells_variables: bool) -> list[tuple[Span, bytes]]:
    function, parts, names = draft.function, draft.parts, draft.names
    head = Span(function.name_span.end, function.head.end) if function else Span(0, 0)
    numbers = {each: n for n, each in enumerate(filter(names.is_new, names.uses(head)))}
    imports = draft.syntax.roles("structure", draft.span)

    def spelled(leaf: Node) -> bytes:
        binding = names.binding_of(leaf) if parts.has(leaf, "name") else None
        if binding and head.holds(binding.start_byte):
            return b"$%d" % numbers.setdefault(binding, len(numbers))
        if (
            binding
            and draft.span.holds(binding.start_byte)
            and not imports.nearest(binding, "import")
        ):
            return b"$%d" % numbers.setdefault(binding, len(numbers)) if tells_variables else b"$"
        text = draft.syntax.text(leaf)
        return b'"' if text == b"'" else text

    found, done = [], draft.span.start
    for leaf in draft.syntax.leaves(draft.span):
        if not parts.nearest(leaf, "comment", "message"):
            # The text around an escape in a string belongs to no leaf.
            between = draft.source[done : leaf.start_byte]
            string = parts.nearest(leaf, "string")
            is_text = string is not None and string.start_byte < leaf.start_byte
            found.append((span_of(leaf), between * is_text + spelled(leaf)))
        done = leaf.end_byte
    return found


def keyed_reasoning(reasoning: Trace, draft: Draft) -> list[KeyedAnchor]:
    anchors = []
    for anchor in reasoning_anchors(reasoning, draft):
        steps = reasoning.steps[anchor.steps.start : anchor.steps.stop]
        text = b"".join(step.chosen.text for step in steps).strip(b" \n`")
        # "sort", "Sorting" and "sorted" are one strategy.
        name = text.lower()[:4] if anchor.kind == "strategy" else text
        anchors.append(KeyedAnchor(anchor, readable(text), (anchor.kind, name)))
    return anchors
