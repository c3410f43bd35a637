"""From results in byte offsets to the report, in lines and columns."""

import difflib
import os
from collections.abc import Iterator
from dataclasses import asdict

from falter.project.results import CheckedFile, CheckSummary, FileResult
from falter.report.schema import (
    AnswerReport,
    CandidateReport,
    ChangeReport,
    FileReport,
    FindingReport,
    FixReport,
    FunctionReport,
    LeftOutReport,
    LineReport,
    NewTestReport,
    QuestionReport,
    RelatedReport,
    ReplacementReport,
    Report,
    SignalReport,
    StressReport,
    VariantReport,
    WithdrawnReport,
)
from falter.result import Question, Result, Rewording, Stress
from falter.settings import Settings
from falter_anchors.calls.new_tests import NewTest
from falter_anchors.findings.finding import Finding, Fix, plain
from falter_anchors.positions import Edit, Lines, Span, decode, readable


def report_results(outcome: FileResult, with_prompts: bool = False) -> Report:
    lines, before = Lines(outcome.source), outcome.file.source
    functions = [report_function(each, lines, before, with_prompts) for each in outcome.results]
    file = FileReport(path=str(outcome.file.path), text=decode(outcome.source), functions=functions)
    calibrated = {each.calibrated for each in outcome.results if not each.skipped} == {True}
    return Report(model=outcome.model, calibrated=calibrated, files=[file])


def report_check(summary: CheckSummary, files: list[FileReport], settings: Settings) -> Report:
    """The report of a finished check. `settings` name the model where no function needed one."""
    return Report(
        model=", ".join(summary.models) or settings.model_name,
        calibrated=False,
        files=files,
        skipped=summary.skipped,
        complete=not summary.failures,
    )


def report_checked(file: CheckedFile) -> FileReport:
    """Waits for all of the file's functions."""
    functions = [*report_functions(file)]
    return FileReport(path=file.path, text=decode(file.source), functions=functions, cell=file.cell)


def report_functions(file: CheckedFile) -> Iterator[FunctionReport]:
    return (report_function(result, file.lines) for _, result in file.functions)


def report_function(
    result: Result, lines: Lines, before: bytes = b"", with_prompt: bool = False
) -> FunctionReport:
    """Places a result on `lines`, the text after its edit. Candidates differ from `before`."""
    assessment, (first, _, last, _) = result.assessment, lines.range(result.span)
    return FunctionReport(
        name=result.name,
        start_line=first,
        end_line=last,
        risk=None if result.skipped else round(assessment.risk, 4),
        lines=[
            LineReport(line=row + 1, risk=round(risk, 4))
            for row, risk in assessment.risk_by_row(lines).items()
        ],
        findings=[report_finding(finding, lines) for finding in assessment.findings],
        skipped=result.skipped or None,
        evidence=assessment.tier,
        tests=assessment.tests,
        examples=assessment.examples,
        not_compared=assessment.not_compared or None,
        not_tested=assessment.not_tested or None,
        not_resolved=assessment.not_resolved or None,
        not_run=assessment.not_run or None,
        not_read=None if result.is_read else "it is in a file of tests",
        not_diffed=assessment.not_diffed or None,
        withdrawn=[
            WithdrawnReport(message=e.message, reason=e.reason, **lines.range(e.span)._asdict())
            for e in assessment.withdrawn
        ],
        signals=SignalReport(**asdict(assessment.summary)) if assessment.summary else None,
        spikes=list(assessment.spikes),
        reasoning=result.plan or None,
        grounds=list(result.grounds),
        candidates=[_candidate(each, before) for each in result.candidates],
        stress=_stress(result.stress, lines) if result.stress else None,
        removed=result.removed or None,
        prompt=result.prompt if with_prompt and result.prompt else None,
    )


def report_finding(finding: Finding, lines: Lines) -> FindingReport:
    return FindingReport(
        code=finding.code,
        severity=finding.severity,
        risk=round(finding.risk, 4),
        anchor=finding.anchor,
        message=finding.message,
        notes=[plain(sentence) for sentence in finding.evidence],
        related=[
            RelatedReport(message=plain(each.words), **lines.range(each.span)._asdict())
            for each in finding.related
        ],
        fixes=[_fix(each, lines) for each in finding.fixes],
        **lines.range(finding.span)._asdict(),
    )


def _fix(fix: Fix, lines: Lines) -> FixReport:
    place, test = lines.range(fix.edit.span)._asdict(), _test(fix.test) if fix.test else None
    return FixReport(title=plain(fix.title), text=decode(fix.edit.text), test=test, **place)


def _test(test: NewTest) -> NewTestReport:
    return NewTestReport(
        path=os.path.relpath(test.path),
        beside=test.beside,
        imports=[statement for _, statement in test.imports],
        setup=[*test.call.setup],
        call=test.call.code,
        expected=test.expected,
        raises=test.raises,
    )


def diff_of(edit: Edit, before: bytes) -> str:
    """A unified diff, without its two lines of file names."""
    old, new = (readable(each).split("\n") for each in (before, edit.apply(before)))
    return "\n".join([*difflib.unified_diff(old, new, lineterm="", n=2)][2:])


def _candidate(result: Result, before: bytes) -> CandidateReport:
    return CandidateReport(
        summary=result.summary,
        is_better=result.is_better,
        follows_hint=result.follows_hint,
        risk=round(result.assessment.risk, 4),
        grounds=list(result.grounds),
        diff=diff_of(result.edit, before),
    )


def _stress(stress: Stress, lines: Lines) -> StressReport:
    reasons: dict[str, list[str]] = {}
    for operator, reason in stress.left_out.items():
        reasons.setdefault(reason, []).append(operator)
    return StressReport(
        code=stress.code,
        is_shown=stress.is_shown,
        variants=[_variant(each, lines) for each in stress.rewordings],
        skipped=[LeftOutReport(operators=names, reason=why) for why, names in reasons.items()],
        question=_question(stress.question, lines) if stress.question else None,
    )


def _variant(rewording: Rewording, lines: Lines) -> VariantReport:
    changes = [
        ChangeReport(
            old=each.old,
            new=each.new,
            replacements=[_replacement(*edit, lines) for edit in each.replacements],
        )
        for each in rewording.perturbation.changes
    ]
    return VariantReport(
        operator=rewording.perturbation.operator,
        family=rewording.perturbation.family,
        changes=changes,
        narrowed=rewording.is_narrowed,
        code=rewording.code,
        verdict=rewording.verdict,
        deformation=rewording.deformation,
        anchors=list(rewording.shifts),
        reasoning_deformation=rewording.reasoning_deformation,
        reasoning_anchors=list(rewording.reasoning_shifts),
    )


def _question(question: Question, lines: Lines) -> QuestionReport:
    answers = [
        AnswerReport(
            result=each.outcome.text,
            raises=each.outcome.kind != "value",
            versions=each.versions,
            doctest=_replacement(*fix.edit, lines) if (fix := each.doctest) else None,
        )
        for each in question.answers
    ]
    return QuestionReport(call=question.call.code, setup=[*question.call.setup], answers=answers)


def _replacement(span: Span, text: bytes, lines: Lines) -> ReplacementReport:
    return ReplacementReport(text=decode(text), **lines.range(span)._asdict())
