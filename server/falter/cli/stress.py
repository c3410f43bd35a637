"""`falter stress`."""

from typing import Annotated, Any

import typer
from rich.text import Text

from falter.cli.asking import Asked, settle
from falter.cli.options import with_settings
from falter.cli.running import FormatFlag, deliver, err, open_project, out
from falter.operations import own_questions, stress_file
from falter.project.places import split_target
from falter.project.results import FileResult
from falter.report.convert import report_results
from falter.report.stress import print_stress


@with_settings
def stress(
    flags: dict[str, Any],
    target: Annotated[str, typer.Argument(metavar="FILE[:LINE]")],
    variants: Annotated[int, typer.Option(min=1, max=64, help="How many rewordings.")] = 8,
    write: Annotated[
        bool, typer.Option("--write", help="Ask the open questions, and save the answers.")
    ] = False,
    output: FormatFlag = "text",
) -> None:
    """Reword the docstring of the function at LINE, and show the words that its code hinges on."""
    path, line = split_target(target)
    with open_project(flags) as project:
        stressed = stress_file(project, path, line, variants, write)
        may_run = project.settings_for(path).evidence == "execution"
    if output == "text":
        _show(stressed, may_run)
    else:
        deliver(stressed, output, False)
    questions = own_questions(stressed) if output == "text" else []
    is_saved = settle((Asked(path, stressed.file.source, each) for each in questions), write)
    if write and not is_saved:
        err.print(Text("The file is unchanged: no question was answered on a terminal.", "dim"))


def _show(stressed: FileResult, may_run: bool) -> None:
    report = report_results(stressed)
    (file,) = report.files
    for number in range(len(file.functions)):
        print_stress(out, report, file, number)
    tests = [each.stress for each in file.functions if each.stress]
    if not may_run and any(each.verdict == "unknown" for test in tests for each in test.variants):
        err.print(Text("Add --evidence execution to see whether the versions behave alike.", "dim"))
