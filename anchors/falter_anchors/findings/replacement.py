"""A swap as people read it: the smallest expression that changes, before and after."""

from dataclasses import dataclass

from falter_anchors.findings.finding import Fix, Sentence, quote
from falter_anchors.findings.near_miss import difference
from falter_anchors.positions import Span, shared_start
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap


@dataclass(frozen=True)
class ShownSwap:
    span: Span
    contrast: Sentence  # the other version, and then this one
    fix: Fix


def replacement_of(draft: Draft, swap: Swap) -> ShownSwap:
    lines, source = draft.syntax.lines, draft.source
    old = swap.span.of(source)
    if b"\n" in old + swap.text or b"\r" in old + swap.text:
        span = draft.visible(lines.span(swap.row))
        if swap.text.strip() or not old.strip():
            words: Sentence = ("another layout or depth for ", quote(span.of(source)))
            return ShownSwap(span, words, Fix(("Follow the model here",), swap.span, swap.text))
        gone = quote(old)
        return ShownSwap(span, ("no ", gone, " here"), Fix(("Remove ", gone), swap.span, swap.text))
    whole = lines.around(swap.span.start)
    line = draft.visible(Span(max(whole.start, draft.span.start), min(whole.end, draft.span.end)))
    other = (source[whole.start : swap.span.start] + swap.text)[line.start - whole.start :]
    other += source[swap.span.end : line.end]
    point = line.start + shared_start(line.of(source), other)
    span, new = difference(draft, line, point, other)
    before, after = quote(span.of(source)), quote(new)
    if not new.strip():
        return ShownSwap(
            span, ("no ", before, " here"), Fix(("Remove ", before), swap.span, swap.text)
        )
    fix = Fix(("Change to ", after), swap.span, swap.text)
    return ShownSwap(span, (after, ", not ", before), fix)
