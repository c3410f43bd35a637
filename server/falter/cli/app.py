"""The commands."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console
from rich.text import Text

from falter import __version__
from falter.cli.calibrate import calibrate
from falter.cli.options import split_target, with_settings
from falter.cli.progress import show_progress
from falter.cli.publishing import err
from falter.cli.study import study
from falter.errors import FalterError
from falter.jobs.doctor import examine
from falter.jobs.files import FileJobs, FileOutcome
from falter.models.connect import BackendHolder
from falter.models.local.memory import as_users_error
from falter.render.sarif import to_sarif
from falter.render.terminal import print_report, safe
from falter.settings import refuse, resolve_settings
from falter_anchors.positions import decode

BAD_INPUT = 2

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(study, name="study")
out = Console(highlight=False, soft_wrap=True)

Format = Literal["text", "json", "sarif"]
FormatFlag = Annotated[Format, typer.Option("--format", help="How to print the result.")]
WriteFlag = Annotated[bool, typer.Option("--write", help="Change the file.")]
HintFlag = Annotated[str, typer.Option(help="Words for the model.", show_default=False)]


def _print_version(asked: bool) -> None:
    if asked:
        print(f"falter {__version__}")
        raise typer.Exit


@app.callback()
def falter(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Writes Python with a local model, and shows where that code is probably wrong."""


@app.command()
@with_settings
def generate(
    flags: dict[str, Any],
    target: Annotated[str, typer.Argument(metavar="FILE[:LINE]")],
    write: WriteFlag = False,
    hint: HintFlag = "",
    output: FormatFlag = "text",
) -> None:
    """Fill the stub or comment at LINE; without LINE, every stub."""
    path, line = split_target(target)
    with _jobs(path, flags) as jobs:
        outcome = jobs.generate(path, line, write, hint)
    _deliver(outcome, output, write, as_diff=False)


@app.command()
@with_settings
def regenerate(
    flags: dict[str, Any],
    target: Annotated[str, typer.Argument(metavar="FILE:LINE")],
    write: WriteFlag = False,
    hint: HintFlag = "",
    output: FormatFlag = "text",
) -> None:
    """Write a function again from the statement at LINE, along another branch."""
    path, line = split_target(target)
    if line is None:
        raise FalterError(f"No line was given. Name the one to start from, as in {path}:12.")
    with _jobs(path, flags) as jobs:
        outcome = jobs.regenerate(path, line, write, hint)
    _deliver(outcome, output, write, as_diff=True)


@app.command()
@with_settings
def serve(
    flags: dict[str, Any],
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True,
) -> None:
    """Run the language server over stdio."""
    from falter.lsp.server import serve as run_server

    resolve_settings(None, flags, refuse)
    run_server(flags)


@app.command()
@with_settings
def doctor(
    flags: dict[str, Any],
    output: Annotated[Literal["text", "json"], typer.Option("--format")] = "text",
) -> None:
    """Say whether Falter can work here, and which jobs a model server can do."""
    checks = examine(resolve_settings(Path.cwd(), flags, _warn))
    if output == "json":
        print(json.dumps({"version": 1, "checks": [check.model_dump() for check in checks]}))
    else:
        for check in checks:
            style = {"ok": "green", "note": "yellow", "problem": "bold red"}[check.state]
            out.print(
                Text.assemble((f"{check.state:<8}", style), f"{check.name:<19}", safe(check.detail))
            )
    if any(check.state == "problem" for check in checks):
        raise typer.Exit(BAD_INPUT)


app.command()(calibrate)


def _warn(problem: str) -> None:
    err.print(Text.assemble(("warning: ", "bold yellow"), safe(problem)))


@contextmanager
def _jobs(path: Path, flags: dict[str, Any]) -> Iterator[FileJobs]:
    resolve_settings(None, flags, refuse)
    settings = resolve_settings(path.absolute().parent, flags, _warn)
    with show_progress(err) as monitor, closing(BackendHolder()) as holder:
        yield FileJobs(settings, monitor, lambda: holder.get(settings, monitor))


def _deliver(outcome: FileOutcome, output: Format, write: bool, as_diff: bool) -> None:
    """Prints first, so that the code is not lost if saving fails."""
    if output == "json":
        print(json.dumps(outcome.report.model_dump()))
    elif output == "sarif":
        print(json.dumps(to_sarif(outcome.report)))
    else:
        print_report(out, outcome.report, decode(outcome.file.source) if as_diff else None)
    if write and outcome.save():
        err.print(Text(f"Wrote {safe(str(outcome.file.path))}."))
    elif output == "text" and outcome.source != outcome.file.source:
        err.print(Text("The file is unchanged. Add --write to save this.", "dim"))


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except Exception as error:
        if (message := as_users_error(error)) is None:
            raise
        err.print(Text.assemble(("error: ", "bold red"), safe(str(message))))
        sys.exit(BAD_INPUT)
