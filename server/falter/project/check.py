"""The check of many files: counts the work, and puts the cache and the baseline round the loop."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Protocol

from falter.errors import failure_reason
from falter.evidence.job import Job
from falter.models.backend import CancelOnly
from falter.project.outline import Fault
from falter.project.places import Place
from falter.project.planning import FilePlan
from falter.project.progress import CheckProgress
from falter.project.project import Project
from falter.project.result_cache import Identity, ResultCache, identify, note_file, without_trace
from falter.project.results import CheckedFile, CheckSummary, SkippedFile, UnreadFile, place_name
from falter.project.source_file import FilePart, SourceFile
from falter.result import Result, final, map_spans, skipped
from falter.settings import Settings
from falter.targets import functions_in
from falter.text import split_lines, squeezed
from falter_anchors.assessment import Assessment
from falter_anchors.findings.choosing import Candidate
from falter_anchors.positions import Edit, Lines, Span, decode
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse

OUTSIDE = "<file>"  # stands for a function, where a syntax error lies in none
_HARMLESS = b"def double(n: int) -> int:\n    return 2 * n\n"
_Verb = Callable[[Job, Definition], Iterator[Result]]


class RemoteReader(Protocol):
    """Reads functions on other machines. A function is a plan and a number in its outline."""

    def identify(self, settings: Settings) -> Identity: ...

    def start(
        self, plans: Iterable[FilePlan], keep: Callable[[FilePlan, int, Result], None]
    ) -> None:
        """Starts on what will be asked for. Each result goes to `keep` as it arrives."""

    def read(self, plan: FilePlan, number: int) -> Result: ...


class ProjectCheck:
    """One check. `summary` fills as `files` is read."""

    def __init__(
        self, project: Project, verb: _Verb, places: Sequence[Place], diff: str | None = None
    ) -> None:
        self._project, self._verb = project, verb
        self._places, self._diff, self._baseline = places, diff, project.baseline
        self._kept, self._progress = ResultCache(project.cache, self._identify), CheckProgress()
        self.summary = CheckSummary()
        self.remote: RemoteReader | None = None  # or else the project's own model reads

    def files(self) -> Generator[CheckedFile, None, None]:
        """Checks one file at a time. Bad input is refused before the model is loaded."""
        with self._project.plan(self._places, self._diff) as plans:
            self.summary.skipped, self._changes = plans.skipped, plans.changes
            unread = map(self._count, plans)
            if self.remote:
                self.remote.start(unread, self._kept.put_remote)
            deque(unread, maxlen=0)
            is_all_read = self._diff is None
            for plan in plans:
                yield from self._parts(plan)
                is_all_read &= not plan.outline.faults
        if self._baseline is not None and self._project.updates_baseline:
            if is_all_read and not any(isinstance(each, UnreadFile) for each in plans.skipped):
                self._baseline.prune_deleted([each.path for each in self._places])
            self._baseline.save()
        self._project.cache.trim()

    def _identify(self, settings: Settings) -> Identity:
        return self.remote.identify(settings) if self.remote else identify(self._project, settings)

    def _count(self, plan: FilePlan) -> FilePlan:
        """Counts the functions that the model has to read, and gives a plan of only those."""
        unread = [number for number in plan.numbers if not self._kept.has(plan, number)]
        for start, end in (plan.outline.functions[number].span for number in unread):
            self._progress.expect(end - start)
        models = self.summary.models
        if plan.numbers and (model := self._kept.identify(plan.settings).model) not in models:
            models.append(model)
        return replace(plan, numbers=unread)

    def _parts(self, plan: FilePlan) -> Iterator[CheckedFile]:
        """Gives the file, or each cell of a notebook that has something to check."""
        file, outlined, read = plan.file, plan.outline.functions, set[int]()
        faults = {each.part: each for each in plan.outline.faults}
        by_part: dict[int, list[int]] = {index: [] for index in faults}
        for number in plan.numbers:
            by_part.setdefault(file.part_at(outlined[number].span.start), []).append(number)
        self.summary.files += bool(by_part or self._diff is None)
        if not by_part and self._diff is None:
            source = b"".join(each.source for each in file.parts if not each.cell)
            yield CheckedFile(str(file.path), source, iter(()))

        def checked(index: int) -> Iterator[tuple[str, Result]]:
            part, lines = file.parts[index], Lines(file.parts[index].source)
            if fault := faults.get(index):
                name, result = _fault_result(plan, fault, lines)
                result = self._without_known(result, file, name, lines)
                if not result.assessment.findings:
                    result = skipped(result.name, result.span, fault.reason)
                yield self._counted(name, result, file, part, lines)
            for number in by_part[index]:
                name, result = outlined[number].name, next(results)
                result = map_spans(result, part.inward) if part.cell else result
                if not result.skipped:
                    read.add(number)
                    self.summary.tests += not result.is_read
                result = self._without_known(result, file, name, lines)
                yield self._counted(name, result, file, part, lines)

        with closing(self._results(plan)) as results:
            for index in sorted(by_part):
                part, functions = file.parts[index], checked(index)
                yield CheckedFile(str(file.path), part.source, functions, part.cell)
                deque(functions, maxlen=0)  # or else the next cell would get these results
        if self._project.updates_baseline and not faults:
            self._prune(plan, read)

    def _results(self, plan: FilePlan) -> Generator[Result, None, None]:
        """Gives a result for each planned function, from the cache where it has one."""
        fresh = set()
        if plan.numbers:
            note_file(self._project.cache, plan.file.path)

        def kept_or_function(number: int) -> Definition | Result:
            if result := self._kept.get(plan, number):
                self.summary.cached += not result.skipped
                return result
            if not self.remote:
                self._project.backend(plan.settings)  # loading has its own progress
            function = plan.outline.functions[number]
            what, (start, end) = f"{function.name} in {plan.file.path}", function.span
            self._project.monitor.advanced(self._progress.start(what, end - start))
            if self.remote:
                return self.remote.read(plan, number)
            fresh.add(number)
            return plan.file.functions[number]

        functions, read = map(kept_or_function, plan.numbers), partial(self._read, plan)
        with closing(read_each(self._project, plan.file, functions, read)) as results:
            for number, result in zip(plan.numbers, results, strict=True):
                if number in fresh:
                    self._kept.put(plan, number, result)
                yield result

    def _read(self, plan: FilePlan, job: Job, function: Definition) -> Iterator[Result]:
        job = job.with_settings(test_leads=plan.settings.test_leads)
        if self._changes and job.may_run and job.path:
            job = job.against(self._changes.earlier(job.path, job.syntax, function))
        return self._verb(job, function)

    def _without_known(self, result: Result, file: SourceFile, name: str, lines: Lines) -> Result:
        if self._baseline is None or result.skipped:
            return result
        accepts = self._project.updates_baseline
        new, known = self._baseline.sift(result.assessment, file.path, name, lines, accepts)
        self.summary.known += known
        return replace(result, assessment=new)

    def _counted(
        self, name: str, result: Result, file: SourceFile, part: FilePart, lines: Lines
    ) -> tuple[str, Result]:
        summary = self.summary
        summary.failed += result.has_failed
        if result.skipped:
            line = lines.line_of(result.span.start) + 1
            where = f"{place_name(str(file.path), part.cell)}:{line}"
            summary.skipped_functions.append(SkippedFile(path=where, reason=result.skipped))
        else:
            summary.functions += name != OUTSIDE
            summary.findings.update(each.severity for each in result.assessment.findings)
        return name, result

    def _prune(self, plan: FilePlan, read: set[int]) -> None:
        """Drops the baseline's entries that no longer apply to the functions that were read."""
        file, functions, present = plan.file, plan.outline.functions, set[tuple[str, str]]()
        for each in functions:
            part = file.parts[file.part_at(each.span.start)]  # with a notebook's magics
            text = decode(part.inward(each.span).of(part.source))
            present.update((each.name, squeezed(line)) for line in split_lines(text))
        names = {each.name for each in functions}
        unread = {each.name for number, each in enumerate(functions) if number not in read}
        assert self._baseline is not None
        self._baseline.prune(
            file.path, present, lambda name: name not in unread and (plan.is_whole or name in names)
        )


def read_each(
    project: Project, file: SourceFile, functions: Iterable[Definition | Result], verb: _Verb
) -> Generator[Result, None, None]:
    """Has the model read functions, and keeps no trace. One that it fails on is skipped."""

    def read(job: Job, function: Definition) -> Iterator[Result]:
        yield without_trace(final(verb(job, function)))

    def explain(job: Job, error: Exception) -> str:
        # If the simplest function fails too, the fault is not this one's, and ends the run.
        simplest = parse(_HARMLESS)
        final(read(job.on(simplest), functions_in(simplest)[0]))
        return failure_reason(error)

    # A check has its own count, which the steps within one function would drown.
    return project.each(file, functions, read, explain, CancelOnly(project.monitor))


def _fault_result(plan: FilePlan, fault: Fault, lines: Lines) -> tuple[str, Result]:
    """A fault as the result of the function in which it lies."""
    part, name, span = plan.file.parts[fault.part], OUTSIDE, lines.around(fault.offset)
    for each in plan.outline.functions if fault.is_error else ():
        if each.span.touches(part.start + fault.offset):
            name, span = each.name, part.inward(each.span)
    findings = (fault.finding,) if fault.finding else ()
    assessment = Assessment(1.0, findings=findings, candidates=tuple(map(Candidate, findings)))
    unchanged = Edit(Span(span.start, span.start), b"")
    return name, Result(name.rpartition(".")[2], span, unchanged, assessment=assessment)
