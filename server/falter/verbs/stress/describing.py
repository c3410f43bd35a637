"""Turns the drafts of a stress test into the plain data of its result."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace

from falter.result import AnchorShift, Contrast, Listing, Question, Rewording, Stress, map_spans
from falter.targets import whole_lines
from falter.verbs.stress.variants import Generation, Variant
from falter_anchors.assessment import score_trace
from falter_anchors.findings.rewording_effect import moved
from falter_anchors.positions import Edit, Span, readable
from falter_anchors.rewording.alignment import KeyedAnchor, is_same_code, keyed_anchors
from falter_anchors.rewording.changes import Operator
from falter_anchors.rewording.deformations import Deformation
from falter_anchors.trace.draft import Draft


def describe_stress(
    clean: Generation,
    variants: Sequence[Variant],
    shown: Draft,
    left_out: dict[Operator, str],
    question: Question | None,
) -> Stress:
    """The stress part of a result that is about the text `shown`."""
    return Stress(
        code=_body(clean.draft),
        is_shown=is_same_code(clean.draft, shown),
        clean=_listing(clean),
        rewordings=tuple(_rewording(each, shown) for each in variants),
        left_out=dict(left_out),
        question=question,
    )


def _rewording(variant: Variant, shown: Draft) -> Rewording:
    function, reasoning = shown.task.function, variant.reasoning_deformation
    assert function

    def as_shown(edits: Sequence[Edit]) -> tuple[Edit, ...]:
        # A stub's placeholders, which a renaming may reach into, are not in the shown text.
        last = (function.docstring or function.head).end
        kept = (each for each in edits if each.span.end <= last or not function.is_stub)
        return tuple(Edit(moved(span, shown), text) for span, text in kept)

    changes = (
        replace(each, replacements=as_shown(each.replacements))
        for each in variant.perturbation.changes
    )
    return Rewording(
        perturbation=replace(variant.perturbation, changes=tuple(changes)),
        is_narrowed=variant.is_narrowed,
        code=_body(variant.generation.draft),
        verdict=variant.verdict,
        deformation=variant.deformation.kind,
        shifts=_shifts(variant.deformation),
        reasoning_deformation=reasoning.kind if reasoning else None,
        reasoning_shifts=_shifts(reasoning) if reasoning else (),
        contrast=_contrast(variant),
    )


def _shifts(deformation: Deformation) -> tuple[AnchorShift, ...]:
    return tuple(
        AnchorShift(
            each.how,
            each.kind,
            each.clean.text if each.clean else None,
            each.perturbed.text if each.perturbed else None,
        )
        for each in sorted(deformation.shifts, key=lambda each: each is not deformation.main)
    )


def _body(draft: Draft) -> str:
    return textwrap.dedent(readable(draft.text)).strip("\n")


def _extent(draft: Draft) -> Span:
    whole = draft.visible(Span(draft.task.start, draft.span.end))
    return whole_lines(whole, draft.syntax.lines, draft.task.language)


def _listing(generation: Generation) -> Listing:
    draft, extent = generation.draft, _extent(generation.draft)
    assert draft.task.function
    trace = map_spans(score_trace(draft, generation.reasoning), lambda e: e.shifted(-extent.start))
    return Listing(extent.of(draft.source), draft.task.function.head.start - extent.start, trace)


def _contrast(variant: Variant) -> Contrast:
    clean, own = variant.clean.draft, variant.generation.draft
    old, new = -_extent(clean).start, -_extent(own).start
    words, grown = [], 0
    for edit in variant.perturbation.replacements:
        # A renaming also reaches into the body, which both runs have replaced.
        if edit.span.end <= clean.span.start:
            words.append((edit.span.shifted(old), edit.new_span.shifted(grown + new)))
            grown += edit.growth

    def span(mark: KeyedAnchor | None, shift: int) -> Span | None:
        return mark.anchor.span.shifted(shift) if mark and mark.anchor.span else None

    # The anchors were compared under the old names, and are shown under the new ones.
    compared, shown = keyed_anchors(variant.restored), keyed_anchors(own)
    pairs = zip(compared, shown, strict=True) if len(compared) == len(shown) else ()
    twins = {one.anchor: other for one, other in pairs}
    anchors = (
        (e.how, span(e.clean, old), span(e.perturbed and twins.get(e.perturbed.anchor), new))
        for e in variant.deformation.shifts
    )
    return Contrast(_listing(variant.generation), tuple(words), tuple(anchors))
