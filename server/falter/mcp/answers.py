"""What the tools return. An agent's context is small, so lists and texts are cut short."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pydantic import BaseModel, Field

from falter.errors import FalterError
from falter.project.results import SEVERITIES, CheckedFile, CheckSummary, SkippedFile
from falter.report.check import summary_lines
from falter.report.convert import report_function
from falter.report.gaps import gaps
from falter.report.schema import FindingReport, Report
from falter.report.stress import conclusion
from falter.result import Verdict
from falter.text import log_line, split_lines
from falter_anchors.findings.finding import Severity
from falter_anchors.positions import decode

MOST_FINDINGS = 20
_MOST_NOTES = 10
_MOST_REWORDINGS = 4
_LONGEST_TEXT = 300
_LONGEST_CODE = 800


class FindingAnswer(BaseModel):
    path: str
    cell: int | None = Field(
        default=None, description="In a notebook, from 1. The line counts within it."
    )
    line: int
    function: str
    code: str
    severity: Severity
    risk: float
    source: str = Field(description="The line itself.")
    message: str
    notes: list[str]


class CheckAnswer(BaseModel):
    summary: str
    calibrated: bool = Field(description="Always false: a risk is a rank, and no probability.")
    findings: list[FindingAnswer] = Field(description="The gravest and riskiest first.")
    more_findings: int = Field(description="Left out for space. Check fewer files to see them.")
    notes: list[str] = Field(description="What was skipped, and other limits of this answer.")


class RewordingAnswer(BaseModel):
    changes: list[str]
    verdict: Verdict = Field(description="differs: it behaves otherwise. unknown: it was not run.")
    code: str


class StressAnswer(BaseModel):
    finished: bool = Field(
        default=True, description="If false, there is no result yet: call again."
    )
    function: str
    code: str = Field(description="The body that the model writes from the docstring as it is.")
    verdicts: dict[Verdict, int] = Field(description="How many rewordings had each effect.")
    findings: list[FindingAnswer] = Field(description="Lines count as if that body filled a stub.")
    rewordings: list[RewordingAnswer] = Field(description="Some of those that gave other code.")
    question: str | None = Field(description="A call on which the versions disagree.")
    notes: list[str]


def short(text: str) -> str:
    line = log_line(" ".join(text.split()))
    return line if len(line) <= _LONGEST_TEXT else line[: _LONGEST_TEXT - 1] + "…"


def found(
    path: str, function: str, lines: Sequence[str], finding: FindingReport, cell: int | None = None
) -> FindingAnswer:
    notes = [
        *(f"Fix: {each.title}" for each in finding.fixes),
        *(f"Line {each.line}: {each.message}" for each in finding.related),
        *finding.notes,
    ]
    return FindingAnswer(
        path=log_line(path),
        cell=cell,
        line=finding.line,
        function=short(function),
        code=finding.code,
        severity=finding.severity,
        risk=round(finding.risk, 2),
        source=short(lines[finding.line - 1]),
        message=short(finding.message),
        notes=[*map(short, notes[:3])],
    )


def few(notes: Sequence[str]) -> list[str]:
    more = [f"And {len(notes) - _MOST_NOTES:,} more."] if len(notes) > _MOST_NOTES else []
    return [*map(short, notes[:_MOST_NOTES]), *more]


def check_answer(
    files: Iterable[CheckedFile], summary: CheckSummary, diff: str | None, warnings: Sequence[str]
) -> CheckAnswer:
    """Reads `files` to their end, which also fills `summary` and `warnings`."""
    findings, missing = list[FindingAnswer](), dict[str, None]()
    for file in files:
        cell = file.cell.number if file.cell else None
        lines = split_lines(decode(file.source))
        for name, result in file.functions:
            report = report_function(result, file.lines)
            findings += [found(file.path, name, lines, each, cell) for each in report.findings]
            findings = sorted(findings, key=_urgency)[:MOST_FINDINGS]
            for words, reason in (*(("", each) for each in report.grounds), *gaps(report)):
                missing[f"{name}: {words}{reason}"] = None
    skipped: list[SkippedFile] = [*summary.skipped_functions, *summary.skipped]
    return CheckAnswer(
        summary=summary_lines(summary, diff)[-1].plain,
        calibrated=False,
        findings=findings,
        more_findings=summary.findings.total() - len(findings),
        notes=few([*warnings, *(f"Skipped {e.path}: {e.reason}" for e in skipped), *missing]),
    )


def stress_answer(report: Report) -> StressAnswer:
    (file,) = report.files
    (function,) = file.functions
    lines, test = split_lines(file.text), function.stress
    if test is None:
        raise FalterError(f"{function.name} cannot be stressed. {function.skipped}")
    others = [
        v for verdict in ("differs", "unknown") for v in test.variants if v.verdict == verdict
    ]
    question = None
    if asked := test.question:
        results = (f"{'raise' if e.raises else 'give'} {e.result}" for e in asked.answers)
        question = short(f"Should {'; '.join([*asked.setup, asked.call])} {' or '.join(results)}?")
    notes = [conclusion(test.verdicts).sentence]
    notes += [words + reason for words, reason in gaps(function)]
    notes += [f"Not tried ({', '.join(each.operators)}): {each.reason}" for each in test.skipped]
    return StressAnswer(
        function=short(function.name),
        code=_code(test.code),
        verdicts=Counter(test.verdicts),
        findings=[found(file.path, function.name, lines, each) for each in function.findings],
        rewordings=[
            RewordingAnswer(
                changes=few([f"{change.old!r} to {change.new!r}" for change in each.changes]),
                verdict=each.verdict,
                code=_code(each.code),
            )
            for each in others[:_MOST_REWORDINGS]
        ],
        question=question,
        notes=few(notes),
    )


def unfinished_answer(state: str) -> StressAnswer:
    note = (
        f"Not finished, so there is no result yet. {short(state)}. The work goes on: call stress "
        "again with the same arguments, and leave the file as it is until then."
    )
    nothing: dict[str, Any] = {"function": "", "code": "", "question": None, "verdicts": {}}
    return StressAnswer(finished=False, **nothing, findings=[], rewordings=[], notes=[note])


def _code(text: str) -> str:
    cut = text if len(text) <= _LONGEST_CODE else text[: _LONGEST_CODE - 1] + "…"
    return "\n".join(map(log_line, split_lines(cut)))


def _urgency(finding: FindingAnswer) -> tuple[int, float]:
    return SEVERITIES.index(finding.severity), -finding.risk
