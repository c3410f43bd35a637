"""What the commands on a user's files share: flags, settings, the model, and printing."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.text import Text

from falter.cli.progress import show_progress
from falter.models.connect import BackendHolder
from falter.project.project import Project
from falter.project.results import FileResult
from falter.report.convert import report_results
from falter.report.sarif import to_sarif
from falter.report.terminal import print_report
from falter.settings import refuse, resolve_settings
from falter.text import as_json, printable

BAD_INPUT = 2

out = Console(highlight=False, soft_wrap=True)
err = Console(highlight=False, soft_wrap=True, stderr=True)

Format = Literal["text", "json", "sarif"]
FormatFlag = Annotated[Format, typer.Option("--format", help="How to print the result.")]
WriteFlag = Annotated[bool, typer.Option("--write", help="Change the file.")]
PromptFlag = Annotated[bool, typer.Option("--show-prompt", help="Also print what the model saw.")]
HintFlag = Annotated[str, typer.Option(help="Words for the model.", show_default=False)]


def warn(problem: str) -> None:
    err.print(Text.assemble(("warning: ", "bold yellow"), printable(problem)))


@contextmanager
def open_project(flags: dict[str, Any], **options: Any) -> Iterator[Project]:
    """A project that shows its progress, in which each folder has its own settings."""
    resolve_settings(None, flags, refuse)
    with show_progress(err) as monitor, closing(BackendHolder()) as backends:
        settings = partial(resolve_settings, chosen=flags, complain=monitor.warned)
        yield Project(settings, monitor, backends, **options)


def deliver(outcome: FileResult, output: Format, write: bool, show_prompt: bool = False) -> None:
    """Prints the result and then saves it, so that the code is not lost if saving fails."""
    report = report_results(outcome, show_prompt)
    if output == "json":
        print(as_json(report.model_dump()))
    elif output == "sarif":
        print(as_json(to_sarif(report)))
    else:
        print_report(out, report)
    if write and outcome.save():
        err.print(Text(f"Wrote {printable(str(outcome.file.path))}."))
    elif output == "text" and outcome.source != outcome.file.source:
        err.print(Text("The file is unchanged. Add --write to save this.", "dim"))
