"""Stress, on a file on disk. Input is checked before the model is loaded."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from falter import targets
from falter.errors import FalterError
from falter.evidence.prompts import TaskTooLong
from falter.project.source_file import SourceFile
from falter.report.schema import Report, report_file
from falter.report.stress_converting import report_stress, shown_draft
from falter.result import Skipped, Written
from falter.verbs.files import FileJobs, offset_of
from falter.verbs.generate import NothingWritten
from falter.verbs.stress.job import VARIANTS, Stressed, require_function, stress, stressable
from falter.verbs.stress.placing import answer_fixes
from falter_anchors.positions import Span
from falter_anchors.rewording.changes import Replacement, replaced
from falter_anchors.syntax.definitions import Definition


@dataclass(frozen=True)
class StressedFile:
    file: SourceFile
    report: Report  # whose text has the model's code in the stubs
    results: tuple[Stressed | Skipped, ...]  # one for each function of the report

    def with_answers(self, answers: Mapping[int, int]) -> bytes:
        """The user's own text, with a doctest for each function's number and answer's number."""
        doctests, grown = [], 0
        for number, result in enumerate(self.results):
            if isinstance(result, Skipped):
                continue
            if number in answers and result.question:
                fix = answer_fixes(shown_draft(result, True), result.question)[answers[number]]
                if fix:
                    span = Span(fix.span.start - grown, fix.span.end - grown)
                    doctests.append(Replacement(span, fix.text))
            edit = result.written.edit
            grown += edit.new_span.end - edit.span.end
        return replaced(self.file.source, doctests)


def stress_file(
    jobs: FileJobs, path: Path, line: int | None, count: int = VARIANTS, will_write: bool = False
) -> StressedFile:
    """The function at `line`, or else all of them, from the top down."""
    file = jobs.open(path, will_write)
    syntax = targets.read(file.source, file.language)
    if line is not None:
        first = require_function(syntax, offset_of(file, line))
    elif functions := stressable(syntax):
        first = functions[0]
    else:
        raise FalterError(f"{path} has no function to stress. Write a signature and a docstring.")

    results: list[Stressed | Skipped] = []
    function: Definition | None = first
    while function:
        common = (jobs.backend(), jobs.settings, jobs.monitor)
        whole = Span(function.head.start, function.code_end)
        result: Stressed | Skipped
        try:
            if line is None and (reason := targets.why_left(syntax, function)):
                result = Skipped(function.name, whole, reason)
            else:
                result = stress(*common, syntax, function, path.absolute(), count)
        except (NothingWritten, TaskTooLong) as error:
            if line is not None:
                raise
            result = Skipped(function.name, whole, str(error))
        results.append(result)
        done = function.code_end
        if isinstance(result, Stressed):
            syntax = targets.read(result.written.edit.apply(syntax.source), file.language)
            done = result.written.edit.new_span.end
        rest = stressable(syntax) if line is None else []
        function = next((each for each in rest if each.head.start >= done), None)

    outcomes = [each.written if isinstance(each, Stressed) else each for each in results]
    described = report_file(str(path), syntax.source, outcomes)
    described.functions[:] = [
        each.model_copy(update={"stress": report_stress(own)})
        if isinstance(own, Stressed)
        else each
        for each, own in zip(described.functions, results, strict=True)
    ]
    calibrated = {each.calibrated for each in outcomes if isinstance(each, Written)} == {True}
    report = Report(model=jobs.backend().name, calibrated=calibrated, files=[described])
    return StressedFile(file, report, tuple(results))
