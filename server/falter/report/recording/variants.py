"""Where a variant differs from its clean twin, in both texts."""

from falter.report.recording.records import Place, RecordedShift, RecordedVariant
from falter.report.recording.runs import place_of, run_of_attempt
from falter.verbs.stress.variants import Variant
from falter_anchors.positions import Lines, Span
from falter_anchors.rewording.deformations.marks import Mark, code_marks


def record_variant(variant: Variant) -> RecordedVariant:
    clean, own = variant.clean.draft, variant.attempt.draft
    before, after = Lines(clean.source), Lines(own.source)
    old_words, new_words, grown = [], [], 0
    for span, text in variant.perturbation.replacements:
        # A renaming also reaches into the body, which both runs have replaced.
        if span.end <= clean.span.start:
            old_words.append(place_of(span, before))
            start = span.start + grown
            new_words.append(place_of(Span(start, start + len(text)), after))
            grown += len(text) - (span.end - span.start)

    # The anchors were compared under the old names, and are shown under the new ones.
    compared, shown = code_marks(variant.restored), code_marks(own)
    pairs = zip(compared, shown, strict=True) if len(compared) == len(shown) else ()
    twins = {one.anchor: other for one, other in pairs}
    shifts = [
        RecordedShift(
            how=each.how,
            before=_place(each.clean, before),
            after=_place(each.perturbed and twins.get(each.perturbed.anchor), after),
        )
        for each in variant.deformation.shifts
    ]
    return RecordedVariant(
        run=run_of_attempt(variant.attempt),
        old_words=tuple(old_words),
        new_words=tuple(new_words),
        shifts=tuple(shifts),
    )


def _place(mark: Mark | None, lines: Lines) -> Place | None:
    return place_of(mark.anchor.span, lines) if mark and mark.anchor.span else None
