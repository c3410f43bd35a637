"""The verbs, on a file on disk. Input is checked before the model is loaded."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from falter import targets
from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import CannotRead
from falter.evidence.writer import NothingWritten
from falter.models.backend import Backend, Monitor
from falter.project.skipping import require_within_limits
from falter.project.source_file import SourceFile
from falter.report.convert import report_file
from falter.report.schema import Report
from falter.result import Result, final, skipped
from falter.settings import Settings
from falter.verbs.check import check
from falter.verbs.generate import generate
from falter.verbs.regenerate import regenerate, with_choice
from falter.verbs.stress import VARIANTS, require_function, stress, stressable
from falter.verbs.stress.findings import with_doctests
from falter_anchors.positions import Lines, apply_edits
from falter_anchors.syntax.definitions import Definition, around, find_definitions
from falter_anchors.syntax.intent import reasons_to_leave
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import Task, body_task
from falter_anchors.syntax.tree import Syntax

_LOST = "Left, since the code that was written above it does not parse."
_Verb = Callable[[Job, Definition], Iterator[Result]]


@dataclass(frozen=True)
class FileResult:
    file: SourceFile
    source: bytes  # with the model's code in it
    results: Sequence[Result]  # from the top down, so that no edit moves one before it
    model: str

    @property
    def report(self) -> Report:
        file = report_file(str(self.file.path), self.source, self.results, self.file.source)
        calibrated = {each.calibrated for each in self.results if not each.skipped} == {True}
        return Report(model=self.model, calibrated=calibrated, files=[file])

    def save(self, source: bytes | None = None) -> bool:
        """Writes the new text, or the given one. Returns whether there was anything to save."""
        source = self.source if source is None else source
        if source != self.file.source:
            self.file.write(source)
        return source != self.file.source

    def line_of(self, line: int) -> int:
        """Where a line of the file on disk has got to."""
        offset = offset_of(self.file, line)
        for each in self.results:
            offset += each.edit.growth * (each.edit.span.end <= offset)
        return Lines(self.source).line_of(offset) + 1

    def with_answers(self, answers: Mapping[int, int]) -> bytes:
        """The user's own text, with a doctest for each function's number and answer's number."""
        syntax, edits, grown = parse(self.file.source, self.file.language), [], 0
        for number, each in enumerate(self.results):
            if number in answers and each.stress and each.stress.question:
                own = require_function(syntax, each.span.start - grown)
                asked = with_doctests(each.stress.question, syntax, own)
                if fix := asked.answers[answers[number]].doctest:
                    edits.append(fix.edit)
            grown += each.edit.growth
        return apply_edits(self.file.source, edits)


@dataclass(frozen=True)
class FileJobs:
    settings: Settings
    monitor: Monitor
    backend: Callable[[], Backend]  # opens it on first use

    def generate(
        self, path: Path, line: int | None, will_write: bool, hint: str = ""
    ) -> FileResult:
        """Fills the stub or comment at `line`, or else every to-do, from the top down."""
        file, syntax = self.open(path, will_write)
        if line is not None:
            task = targets.require_task(syntax, offset_of(file, line))
            return self._once(file, syntax, lambda job: generate(job, task, hint))
        if not (stubs := reasons_to_leave(syntax)):
            raise FalterError(f"{path} has no stubs. {targets.what_is_a_stub(file.language)}")

        def left(own: Definition, row: int) -> str | None:
            row = row if will_write else syntax.lines.line_of(own.head.start)
            command = f"falter generate {shlex.quote(f'{path}:{row + 1}')}"
            return stubs[own] and f"Left, since {stubs[own]}. To fill it: {command}"

        def fill(job: Job, stub: Definition) -> Iterator[Result]:
            return generate(job, body_task(job.syntax, stub), hint)

        return self._each(file, syntax, list(stubs), fill, left)

    def regenerate(
        self, path: Path, line: int, will_write: bool, hint: str = "", choice: int | None = None
    ) -> FileResult:
        """Takes candidate number `choice`, or else the first that is better or follows the hint."""
        file, syntax = self.open(path, will_write)
        task = targets.require_rest(syntax, offset_of(file, line))

        def chosen(job: Job) -> Iterator[Result]:
            for result in regenerate(job, task, hint):
                yield result if choice is None else with_choice(result, choice)

        return self._once(file, syntax, chosen)

    def stress(
        self, path: Path, line: int | None, count: int = VARIANTS, will_write: bool = False
    ) -> FileResult:
        """The function at `line`, or else all of them, from the top down."""
        file, syntax = self.open(path, will_write)
        if line is not None:
            function = require_function(syntax, offset_of(file, line))
            return self._once(file, syntax, lambda job: stress(job, function, count))
        if not (functions := stressable(syntax)):
            raise FalterError(
                f"{path} has no function to stress. Write a signature and a docstring."
            )
        verb = partial(stress, count=count)
        return self._each(file, syntax, functions, verb, lambda e, _: targets.why_left(syntax, e))

    def trace(self, path: Path, line: int | None, stresses: bool) -> Callable[[], FileResult]:
        """Checks the input. What it returns writes or reads each function, and changes no file."""
        file, syntax = self.open(path, False)
        functions = stressable(syntax) if stresses else targets.outer_functions(syntax)
        verb = partial(_traced, stresses=stresses)
        if line is not None:
            one = _chosen(syntax, functions, offset_of(file, line))
            return partial(self._once, file, syntax, lambda job: verb(job, one))
        if not functions:
            raise FalterError(
                f"{path} has no function to report on. Write one, or give the line of a comment "
                "that asks for code."
            )
        return partial(
            self._each, file, syntax, functions, verb, lambda e, _: targets.why_left(syntax, e)
        )

    def open(self, path: Path, will_write: bool) -> tuple[SourceFile, Syntax]:
        file = SourceFile.read(path)
        if targets.is_declaration_file(path.name):
            raise FalterError(
                f"The functions of {path} are meant to be empty. Give a file with code."
            )
        require_within_limits(str(path), file.source, file.language)
        if will_write:
            file.require_writable()
        return file, parse(file.source, file.language)

    def job(self, file: SourceFile, syntax: Syntax) -> Job:
        return Job(self.backend(), self.settings, self.monitor, syntax, file.path.absolute())

    def _once(
        self, file: SourceFile, syntax: Syntax, verb: Callable[[Job], Iterator[Result]]
    ) -> FileResult:
        with self.job(file, syntax) as job:
            result = final(verb(job))
        return FileResult(file, result.edit.apply(file.source), [result], job.backend.name)

    def _each(
        self,
        file: SourceFile,
        syntax: Syntax,
        functions: Sequence[Definition],
        verb: _Verb,
        why_left: Callable[[Definition, int], str | None],
    ) -> FileResult:
        """Runs a verb on each function, from the top down, so that each sees the code above it.

        `why_left` gets a function as the user wrote it, and the row that it has got to.
        """
        results, failures, job = [], [], None
        with ExitStack() as stack:
            for own in functions:
                span = own.code_span.shifted(len(syntax.source) - len(file.source))
                now = next((e for e in find_definitions(syntax) if e.code_span == span), None)
                reason = why_left(own, syntax.lines.line_of(span.start))
                if reason or now is None:
                    results.append(skipped(own.name, span, reason or _LOST))
                    continue
                job = job or stack.enter_context(self.job(file, syntax))
                try:
                    results.append(final(verb(job.on(syntax), now)))
                except (NothingWritten, TaskTooLong, CannotRead) as error:
                    failures.append(error)
                    results.append(skipped(own.name, span, str(error)))
                if (source := results[-1].edit.apply(syntax.source)) != syntax.source:
                    syntax = parse(source, file.language)
        if failures and all(each.skipped for each in results):
            raise failures[0]
        # If no model was needed, none is loaded only for its name.
        return FileResult(
            file, syntax.source, results, job.backend.name if job else self.settings.model
        )


def _traced(job: Job, subject: Definition | Task, stresses: bool) -> Iterator[Result]:
    """Stresses the subject if that is wanted and can be done, and else writes or reads it."""
    why_not = ""
    if stresses and isinstance(subject, Task):
        why_not = "Only a docstring is reworded."
    elif stresses and isinstance(subject, Definition):
        try:
            stressed = final(stress(job, subject))
        except (NothingWritten, TaskTooLong) as error:
            why_not = str(error)
        else:
            if not (why_not := stressed.skipped):
                yield stressed
                return
    if isinstance(subject, Task):
        results = generate(job, subject)
    elif subject.is_stub:
        results = generate(job, body_task(job.syntax, subject))
    else:
        results = check(job, subject)
    yield replace(final(results), not_stressed=why_not)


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


def offset_of(file: SourceFile, line: int) -> int:
    lines = Lines(file.source)
    count = len(lines) - (lines.span(len(lines) - 1).start == len(file.source))
    if not 1 <= line <= count:
        raise FalterError(f"{file.path} has no line {line}. Choose a line from 1 to {count}.")
    return lines.span(line - 1).start
