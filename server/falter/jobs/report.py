"""Results by line and column: what the Python API returns and `--format json` prints."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel, ConfigDict

from falter.jobs.results import Skipped, Written
from falter_anchors.evidence import Tier
from falter_anchors.findings.finding import Finding, Severity, plain
from falter_anchors.positions import Lines, decode
from falter_anchors.signals import Timing


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class FindingReport(_Record):
    """Lines and columns count from 1, columns in code points. Ends are exclusive."""

    code: str
    severity: Severity
    risk: float
    anchor: str | None
    line: int
    column: int
    end_line: int
    end_column: int
    message: str
    notes: list[str]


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


class FileReport(_Record):
    path: str
    text: str
    functions: list[FunctionReport]


class Report(_Record):
    version: Literal[1] = 1
    model: str
    calibrated: bool
    files: list[FileReport]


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
        findings=[_finding(finding, lines) for finding in assessment.findings],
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
    )


def _finding(finding: Finding, lines: Lines) -> FindingReport:
    (line, column), (end_line, end_column) = map(lines.position, finding.span)
    return FindingReport(
        code=finding.code,
        severity=finding.severity,
        risk=round(finding.risk, 4),
        anchor=finding.anchor,
        line=line + 1,
        column=column + 1,
        end_line=end_line + 1,
        end_column=end_column + 1,
        message=finding.message,
        notes=[plain(sentence) for sentence in finding.evidence],
    )
