"""From results to a recording."""

from collections.abc import Callable, Container, Iterable, Sequence

from falter.inspection import Inspection
from falter.project.results import FileResult
from falter.report.convert import report_function
from falter.report.recording.records import (
    RecordedAnchor,
    RecordedFunction,
    RecordedRun,
    RecordedShift,
    RecordedToken,
    RecordedVariant,
    Recording,
)
from falter.result import Contrast, Listing, Result, map_spans
from falter.targets import whole_lines
from falter.text import whole_characters
from falter_anchors.assessment import ScoredTrace
from falter_anchors.positions import Lines, Range, Span, decode
from falter_anchors.syntax.language import Language


def record_file(traced: FileResult, inspections: Iterable[Inspection]) -> Recording:
    return record(
        Lines(traced.source),
        traced.file.language,
        traced.results,
        model=traced.model,
        path=str(traced.file.path),
        inspections=inspections,
        generated=traced.generated(),
    )


def record(
    lines: Lines,
    language: Language,
    results: Sequence[Result],
    *,
    model: str,
    path: str,
    inspections: Iterable[Inspection] = (),
    generated: Container[int] = (),
) -> Recording:
    """Records results on `lines`, the text after their edits. Those in `generated` wrote code."""
    functions = (_function(e, lines, language, n in generated) for n, e in enumerate(results))
    recording = Recording(
        model=whole_characters(model),
        path=whole_characters(path),
        language=language.name,
        functions=tuple(functions),
    )
    return recording.with_inspections(inspections)


def _function(
    result: Result, lines: Lines, language: Language, is_generated: bool
) -> RecordedFunction:
    report = report_function(result, lines, with_prompt=True)
    if result.skipped:
        return RecordedFunction(report=report)
    clean, variants = None, []
    if result.stress:
        row = lines.line_of(result.span.start)
        old, clean = _listed(result.stress.clean, row)
        variants = [_variant(each.contrast, old, row) for each in result.stress.rewordings]
    return RecordedFunction(
        report=report,
        calibrated=result.calibrated,
        is_generated=is_generated,
        run=_run(result.assessment.trace, lines, whole_lines(result.span, lines, language)),
        clean=clean,
        variants=tuple(variants),
        not_stressed=result.not_stressed or None,
    )


def _listed(listing: Listing, row: int) -> tuple[Callable[[Span], Range], RecordedRun]:
    """Places a listing with its signature on `row`. Returns how its spans count, and its run."""
    above = max(row - Lines(listing.text).line_of(listing.head), 0)
    lines = Lines(b"\n" * above + listing.text)
    trace = map_spans(listing.trace, lambda span: span.shifted(above))
    run = _run(trace, lines, Span(above, len(lines.source)))
    return lambda span: lines.range(span.shifted(above)), run


def _variant(contrast: Contrast, old: Callable[[Span], Range], row: int) -> RecordedVariant:
    new, run = _listed(contrast.listing, row)
    return RecordedVariant(
        run=run,
        old_words=tuple(old(each) for each, _ in contrast.words),
        new_words=tuple(new(each) for _, each in contrast.words),
        shifts=tuple(
            RecordedShift(how=how, before=old(a) if a else None, after=new(b) if b else None)
            for how, a, b in contrast.anchors
        ),
    )


def _run(trace: ScoredTrace, lines: Lines, shown: Span) -> RecordedRun:
    rows = range(lines.line_of(shown.start), lines.line_of(shown.end) + 1)
    return RecordedRun(
        first_line=rows.start + 1,
        lines=tuple(whole_characters(decode(lines.span(row).of(lines.source))) for row in rows),
        tokens=tuple(
            RecordedToken(
                place=lines.range(each.span) if n >= trace.code_start else None, **each._asdict()
            )
            for n, each in enumerate(trace.tokens)
        ),
        anchors=tuple(
            RecordedAnchor(kind=kind, first_step=first, last_step=last)
            for kind, first, last in trace.anchors
        ),
        spikes=trace.peaks,
    )
