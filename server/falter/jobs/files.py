"""The jobs, on a file on disk. Input is checked before the model is loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from falter.errors import FalterError
from falter.jobs import targets
from falter.jobs.generate import NothingWritten, generate
from falter.jobs.prompts import TaskTooLong
from falter.jobs.regenerate import NO_CANDIDATE, NONE_BETTER, regenerate
from falter.jobs.report import Report, report_candidate, report_file
from falter.jobs.results import JobMonitor, Skipped, Written
from falter.jobs.source_file import SourceFile
from falter.jobs.survey.skipping import require_within_limits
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
        file = self.open(path, will_write)
        syntax = targets.read(file.source, file.language)
        if line is not None:
            task = targets.require_task(syntax, offset_of(file, line))
            written = generate(*self._common(), syntax, task, hint, path.absolute())
            return self._outcome(file, written.edit.apply(file.source), [written])
        if not targets.find_stubs(syntax):
            raise FalterError(f"{path} has no stubs. {targets.what_is_a_stub(file.language)}")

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
                syntax = targets.read(written.edit.apply(syntax.source), file.language)
                done = written.edit.new_span.end
        if len(failures) == len(outcomes):
            raise failures[0]
        return self._outcome(file, syntax.source, outcomes)

    def regenerate(
        self, path: Path, line: int, will_write: bool, hint: str = "", choice: int | None = None
    ) -> FileOutcome:
        """Takes candidate number `choice`, or else the first if that is better than the code."""
        file = self.open(path, will_write)
        offset = offset_of(file, line)
        syntax = targets.read(file.source, file.language)
        task = targets.require_rest(syntax, offset)
        candidates = regenerate(*self._common(), syntax, offset, hint, path.absolute())
        if choice is not None and not 1 <= choice <= len(candidates):
            raise FalterError(
                f"There is no candidate {choice}: the model found {len(candidates) or 'none'}. "
                "Run the command without a choice to see them."
            )
        chosen = (
            candidates[choice - 1] if choice else next((c for c in candidates if c.is_better), None)
        )
        if chosen:
            outcome = self._outcome(file, chosen.edit.apply(file.source), [chosen])
        else:
            reason = NONE_BETTER if candidates else NO_CANDIDATE
            skipped = Skipped(task.name, Span(task.start, task.span.end), reason)
            outcome = self._outcome(file, file.source, [skipped])
        offered = [report_candidate(file.source, each) for each in candidates]
        outcome.report.files[0].functions[0].candidates.extend(offered)
        return outcome

    def _common(self) -> tuple[Backend, Settings, JobMonitor]:
        return self.backend(), self.settings, self.monitor

    def open(self, path: Path, will_write: bool) -> SourceFile:
        file = SourceFile.read(path)
        if targets.is_declaration_file(path.name):
            raise FalterError(
                f"The functions of {path} are meant to be empty. Give a file with code."
            )
        require_within_limits(str(path), file.source, file.language)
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


def offset_of(file: SourceFile, line: int) -> int:
    lines = Lines(file.source)
    count = len(lines) - (lines.span(len(lines) - 1).start == len(file.source))
    if not 1 <= line <= count:
        raise FalterError(f"{file.path} has no line {line}. Choose a line from 1 to {count}.")
    return lines.span(line - 1).start
