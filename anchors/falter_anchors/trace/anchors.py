"""Points of commitment, in code and in reasoning, and how spikes line up with them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal

from tree_sitter import Node

from falter_anchors.positions import Span
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.signals import Signal, find_spikes

# The three kinds of arXiv 2604.12214.
Family = Literal["transition", "symbolic", "algorithmic"]

CODE_KINDS = ("signature", "binding", "branch", "loop", "return", "exception", "call")
ALIGNED_WITHIN = 0.05  # of the trace's length
_STRATEGY = re.compile(
    rb"\b(sort|recurs|memoi[sz]|cach|iterat|loop|travers|binary search|dynamic programming"
    rb"|greedy|backtrack|two pointers|sliding window|stack|queue|heap|hash|regular expression"
    rb"|divide and conquer|brute force|filter|revers)\w*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Anchor:
    kind: str  # one of CODE_KINDS, "recursion", or in reasoning "mention", "strategy", "transition"
    span: Span | None  # in the file; none in reasoning
    steps: range  # counted over the reasoning, then the code

    @property
    def family(self) -> Family:
        if self.kind == "transition":
            return "transition"
        return "symbolic" if self.kind in ("signature", "binding", "mention") else "algorithmic"


@dataclass(frozen=True)
class Alignment:
    step: int  # where the spike is highest
    anchor: Anchor | None
    distance: float | None  # from the anchor's first step, as a share of the trace

    @property
    def is_aligned(self) -> bool:
        return self.distance is not None and abs(self.distance) <= ALIGNED_WITHIN


def head_of(draft: Draft, node: Node) -> Span:
    """The node, less the block that it opens and the colon before that."""
    if draft.task.language.has_braces:
        # A block may lie deeper, as in `const f = () => {`.
        starts = (each.start_byte for each in draft.parts["block"])
        end = next((each for each in starts if node.start_byte < each < node.end_byte), None)
        text = draft.syntax.parsed[node.start_byte : end or node.end_byte]
        return Span(node.start_byte, node.start_byte + len(text.rstrip()))
    head: list[Node] = []
    for child in node.children:
        if draft.parts.has(child, "block"):
            code = [each for each in head if not draft.parts.has(each, "comment")]
            return Span(node.start_byte, code[-2].end_byte) if len(code) > 1 else span_of(node)
        head.append(child)
    return span_of(node)


def code_anchors(draft: Draft, first_step: int = 0) -> list[Anchor]:
    roles = draft.syntax.roles("anchors", draft.span)
    name = draft.function.name.encode() if draft.function else None
    recursive = {
        roles.nearest(node, "call") for node in roles["callee"] if draft.syntax.text(node) == name
    }
    anchors = []
    for kind in CODE_KINDS:
        for node in roles[kind]:
            head = head_of(draft, node)
            holds_body = draft.task.is_expression and head.start < draft.span.start
            if head.overlaps(draft.span) and not holds_body:
                span = Span(head.start, min(head.end, draft.span.end))
                first, last = draft.step_at(span.start), draft.step_at(span.end - 1)
                steps = range(first_step + first, first_step + last + 1)
                anchors.append(Anchor("recursion" if node in recursive else kind, span, steps))
    return sorted(anchors, key=lambda anchor: (anchor.steps.start, -anchor.steps.stop))


def anchor_at(anchors: Sequence[Anchor], span: Span) -> Anchor | None:
    """The innermost anchor that covers `span`. A plain call yields to the statement around it."""
    covering = [each for each in anchors if each.span and each.span.covers(span)]
    return max(covering, key=lambda each: (each.kind != "call", each.steps.start), default=None)


def reasoning_anchors(reasoning: Trace, draft: Draft) -> list[Anchor]:
    ends = list(accumulate(len(step.chosen.text) for step in reasoning.steps))

    def anchor(kind: str, match: re.Match[bytes]) -> Anchor:
        first, last = bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1)
        return Anchor(kind, None, range(first, last + 1))

    strategies: dict[bytes, Anchor] = {}
    for match in _STRATEGY.finditer(reasoning.text):
        strategies.setdefault(match[1].lower(), anchor("strategy", match))
    anchors = list(strategies.values())
    bindings = Counter(draft.names.binding_of(name) for name in draft.names.uses(draft.span))
    for binding, count in bindings.items():
        if binding and count > 1 and draft.span.holds(binding.start_byte):
            word = re.escape(draft.syntax.text(binding))
            # A one-letter name is also an English word, unless it is quoted as code.
            pattern = rb"`%s`" % word if len(word) == 1 else rb"\b%s\b" % word
            if mention := re.search(pattern, reasoning.text):
                anchors.append(anchor("mention", mention))
    anchors.append(Anchor("transition", None, range(len(ends), len(ends) + 1)))
    return sorted(anchors, key=lambda each: each.steps.start)


def align_spikes(signals: Sequence[Signal], anchors: Sequence[Anchor]) -> list[Alignment]:
    """Pairs each spike with the anchor that it lies in, or else the nearest."""
    alignments = []
    for spike in find_spikes(signals):
        step = max(spike, key=lambda index: signals[index].entropy)
        anchor = min(
            anchors,
            key=lambda each: (step not in each.steps, abs(step - each.steps.start)),
            default=None,
        )
        distance = (step - anchor.steps.start) / len(signals) if anchor else None
        alignments.append(Alignment(step, anchor, distance))
    return alignments
