"""What the commands on a user's files share: flags, settings, the model, and printing."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.text import Text

from falter.cli.progress import show_progress
from falter.models.connect import BackendHolder
from falter.report.sarif import to_sarif
from falter.report.terminal import print_report
from falter.settings import refuse, resolve_settings
from falter.text import as_json, printable
from falter.verbs.files import FileJobs, FileResult

BAD_INPUT = 2

out = Console(highlight=False, soft_wrap=True)
err = Console(highlight=False, soft_wrap=True, stderr=True)

Format = Literal["text", "json", "sarif"]
FormatFlag = Annotated[Format, typer.Option("--format", help="How to print the result.")]
WriteFlag = Annotated[bool, typer.Option("--write", help="Change the file.")]
HintFlag = Annotated[str, typer.Option(help="Words for the model.", show_default=False)]


def warn(problem: str) -> None:
    err.print(Text.assemble(("warning: ", "bold yellow"), printable(problem)))


@contextmanager
def file_jobs(path: Path, flags: dict[str, Any]) -> Iterator[FileJobs]:
    resolve_settings(None, flags, refuse)
    settings = resolve_settings(path.absolute().parent, flags, warn)
    with show_progress(err) as monitor, closing(BackendHolder()) as holder:
        yield FileJobs(settings, monitor, lambda: holder.get(settings, monitor))


def deliver(outcome: FileResult, output: Format, write: bool) -> None:
    """Prints first, so that the code is not lost if saving fails."""
    if output == "json":
        print(as_json(outcome.report.model_dump()))
    elif output == "sarif":
        print(as_json(to_sarif(outcome.report)))
    else:
        print_report(out, outcome.report)
    if write and outcome.save():
        err.print(Text(f"Wrote {printable(str(outcome.file.path))}."))
    elif output == "text" and outcome.source != outcome.file.source:
        err.print(Text("The file is unchanged. Add --write to save this.", "dim"))
