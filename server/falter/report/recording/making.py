"""From the results of jobs to a recording."""

from collections.abc import Sequence

from pydantic import BaseModel

from falter.report.recording.records import RecordedFunction, Recording
from falter.report.recording.runs import run_of_attempt, run_of_written, whole_characters
from falter.report.recording.variants import record_variant
from falter.report.schema import report_file
from falter.report.stress_converting import report_stress
from falter.result import Skipped, Written
from falter.verbs.stress.job import Stressed
from falter_anchors.positions import Lines
from falter_anchors.syntax.language import Language

Result = Written | Skipped | Stressed


def record(
    source: bytes,
    language: Language,
    results: Sequence[Result],
    *,
    model: str,
    path: str,
    inspections: Sequence[BaseModel] = (),
    in_place: bool = False,
) -> Recording:
    """`source` is the text after the results' edits. Only the functions' own lines are kept."""
    lines, functions = Lines(source), []
    outcomes = [outcome_of(each, in_place) for each in results]
    reports = report_file(path, source, outcomes).functions
    for result, outcome, report in zip(results, outcomes, reports, strict=True):
        if isinstance(outcome, Skipped):
            functions.append(RecordedFunction(report=report))
            continue
        clean, variants = None, []
        if isinstance(result, Stressed):
            report = report.model_copy(update={"stress": report_stress(result, in_place)})
            clean, variants = run_of_attempt(result.clean), [*map(record_variant, result.variants)]
        functions.append(
            RecordedFunction(
                report=report,
                calibrated=outcome.calibrated,
                run=run_of_written(outcome, lines, language),
                clean=clean,
                variants=tuple(variants),
            )
        )
    recording = Recording(
        model=whole_characters(model),
        path=whole_characters(path),
        language=language.name,
        functions=tuple(functions),
    )
    return recording.with_inspections(inspections)


def outcome_of(result: Result, in_place: bool = False) -> Written | Skipped:
    if isinstance(result, Stressed):
        return result.in_place if in_place else result.written
    return result
