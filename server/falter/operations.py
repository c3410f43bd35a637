"""Each verb on a project's files, as the command line, the API and MCP ask for it.

A function here chooses what to work on, which refuses bad input before the model is loaded, and
hands the verb to the project's loop. Verbs are imported late, since a cached check needs none.
"""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from falter import targets
from falter.errors import FalterError, NoResult
from falter.evidence.job import Job
from falter.project.check import ProjectCheck
from falter.project.places import parse_place
from falter.project.project import LOST, Project
from falter.project.results import FileResult
from falter.project.source_file import SourceFile
from falter.result import Result, final, moved, skipped
from falter_anchors.findings.finding import Finding
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.intent import reasons_to_leave
from falter_anchors.syntax.task import Task, body_task

if TYPE_CHECKING:
    from falter.inspection import Inspection


def check_paths(
    project: Project, paths: Sequence[str | os.PathLike[str]], diff: str | None = None
) -> ProjectCheck:
    """Reads files and folders. A path may end in :LINE, :FIRST-LAST or :NAME."""
    return ProjectCheck(project, _read, [*map(parse_place, paths or ["."])], diff)


def generate_file(
    project: Project, path: Path, line: int | None, will_write: bool, hint: str = ""
) -> FileResult:
    """Fills the stub or comment at `line`, or else every to-do, from the top down."""
    file, verb = project.open(path, will_write), partial(_write, hint=hint)
    if line is not None:
        return project.run(file, [targets.require_task(file.syntax, file.offset_of(line))], verb)
    if not (stubs := reasons_to_leave(file.syntax)):
        raise FalterError(f"{path} has no stubs. {targets.what_is_a_stub(file.language)}")
    outcome = project.run(file, _unless_left(file, stubs), verb)

    def with_command(result: Result, stub: Definition) -> Result:
        """Says how to fill a stub that was left, at the line where the user will find it."""
        if not stubs[stub] and result.skipped != LOST:
            return result
        why = f"Left, since {stubs[stub]}." if stubs[stub] else LOST
        own = file.lines.line_of(stub.head.start) + 1
        place = shlex.quote(f"{path}:{outcome.line_of(own) if will_write else own}")
        return replace(result, skipped=f"{why} To fill it: falter generate {place}")

    return replace(outcome, results=[*map(with_command, outcome.results, stubs)])


def regenerate_file(
    project: Project,
    path: Path,
    line: int,
    will_write: bool,
    hint: str = "",
    choice: int | None = None,
) -> FileResult:
    """Takes candidate number `choice`, or else the first that is better or follows the hint."""
    from falter.verbs.regenerate import regenerate, with_choice

    def chosen(job: Job, task: Task) -> Iterator[Result]:
        for result in regenerate(job, task, hint):
            yield result if choice is None else with_choice(result, choice)

    file = project.open(path, will_write)
    return project.run(file, [targets.require_rest(file.syntax, file.offset_of(line))], chosen)


def stress_file(
    project: Project,
    path: Path,
    line: int | None,
    count: int | None = None,
    will_write: bool = False,
) -> FileResult:
    """Stresses the function at `line`, or else all of them, from the top down."""
    from falter.verbs.stress import VARIANTS, require_function, stress, stressable

    file, verb = project.open(path, will_write), partial(stress, count=count or VARIANTS)
    if line is not None:
        return project.run(file, [require_function(file.syntax, file.offset_of(line))], verb)
    if not (functions := stressable(file.syntax)):
        raise FalterError(f"{path} has no function to stress. Write a signature and a docstring.")
    return project.run(file, _unless_left(file, functions), verb, is_futile=lambda _: False)


def own_questions(stressed: FileResult) -> Iterator[Finding]:
    """The open questions, placed in the user's own text, where a stub is still a stub."""
    grown = 0
    for each in stressed.results:
        for finding in each.assessment.findings:
            if finding.code == "open-question" and finding.fixes:
                yield moved(finding, -grown)
        grown += each.edit.growth


def trace_file(
    project: Project, path: Path, line: int | None, stresses: bool, inspected: Sequence[int] = ()
) -> tuple[FileResult, list["Inspection"]]:
    """Writes or reads the function at `line`, or else each, and inspects the values at lines."""
    from falter.verbs.stress import stressable

    file = project.open(path)
    functions = stressable(file.syntax) if stresses else targets.outer_functions(file.syntax)
    chosen: Sequence[Definition | Task | Result]
    if line is not None:
        chosen = [targets.require_subject(file.syntax, functions, file.offset_of(line))]
    elif not (chosen := _unless_left(file, functions)):
        raise FalterError(
            f"{path} has no function to report on. Write one, or give the line of a comment "
            "that asks for code."
        )
    # First, since these can be refused, and the rest can take minutes.
    inspections = _inspect_values(project, file, inspected) if inspected else []
    verb = partial(_trace, stresses=stresses)
    traced = project.run(file, chosen, verb, is_futile=lambda result: result.has_failed)
    return traced, [e.model_copy(update={"line": traced.line_of(e.line)}) for e in inspections]


def inspect_file(
    project: Project, path: Path, line: int, rewordings: Sequence[tuple[str, str]] = ()
) -> tuple[FileResult, "Inspection"]:
    """Inspects the value at `line`; or, with old and new words, the flip of the function there."""
    from falter.models.local.inspector import require_local
    from falter.verbs.inspect import runs
    from falter.verbs.inspect.flip import explain_flip

    require_local(project.settings_for(path))
    file = project.open(path)
    syntax, offset = file.syntax, file.offset_of(line)
    inspection: Inspection
    if rewordings:
        own = runs.require_function(syntax, offset)
        replacements = [runs.find_words(syntax, own, *each) for each in rewordings]
        runs.reword(syntax, own, replacements)
        with project.job(file) as job:
            inspection = explain_flip(job, offset, replacements)
    else:
        (inspection,) = _inspect_values(project, file, [line])
    results = []
    if function := targets.function_at(syntax, offset):
        results = [skipped(function.name, function.code_span, "It was inspected, not scored.")]
    return FileResult(file, file.source, results, inspection.model), inspection


def _inspect_values(project: Project, file: SourceFile, lines: Sequence[int]) -> list["Inspection"]:
    from falter.models.local.inspector import require_local
    from falter.verbs.inspect.site import find_site
    from falter.verbs.inspect.value import inspect_value

    offsets = [file.offset_of(line) for line in dict.fromkeys(lines)]
    for offset in offsets:
        find_site(file.syntax, offset)
    require_local(project.settings_for(file.path))
    with project.job(file) as job:
        return [inspect_value(job, offset) for offset in offsets]


def _unless_left(file: SourceFile, functions: Iterable[Definition]) -> list[Definition | Result]:
    """The functions, with a skipped result in place of each stub that is no to-do."""
    reasons = {each: targets.why_left(file.syntax, each) for each in functions}
    return [skipped(e.name, e.code_span, why) if why else e for e, why in reasons.items()]


def _read(job: Job, function: Definition) -> Iterator[Result]:
    from falter.verbs.check import check

    return check(job, function)


def _write(job: Job, target: Definition | Task, hint: str = "") -> Iterator[Result]:
    from falter.verbs.generate import generate

    return generate(
        job, target if isinstance(target, Task) else body_task(job.syntax, target), hint
    )


def _trace(job: Job, target: Definition | Task, stresses: bool) -> Iterator[Result]:
    """Stresses the target if that is wanted and can be done, and else writes or reads it."""
    from falter.verbs.stress import stress

    why_not = ""
    if stresses and isinstance(target, Task):
        why_not = "Only a docstring is reworded."
    elif stresses and isinstance(target, Definition):
        try:
            stressed = final(stress(job, target))
        except NoResult as error:
            why_not = str(error)
        else:
            if not (why_not := stressed.skipped):
                yield stressed
                return
    if isinstance(target, Task) or target.is_stub:
        results = _write(job, target)
    else:
        results = _read(job.with_settings(test_leads=True), target)
    yield replace(final(results), not_stressed=why_not)
