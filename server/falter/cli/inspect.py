"""`falter inspect`."""

from typing import Annotated, Any, Literal

import typer

from falter.cli.options import with_settings
from falter.cli.running import open_project, out
from falter.errors import FalterError
from falter.operations import inspect_file
from falter.project.places import split_target
from falter.report.convert import report_results
from falter.text import as_json


@with_settings
def inspect(
    flags: dict[str, Any],
    target: Annotated[str, typer.Argument(metavar="FILE:LINE")],
    reword: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OLD=NEW",
            help="Ask instead why the function changes with these words of its docstring.",
        ),
    ] = None,
    output: Annotated[
        Literal["text", "json"], typer.Option("--format", help="How to print the result.")
    ] = "text",
) -> None:
    """Show, layer by layer, whether the model follows the value bound or returned at LINE."""
    from falter.report.inspection import InspectionReport, print_inspection

    path, line = split_target(target)
    if line is None:
        raise FalterError(f"No line was given. Name the one to ask about, as in {path}:12.")
    rewordings = [_old_and_new(each) for each in reword or ()]
    with open_project(flags) as project:
        outcome, inspection = inspect_file(project, path, line, rewordings)
    if output == "json":
        report = InspectionReport(**dict(report_results(outcome)), inspection=inspection)
        print(as_json(report.model_dump()))
    else:
        print_inspection(out, str(path), inspection)


def _old_and_new(text: str) -> tuple[str, str]:
    old, sign, new = text.partition("=")
    if not (old.strip() and sign):
        raise FalterError(f"--reword cannot be {text!r}. Write it as in --reword largest=greatest.")
    return old, new
