"""`falter stress`."""

import sys
from typing import Annotated, Any

import typer
from rich.prompt import Prompt
from rich.text import Text

from falter.cli.options import with_settings
from falter.cli.running import FormatFlag, deliver, err, open_project, out
from falter.operations import stress_file, with_answers
from falter.project.places import split_target
from falter.project.results import FileResult
from falter.report.convert import report_results
from falter.report.schema import QuestionReport
from falter.report.stress import print_stress
from falter.text import printable

_NEITHER = "n"


@with_settings
def stress(
    flags: dict[str, Any],
    target: Annotated[str, typer.Argument(metavar="FILE[:LINE]")],
    variants: Annotated[int, typer.Option(min=1, max=64, help="How many rewordings.")] = 8,
    write: Annotated[
        bool, typer.Option("--write", help="Add your answers to the file, as doctests.")
    ] = False,
    output: FormatFlag = "text",
) -> None:
    """Reword the docstring of the function at LINE, and show the words that its code hinges on."""
    path, line = split_target(target)
    with open_project(flags) as project:
        stressed = stress_file(project, path, line, variants, write)
        may_run = project.settings_for(path).evidence == "execution"
    answers = {}
    if output == "text":
        answers = _show_and_ask(stressed, may_run)
    else:
        deliver(stressed, output, False)
    if write and stressed.save(with_answers(stressed, answers)):
        err.print(Text(f"Wrote {printable(str(path))}."))
    elif answers:
        err.print(Text("The file is unchanged. Add --write to save your answer.", "dim"))
    elif write:
        err.print(Text("The file is unchanged: no question was answered on a terminal.", "dim"))


def _show_and_ask(stressed: FileResult, may_run: bool) -> dict[int, int]:
    report, answers = report_results(stressed), {}
    (file,) = report.files
    for number, function in enumerate(file.functions):
        print_stress(out, report, file, number)
        question = function.stress.question if function.stress else None
        if question and sys.stdin.isatty() and out.is_terminal and (choice := _ask(question)):
            answers[number] = choice - 1
    tests = [each.stress for each in file.functions if each.stress]
    if not may_run and any(each.verdict == "unknown" for test in tests for each in test.variants):
        err.print(Text("Add --evidence execution to see whether the versions behave alike.", "dim"))
    return answers


def _ask(question: QuestionReport) -> int | None:
    """Asks which answer is right, and gives its number, from 1."""
    doctests = {str(n): each.doctest for n, each in enumerate(question.answers, 1) if each.doctest}
    if not doctests:
        return None
    words = f"Add which as a doctest? {_NEITHER} for neither"
    try:
        choice = Prompt.ask(words, console=out, choices=[*doctests, _NEITHER], default=_NEITHER)
    except EOFError:
        return None
    if choice == _NEITHER:
        return None
    lines = doctests[choice].text.splitlines()
    out.print(Text(printable("\n".join(lines).strip("\n") + "\n"), "green"))
    return int(choice)
