"""The jobs, on a file on disk. Input is checked before the model is loaded."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from falter import targets
from falter.errors import FalterError
from falter.evidence.prompts import TaskTooLong
from falter.models.backend import Backend
from falter.project.skipping import require_within_limits
from falter.project.source_file import SourceFile
from falter.report.schema import Report, report_candidate, report_file
from falter.result import JobMonitor, Skipped, Written
from falter.settings import Settings
from falter.verbs.generate import NothingWritten, generate
from falter.verbs.regenerate import NO_CANDIDATE, NONE_BETTER, regenerate
from falter_anchors.positions import LINE_END, Lines, Span, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.intent import reasons_to_leave
from falter_anchors.syntax.task import body_task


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
        """Fills the stub or comment at `line`, or else every to-do, from the top down."""
        file = self.open(path, will_write)
        syntax = targets.read(file.source, file.language)
        if line is not None:
            task = targets.require_task(syntax, offset_of(file, line))
            written = generate(*self._common(), syntax, task, hint, path.absolute())
            outcome = self._outcome(file, written.edit.apply(file.source), [written])
            return _with_removed(outcome, [task.function if task.extent == "body" else None])
        stubs = reasons_to_leave(syntax)
        if not stubs:
            raise FalterError(f"{path} has no stubs. {targets.what_is_a_stub(file.language)}")

        outcomes: list[Written | Skipped] = []
        failures, on_disk = [], syntax.lines
        # The user's own text decides what is a to-do, whatever the model then writes above it.
        for own, reason in stubs.items():
            start = own.head.start + len(syntax.source) - len(file.source)
            span = Span(start, start + own.code_end - own.head.start)
            stub = next((e for e in targets.find_stubs(syntax) if e.head.start == start), None)
            if reason or stub is None:
                row = syntax.lines.line_of(start) if will_write else on_disk.line_of(own.head.start)
                outcomes.append(Skipped(own.name, span, _left(reason, path, row + 1)))
                continue
            task = body_task(syntax, stub)
            try:
                written = generate(*self._common(), syntax, task, hint, path.absolute())
            except (NothingWritten, TaskTooLong) as error:
                failures.append(error)
                outcomes.append(Skipped(own.name, span, str(error)))
            else:
                outcomes.append(written)
                syntax = targets.read(written.edit.apply(syntax.source), file.language)
        if syntax.source != file.source:
            return _with_removed(self._outcome(file, syntax.source, outcomes), list(stubs))
        if failures:
            raise failures[0]
        # No model was needed, and none is loaded only for its name.
        files = [report_file(str(path), file.source, outcomes)]
        report = Report(model=self.settings.model, calibrated=False, files=files)
        return FileOutcome(file, file.source, report)

    def regenerate(
        self, path: Path, line: int, will_write: bool, hint: str = "", choice: int | None = None
    ) -> FileOutcome:
        """Takes candidate number `choice`, or else the first that is better or follows the hint."""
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
        wanted = (each for each in candidates if each.is_better or each.follows_hint)
        chosen = candidates[choice - 1] if choice else next(wanted, None)
        if chosen:
            outcome = self._outcome(file, chosen.edit.apply(file.source), [chosen])
        else:
            reason = NONE_BETTER if candidates else NO_CANDIDATE
            skipped = Skipped(task.name, Span(task.start, task.span.end), reason)
            outcome = self._outcome(file, file.source, [skipped])
        offered = (report_candidate(file.source, each) for each in candidates)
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


def _left(reason: str | None, path: Path, line: int) -> str:
    """`line` is the one that the stub has on disk after the job."""
    reason = reason or "the code that was written above it does not parse"
    return f"Left, since {reason}. To fill it: falter generate {shlex.quote(f'{path}:{line}')}"


def _with_removed(outcome: FileOutcome, stubs: list[Definition | None]) -> FileOutcome:
    """Adds the placeholders that are gone. `stubs` are the report's functions, as they were."""
    functions, source = outcome.report.files[0].functions, outcome.file.source
    lines = Lines(source)
    for number, stub in enumerate(stubs):
        if stub and stub.statements and not functions[number].skipped:
            texts = (lines.indent_at(each.start) + each.of(source) for each in stub.statements)
            removed = readable(LINE_END.sub(b"\n", b"\n".join(texts)))
            functions[number] = functions[number].model_copy(update={"removed": removed})
    return outcome


def offset_of(file: SourceFile, line: int) -> int:
    lines = Lines(file.source)
    count = len(lines) - (lines.span(len(lines) - 1).start == len(file.source))
    if not 1 <= line <= count:
        raise FalterError(f"{file.path} has no line {line}. Choose a line from 1 to {count}.")
    return lines.span(line - 1).start
