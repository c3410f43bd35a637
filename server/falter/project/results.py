"""What a project hands to front ends."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import BaseModel, ConfigDict

from falter.project.source_file import NotebookCell, SourceFile
from falter.result import Result
from falter_anchors.findings.finding import Severity
from falter_anchors.positions import Lines

SEVERITIES: tuple[Severity, ...] = ("error", "warning", "information")  # the gravest first


@dataclass(frozen=True)
class FileResult:
    """What a verb did in one file."""

    file: SourceFile
    source: bytes  # with the model's code in it
    results: Sequence[Result]  # from the top down, so that no edit moves one before it
    model: str

    def save(self, source: bytes | None = None) -> bool:
        """Writes the new text, or the given one. Returns whether there was anything to save."""
        source = self.source if source is None else source
        if source != self.file.source:
            self.file.write(source)
        return source != self.file.source

    def line_of(self, line: int) -> int:
        """Where a line of the file on disk has got to."""
        offset = self.file.offset_of(line)
        for each in self.results:
            offset += each.edit.growth * (each.edit.span.end <= offset)
        return Lines(self.source).line_of(offset) + 1

    def generated(self) -> list[int]:
        """The numbers of the results that changed the text."""
        source, numbers = self.file.source, []
        for number, each in enumerate(self.results):
            numbers += [number] * (each.edit.span.of(source) != each.edit.text)
            source = each.edit.apply(source)
        return numbers


class SkippedFile(BaseModel):
    model_config = ConfigDict(frozen=True)

    path: str
    reason: str


class UnreadFile(SkippedFile):
    """It could not be read, while other files are skipped on purpose."""


class FailedFile(UnreadFile):
    """The fault is Falter's own."""


@dataclass(frozen=True)
class CheckedFile:
    """A file, or a notebook's cell, while it is being checked."""

    path: str
    source: bytes
    # Each is read when it is asked for. Its name holds those of the classes around it.
    functions: Iterator[tuple[str, Result]]
    cell: NotebookCell | None = None

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.source)


@dataclass
class CheckSummary:
    files: int = 0
    functions: int = 0  # that were scored
    cached: int = 0
    tests: int = 0  # of those functions, which the model did not read
    failed: int = 0  # functions on which Falter itself failed
    known: int = 0  # findings that the baseline hides
    findings: Counter[Severity] = field(default_factory=Counter)
    models: list[str] = field(default_factory=list)
    skipped: list[SkippedFile] = field(default_factory=list)
    # The path of each is FILE:LINE.
    skipped_functions: list[SkippedFile] = field(default_factory=list)

    @property
    def unread(self) -> int:
        """The files and functions that should have been checked, and were not."""
        return len(self.skipped_functions) + sum(isinstance(e, UnreadFile) for e in self.skipped)

    @property
    def failures(self) -> int:
        return self.failed + sum(isinstance(each, FailedFile) for each in self.skipped)

    def reaches(self, severity: Severity) -> bool:
        return any(self.findings[each] for each in SEVERITIES[: SEVERITIES.index(severity) + 1])


def place_name(path: str, cell: NotebookCell | None) -> str:
    """What stands before a line's number, for people."""
    return f"{path}:cell {cell.number}" if cell else path
