"""`falter check`."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.text import Text

from falter.cli.asking import Asked, can_ask, questions_in, settle
from falter.cli.options import Ray, with_settings
from falter.cli.running import err, open_project, out
from falter.cli.stopping import INTERRUPTED
from falter.errors import FalterError
from falter.git import from_repository
from falter.operations import check_paths
from falter.project.results import CheckedFile, UnreadFile
from falter.report.check import findings_text, summary_lines
from falter.report.convert import report_check, report_checked, report_functions
from falter.report.github import annotation, not_checked
from falter.report.sarif import to_sarif
from falter.report.schema import FileReport, Report
from falter.result import Result
from falter.settings import refuse, resolve_settings
from falter.text import as_json, counted, log_line

FOUND = 1
Format = Literal["text", "json", "sarif", "github"]
_Reporter = Callable[[list[FileReport]], Report]  # once every file has been checked

Paths = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="PATH[:LINE]...",
        help="Folders, files, FILE:LINE, FILE:FIRST-LAST or FILE:NAME. Default: this folder",
        show_default=False,
    ),
]
Diff = Annotated[
    str | None,
    typer.Option(metavar="REV", help="Only functions that changed since this git revision."),
]
BaselineFlag = Annotated[
    str | None,
    typer.Option(
        "--baseline",
        metavar="FILE",
        help="Hide the findings in this file, or none. Default: the nearest .falter-baseline",
    ),
]


@with_settings
def check(
    flags: dict[str, Any],
    paths: Paths = None,
    diff: Diff = None,
    output: Annotated[Format, typer.Option("--format", help="How to print the result.")] = "text",
    fail_on: Annotated[
        Literal["error", "warning", "information", "never"],
        typer.Option(help="Exit with 1 if a finding is at least this severe."),
    ] = "warning",
    baseline: BaselineFlag = None,
    update_baseline: Annotated[
        bool, typer.Option("--update-baseline", help="Accept the findings into the baseline.")
    ] = False,
    write: Annotated[
        bool, typer.Option("--write", help="Ask the open questions, and save the answers.")
    ] = False,
    no_cache: Annotated[
        bool, typer.Option("--no-cache", help="Neither use earlier results nor keep these.")
    ] = False,
    ray: Ray = "",
) -> None:
    """Read code through the model, and show where it is probably wrong.

    Here --evidence defaults to trace.
    """
    questions: list[Asked] = []
    try:
        given = resolve_settings(None, flags, refuse)
        if write and not (output == "text" and can_ask()):
            raise FalterError("--write asks questions, so it needs a terminal and the text format.")
        options = {"baseline": baseline, "updates_baseline": update_baseline}
        with (
            open_project(flags, uses_cache=not no_cache, **options) as project,
            ExitStack() as stack,
        ):
            run = check_paths(project, paths or (), diff)
            if ray:
                from falter.calibration.ray_reader import RayReader

                run.remote = stack.enter_context(closing(RayReader(ray, given)))
            files = stack.enter_context(closing(run.files()))
            noted = (_noting(each, questions) for each in files)
            _PRINTERS[output](noted, lambda done: report_check(run.summary, done, given))
    except FalterError as error:
        raise FalterError(log_line(str(error))) from error  # it may hold a file's name
    except KeyboardInterrupt:
        kept = "" if no_cache else " Run the command again; it goes on where it stopped."
        err.print(f"Interrupted.{kept}")
        raise typer.Exit(INTERRUPTED) from None
    (out if output in ("text", "github") else err).print(
        *summary_lines(run.summary, diff), sep="\n"
    )
    if write and not questions:
        err.print("There is no question to answer. Questions come with --evidence execution.")
    elif output == "text":
        settle(questions, write)
    if update_baseline and (known := project.baseline) is not None:
        err.print(Text(log_line(f"Wrote {known.path}, with {counted(len(known), 'finding')}.")))
    if run.summary.failures:
        raise FalterError(
            "The check is incomplete, since Falter failed on some code, which is listed as "
            "skipped. Run it again, or leave that code out."
        )
    if not update_baseline and fail_on != "never" and run.summary.reaches(fail_on):
        raise typer.Exit(FOUND)


def _noting(file: CheckedFile, questions: list[Asked]) -> CheckedFile:
    def functions() -> Iterator[tuple[str, Result]]:
        for name, result in file.functions:
            if not file.cell:
                questions.extend(questions_in(Path(file.path), file.source, [result]))
            yield name, result

    return replace(file, functions=functions())


def _print_text(files: Iterable[CheckedFile], report: _Reporter) -> None:
    for file in files:
        for function in report_functions(file):
            print(findings_text(out, file, function), end="", flush=True)


def _print_github(files: Iterable[CheckedFile], report: _Reporter) -> None:
    for file in files:
        path = from_repository(file.path)
        for function in report_functions(file):
            for finding in function.findings:
                print(annotation(path, finding, file.cell), flush=True)
            if function.skipped:
                print(not_checked(path, function.skipped, function.start_line, file.cell))
    for each in report([]).skipped:
        if isinstance(each, UnreadFile):
            print(not_checked(from_repository(each.path), each.reason))


def _print_sarif(files: Iterable[CheckedFile], report: _Reporter) -> None:
    worth_telling = []
    for file in map(report_checked, files):
        if functions := [each for each in file.functions if each.findings or each.skipped]:
            changes = {"path": from_repository(file.path), "functions": functions}
            worth_telling.append(file.model_copy(update=changes))
    print(as_json(to_sarif(report(worth_telling))))


def _print_json(files: Iterable[CheckedFile], report: _Reporter) -> None:
    """Prints the report whole or not at all. It holds every file's text, so it waits on disk."""
    with tempfile.SpooledTemporaryFile(max_size=2**22, mode="w+") as waiting:
        for number, file in enumerate(files):
            waiting.write(", " * (number > 0) + as_json(report_checked(file).model_dump()))
        waiting.seek(0)
        print(as_json(report([]).model_dump(exclude={"files"}))[:-1], end=', "files": [')
        shutil.copyfileobj(waiting, sys.stdout)
        print("]}")


_PRINTERS = {
    "text": _print_text,
    "json": _print_json,
    "sarif": _print_sarif,
    "github": _print_github,
}
