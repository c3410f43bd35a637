"""What a check hands to front ends, as it goes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from falter.report.schema import CellReport, FileReport, FunctionReport, SkippedFile, place_name
from falter.text import split_lines
from falter_anchors.findings.finding import Severity

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "information")  # the gravest first


class UnreadFile(SkippedFile):
    """It could not be read, while other files are skipped on purpose."""


class FailedFile(UnreadFile):
    """The fault is Falter's own."""


@dataclass(frozen=True)
class Checked:
    name: str  # with those of the classes around it
    report: FunctionReport


@dataclass(frozen=True)
class CheckedFile:
    path: str
    text: str
    functions: Iterator[Checked]  # each is read when it is asked for
    cell: CellReport | None = None

    @property
    def name(self) -> str:
        return place_name(self.path, self.cell)

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def report(self, functions: list[FunctionReport]) -> FileReport:
        return FileReport(path=self.path, text=self.text, functions=functions, cell=self.cell)

    def finish(self) -> FileReport:
        return self.report([each.report for each in self.functions])


@dataclass
class Tally:
    files: int = 0
    functions: int = 0  # that were scored
    cached: int = 0
    uncalibrated: int = 0
    failed: int = 0  # functions on which Falter itself failed
    known: int = 0  # findings that the baseline hides
    findings: Counter[Severity] = field(default_factory=Counter)
    models: list[str] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)
    # The path of each is FILE:LINE.
    skipped_functions: list[SkippedFile] = field(default_factory=list)

    def add(self, report: FunctionReport, path: str, is_function: bool = True) -> None:
        if report.skipped:
            where = f"{path}:{report.start_line}"
            self.skipped_functions.append(SkippedFile(path=where, reason=report.skipped))
        else:
            self.functions += is_function
            self.findings.update(each.severity for each in report.findings)

    @property
    def unread(self) -> int:
        """The files and functions that should have been checked, and were not."""
        return len(self.skipped_functions) + sum(isinstance(e, UnreadFile) for e in self.skipped)

    @property
    def failures(self) -> int:
        return self.failed + sum(isinstance(each, FailedFile) for each in self.skipped)

    @property
    def calibrated(self) -> bool:
        return self.functions > 0 and not self.uncalibrated

    def reaches(self, severity: Severity) -> bool:
        return any(self.findings[each] for each in SEVERITIES[: SEVERITIES.index(severity) + 1])
