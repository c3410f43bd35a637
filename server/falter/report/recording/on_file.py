"""Writes or reads the functions of a file on disk, and records it all. The file never changes."""

from dataclasses import dataclass
from pathlib import Path

from falter import targets
from falter.errors import FalterError
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import CannotRead
from falter.project.source_file import SourceFile
from falter.report.recording.making import Result, outcome_of, record
from falter.report.recording.records import Recording
from falter.report.schema import FileReport, Report
from falter.result import Edit, Skipped, Written
from falter.verbs.check import check, functions_in
from falter.verbs.files import FileJobs, offset_of
from falter.verbs.generate import NothingWritten, generate
from falter.verbs.stress.job import Stressed, stress, stressable
from falter_anchors.positions import Lines, Span, decode
from falter_anchors.syntax.definitions import Definition, around
from falter_anchors.syntax.task import Task, body_task
from falter_anchors.syntax.tree import Syntax


@dataclass(frozen=True)
class Plan:
    """Input that has been checked, with no model loaded."""

    file: SourceFile
    syntax: Syntax
    only: Definition | Task | None  # a function, a comment's task, or else every function
    stresses: bool

    @classmethod
    def of(cls, jobs: FileJobs, path: Path, line: int | None, stresses: bool) -> "Plan":
        file = jobs.open(path, False)
        syntax = targets.read(file.source, file.language)
        functions = stressable(syntax) if stresses else _functions(syntax)
        if line is not None:
            return cls(file, syntax, _chosen(syntax, functions, offset_of(file, line)), stresses)
        if not functions:
            raise FalterError(
                f"{path} has no function to report on. Write one, or give the line of a comment "
                "that asks for code."
            )
        return cls(file, syntax, None, stresses)


@dataclass(frozen=True)
class RecordedFile:
    file: SourceFile
    source: bytes  # with the model's code in it
    edits: tuple[Edit, ...]  # from the top down, each in the text after those before it
    recording: Recording

    @property
    def report(self) -> Report:
        recording = self.recording
        functions = [each.report for each in recording.functions]
        file = FileReport(path=str(self.file.path), text=decode(self.source), functions=functions)
        calibrated = {each.calibrated for each in recording.functions if each.run} == {True}
        return Report(model=recording.model, calibrated=calibrated, files=[file])

    def line_of(self, line: int) -> int:
        """Where a line of the file on disk has got to."""
        offset = offset_of(self.file, line)
        for edit in self.edits:
            if edit.span.end <= offset:
                offset += edit.new_span.end - edit.span.end
        return Lines(self.source).line_of(offset) + 1


@dataclass(frozen=True)
class _Done:
    result: Result
    is_generated: bool
    not_stressed: str | None = None


def record_file(jobs: FileJobs, plan: Plan) -> RecordedFile:
    """To-dos are filled from the top down, so each sees those before it."""
    file, syntax = plan.file, plan.syntax
    done, edits, failures = [], [], []
    subject: Definition | Task | None = plan.only or _functions(syntax)[0]
    while subject:
        try:
            done.append(_work_on(jobs, plan, syntax, subject))
        except (NothingWritten, TaskTooLong, CannotRead) as error:
            if isinstance(subject, Task):
                raise
            failures.append(error)
            whole = Span(subject.head.start, subject.code_end)
            done.append(_Done(Skipped(subject.name, whole, str(error)), False))
        outcome = outcome_of(done[-1].result)
        if isinstance(outcome, Written) and done[-1].is_generated:
            edits.append(outcome.edit)
            syntax = targets.read(outcome.edit.apply(syntax.source), file.language)
        rest = [] if plan.only else _functions(syntax)
        subject = next((each for each in rest if each.head.start >= outcome.span.end), None)
    if len(failures) == len(done):
        raise failures[0]

    results, model = [each.result for each in done], jobs.backend().name
    recording = record(syntax.source, file.language, results, model=model, path=str(file.path))
    functions = tuple(
        each.model_copy(update={"is_generated": own.is_generated, "not_stressed": own.not_stressed})
        for each, own in zip(recording.functions, done, strict=True)
    )
    recording = recording.model_copy(update={"functions": functions})
    return RecordedFile(file, syntax.source, tuple(edits), recording)


def _work_on(jobs: FileJobs, plan: Plan, syntax: Syntax, subject: Definition | Task) -> _Done:
    backend, settings, monitor = jobs.backend(), jobs.settings, jobs.monitor
    path = plan.file.path.absolute()
    if isinstance(subject, Task):
        written = generate(backend, settings, monitor, syntax, subject, path=path)
        return _Done(written, True, "Only a docstring is reworded." if plan.stresses else None)
    if not plan.only and (reason := targets.why_left(syntax, subject)):
        return _Done(
            Skipped(subject.name, Span(subject.head.start, subject.code_end), reason), False
        )
    why_not = None
    if plan.stresses:
        try:
            stressed = stress(backend, settings, monitor, syntax, subject, path)
        except (NothingWritten, TaskTooLong) as error:
            why_not = str(error)
        else:
            if isinstance(stressed, Stressed):
                return _Done(stressed, subject.is_stub)
            why_not = stressed.reason
    if subject.is_stub:
        task = body_task(syntax, subject)
        return _Done(generate(backend, settings, monitor, syntax, task, path=path), True, why_not)
    read = check(backend, settings.for_reading(), monitor, syntax, subject, path)
    return _Done(read, False, why_not)


def _functions(syntax: Syntax) -> list[Definition]:
    """One inside another is a part of that."""
    stubs = [e for e in targets.find_stubs(syntax) if not any(p.is_function for p in e.parents)]
    return sorted([*stubs, *functions_in(syntax)], key=lambda each: each.head.start)


def _chosen(syntax: Syntax, functions: list[Definition], offset: int) -> Definition | Task:
    """The comment that documents a function is a part of that, and no request for code."""
    span = syntax.lines.around(offset)
    documented = [e for e in functions if e.documentation and e.documentation.overlaps(span)]
    if not documented and (task := targets.find_task(syntax, offset)):
        return task.function if task.function and task.function.is_stub else task
    if found := documented or around(functions, syntax, offset):
        return found[-1]
    starts = ", ".join(str(syntax.lines.line_of(each.head.start) + 1) for each in functions[:12])
    remedy = f"There is a function at line {starts}." if starts else "Write one first."
    line = syntax.lines.line_of(offset) + 1
    raise FalterError(f"There is no function or comment at line {line}. {remedy}")
