"""The jobs, on a file on disk. Input is checked before the model is loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from falter.errors import FalterError
from falter.jobs import targets
from falter.jobs.generate import NothingWritten, generate
from falter.jobs.prompts import TaskTooLong
from falter.jobs.regenerate import NO_CANDIDATE, regenerate
from falter.jobs.report import Report, report_file
from falter.jobs.results import JobMonitor, Skipped, Written
from falter.jobs.source_file import SourceFile
from falter.models.backend import Backend
from falter.settings import Settings
from falter_anchors.positions import Lines, Span
from falter_anchors.task import body_task


@dataclass(frozen=True)
class FileOutcome:
    file: SourceFile
    source: bytes  # after the job
    report: Report

    def save(self) -> bool:
        """Returns whether there was anything to save."""
        if self.source != self.file.source:
            self.file.write(self.source)
        return self.source != self.file.source


@dataclass(frozen=True)
class FileJobs:
    settings: Settings
    monitor: JobMonitor
    backend: Callable[[], Backend]  # opens it on first use

    def generate(
        self, path: Path, line: int | None, will_write: bool, hint: str = ""
    ) -> FileOutcome:
        """Fills the stub or comment at `line`, or else every stub, from the top down."""
        file = self._open(path, will_write)
        syntax = targets.read(file.source)
        if line is not None:
            task = targets.require_task(syntax, _offset(file, line))
            written = generate(*self._common(), syntax, task, hint, path.absolute())
            return self._outcome(file, written.edit.apply(file.source), [written])
        if not targets.find_stubs(syntax):
            raise FalterError(f"{path} has no stubs. {targets.WHAT_IS_A_STUB}")

        outcomes: list[Written | Skipped] = []
        failures = []
        done = 0
        while stub := next((s for s in targets.find_stubs(syntax) if s.head.start >= done), None):
            task = body_task(syntax, stub)
            try:
                written = generate(*self._common(), syntax, task, hint, path.absolute())
            except (NothingWritten, TaskTooLong) as error:
                failures.append(error)
                outcomes.append(
                    Skipped(stub.name, Span(stub.head.start, stub.code_end), str(error))
                )
                done = stub.code_end
            else:
                outcomes.append(written)
                syntax = targets.read(written.edit.apply(syntax.source))
                done = written.edit.new_span.end
        if len(failures) == len(outcomes):
            raise failures[0]
        return self._outcome(file, syntax.source, outcomes)

    def regenerate(self, path: Path, line: int, will_write: bool, hint: str = "") -> FileOutcome:
        file = self._open(path, will_write)
        offset = _offset(file, line)
        syntax = targets.read(file.source)
        task = targets.require_rest(syntax, offset)
        candidates = regenerate(*self._common(), syntax, offset, hint, path.absolute())
        if not candidates:
            skipped = Skipped(task.name, Span(task.start, task.span.end), NO_CANDIDATE)
            return self._outcome(file, file.source, [skipped])
        return self._outcome(file, candidates[0].edit.apply(file.source), [candidates[0]])

    def _common(self) -> tuple[Backend, Settings, JobMonitor]:
        return self.backend(), self.settings, self.monitor

    def _open(self, path: Path, will_write: bool) -> SourceFile:
        file = SourceFile.read(path)
        if targets.is_declaration_file(path.name):
            raise FalterError(f"The functions of {path} are meant to be empty. Give a .py file.")
        if will_write:
            file.require_writable()
        return file

    def _outcome(
        self, file: SourceFile, source: bytes, outcomes: list[Written | Skipped]
    ) -> FileOutcome:
        files = [report_file(str(file.path), source, outcomes)]
        calibrated = {each.calibrated for each in outcomes if isinstance(each, Written)} == {True}
        report = Report(model=self.backend().name, calibrated=calibrated, files=files)
        return FileOutcome(file, source, report)


def _offset(file: SourceFile, line: int) -> int:
    lines = Lines(file.source)
    count = len(lines) - (lines.span(len(lines) - 1).start == len(file.source))
    if not 1 <= line <= count:
        raise FalterError(f"{file.path} has no line {line}. Choose a line from 1 to {count}.")
    return lines.span(line - 1).start
