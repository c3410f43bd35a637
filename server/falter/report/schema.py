"""Results by line and column: what the Python API returns and `--format json` prints."""

import difflib
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from falter.report.stress_schema import StressReport
from falter.result import Skipped, Written
from falter_anchors.evidence import Tier
from falter_anchors.findings.finding import Finding, Severity, plain
from falter_anchors.positions import Lines, Span, decode, readable
from falter_anchors.trace.signals import Timing


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Place(_Record):
    """Lines and columns count from 1, columns in code points. Ends are exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class RelatedReport(_Place):
    message: str


class FixReport(_Place):
    title: str
    text: str  # replaces what lies there


class FindingReport(_Place):
    code: str
    severity: Severity
    risk: float
    anchor: str | None
    message: str
    notes: list[str]
    related: list[RelatedReport] = []
    fixes: list[FixReport] = []


class CandidateReport(_Record):
    summary: str
    is_better: bool  # than the code that was there
    risk: float
    grounds: list[str]
    diff: str
    follows_hint: bool = False  # written for the hint, and not known to be better


class LineReport(_Record):
    line: int
    risk: float


class SignalReport(_Record):
    strength: float
    window_strength: float
    peak_position: float
    timing: Timing
    margin_drop: float
    peak_turnover: float
    early_entropy: float
    early_differential: float


class SpikeReport(_Record):
    position: float
    anchor: str | None
    family: str | None
    aligned: bool


class FunctionReport(_Record):
    name: str
    start_line: int
    end_line: int
    risk: float | None
    lines: list[LineReport] = []
    findings: list[FindingReport] = []
    skipped: str | None = None
    evidence: Tier | None = None
    not_compared: str | None = None
    not_run: str | None = None
    signals: SignalReport | None = None
    spikes: list[SpikeReport] = []
    reasoning: str | None = None
    grounds: list[str] = []
    candidates: list[CandidateReport] = []
    stress: StressReport | None = None
    removed: str | None = None  # the placeholder that generated code replaced

    def showing(self, findings: Sequence[FindingReport]) -> "FunctionReport":
        """With these in place of its own. No risk is lower than that of a finding there."""
        if self.risk is None:
            return self
        lines = [
            LineReport(
                line=each.line,
                risk=max([each.risk, *(e.risk for e in findings if e.line == each.line)]),
            )
            for each in self.lines
        ]
        ordered = sorted(findings, key=lambda e: (e.line, e.column, e.end_line, e.end_column))
        risk = max([self.risk, *(each.risk for each in findings)])
        return self.model_copy(update={"findings": ordered, "lines": lines, "risk": risk})


class CellReport(_Record):
    number: int  # from 1, among all of the notebook's cells
    file_lines: list[int]  # for each line of the cell, the line of the saved file that holds it

    def file_line(self, line: int) -> int:
        return self.file_lines[min(line, len(self.file_lines)) - 1]


class FileReport(_Record):
    path: str
    text: str
    functions: list[FunctionReport]
    cell: CellReport | None = None  # in a notebook, whose text and lines are then the cell's


class SkippedFile(_Record):
    path: str
    reason: str


class Report(_Record):
    version: Literal[1] = 1
    model: str
    calibrated: bool
    files: list[FileReport]
    skipped: list[SkippedFile] = []
    complete: bool = True  # false if Falter itself failed on a file or a function


def place_name(path: str, cell: CellReport | None) -> str:
    """What stands before a line's number, for people."""
    return f"{path}:cell {cell.number}" if cell else path


def report_file(path: str, source: bytes, outcomes: Sequence[Written | Skipped]) -> FileReport:
    """`outcomes` run from the top of the file down, so a later edit moves none before it."""
    lines = Lines(source)
    functions = [_function(outcome, lines) for outcome in outcomes]
    return FileReport(path=path, text=decode(source), functions=functions)


def _function(outcome: Written | Skipped, lines: Lines) -> FunctionReport:
    first, last = (lines.line_of(offset) + 1 for offset in outcome.span)
    if isinstance(outcome, Skipped):
        return FunctionReport(
            name=outcome.name, start_line=first, end_line=last, risk=None, skipped=outcome.reason
        )
    assessment = outcome.assessment
    reasoning = outcome.reasoning
    steps = len(assessment.tokens) + (len(reasoning.steps) if reasoning else 0)
    return FunctionReport(
        name=outcome.name,
        start_line=first,
        end_line=last,
        risk=round(assessment.risk, 4),
        lines=[LineReport(line=n + 1, risk=round(risk, 4)) for n, risk in assessment.lines.items()],
        evidence=assessment.tier,
        not_compared=assessment.not_compared or None,
        not_run=assessment.not_run or None,
        findings=[report_finding(finding, lines) for finding in assessment.findings],
        signals=SignalReport(**asdict(assessment.summary)),
        spikes=[
            SpikeReport(
                position=(spike.step + 1) / steps,
                anchor=spike.anchor.kind if spike.anchor else None,
                family=spike.anchor.family if spike.anchor else None,
                aligned=spike.is_aligned,
            )
            for spike in assessment.spikes
        ],
        reasoning=outcome.plan or None,
        grounds=list(outcome.grounds),
    )


def report_candidate(before: bytes, written: Written) -> CandidateReport:
    old, new = (readable(each).split("\n") for each in (before, written.edit.apply(before)))
    return CandidateReport(
        summary=written.summary,
        is_better=written.is_better,
        follows_hint=written.follows_hint,
        risk=round(written.assessment.risk, 4),
        grounds=list(written.grounds),
        diff="\n".join(list(difflib.unified_diff(old, new, lineterm="", n=2))[2:]),
    )


def _place(span: Span, lines: Lines) -> dict[str, Any]:
    (line, column), (end_line, end_column) = map(lines.position, span)
    numbers = (line + 1, column + 1, end_line + 1, end_column + 1)
    return dict(zip(_Place.model_fields, numbers, strict=True))


def report_finding(finding: Finding, lines: Lines) -> FindingReport:
    return FindingReport(
        code=finding.code,
        severity=finding.severity,
        risk=round(finding.risk, 4),
        anchor=finding.anchor,
        message=finding.message,
        notes=[plain(sentence) for sentence in finding.evidence],
        related=[
            RelatedReport(message=plain(each.words), **_place(each.span, lines))
            for each in finding.related
        ],
        fixes=[
            FixReport(title=plain(each.title), text=decode(each.text), **_place(each.span, lines))
            for each in finding.fixes
        ],
        **_place(finding.span, lines),
    )
