"""The commands."""

import io
import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.text import Text

from falter.cli.asking import questions_in, settle
from falter.cli.calibrate import calibrate
from falter.cli.check import check
from falter.cli.inspect import inspect
from falter.cli.measuring import study
from falter.cli.options import with_settings
from falter.cli.report import report
from falter.cli.running import (
    BAD_INPUT,
    FormatFlag,
    HintFlag,
    PromptFlag,
    WriteFlag,
    deliver,
    err,
    open_project,
    out,
    warn,
)
from falter.cli.stress import stress
from falter.errors import FalterError, as_users_error
from falter.operations import generate_file, regenerate_file
from falter.project.places import split_target
from falter.settings import refuse, resolve_settings
from falter.text import printable
from falter.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(study, name="study")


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
    """Writes and reads code with a local model, and shows where it is probably wrong."""


@app.command()
@with_settings
def generate(
    flags: dict[str, Any],
    target: Annotated[str, typer.Argument(metavar="FILE[:LINE]")],
    write: WriteFlag = False,
    hint: HintFlag = "",
    show_prompt: PromptFlag = False,
    output: FormatFlag = "text",
) -> None:
    """Fill the stub or comment at LINE; without LINE, every stub that is plainly a to-do."""
    path, line = split_target(target)
    with open_project(flags) as project:
        outcome = generate_file(project, path, line, write, hint)
    deliver(outcome, output, write, show_prompt)
    if output == "text":
        settle(questions_in(path, outcome.source, outcome.results), write)


@app.command()
@with_settings
def regenerate(
    flags: dict[str, Any],
    target: Annotated[str, typer.Argument(metavar="FILE:LINE")],
    write: WriteFlag = False,
    hint: HintFlag = "",
    choose: Annotated[
        int | None,
        typer.Option(min=1, help="Take this candidate, better or not.", show_default=False),
    ] = None,
    show_prompt: PromptFlag = False,
    output: FormatFlag = "text",
) -> None:
    """Seek a better version of a function, from the statement at LINE on."""
    path, line = split_target(target)
    if line is None:
        raise FalterError(f"No line was given. Name the one to start from, as in {path}:12.")
    with open_project(flags) as project:
        outcome = regenerate_file(project, path, line, write, hint, choose)
    deliver(outcome, output, write, show_prompt)


for command in (check, stress, inspect, report):
    app.command()(command)


@app.command()
@with_settings
def mcp(flags: dict[str, Any]) -> None:
    """Offer check and stress to a coding agent, as an MCP server over stdio."""
    resolve_settings(None, flags, refuse)
    try:
        import_module("mcp.server.mcpserver")
    except ImportError as error:
        raise FalterError(
            "This command needs version 2 of the MCP SDK. Install Falter with its `mcp` extra: "
            'pip install ".[mcp]" in its folder.'
        ) from error
    from falter.mcp.server import serve as run_server

    run_server(resolve_settings(Path.cwd(), flags, warn))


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
    from falter.cli.doctor import examine

    checks = examine(resolve_settings(Path.cwd(), flags, warn))
    if output == "json":
        print(json.dumps({"version": 1, "checks": [check.model_dump() for check in checks]}))
    else:
        for each in checks:
            style = {"ok": "green", "note": "yellow", "problem": "bold red"}[each.state]
            out.print(
                Text.assemble(
                    (f"{each.state:<8}", style), f"{each.name:<19}", printable(each.detail)
                )
            )
    if any(check.state == "problem" for check in checks):
        raise typer.Exit(BAD_INPUT)


app.command()(calibrate)


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        app()
    except Exception as error:
        if (message := as_users_error(error)) is None:
            raise
        err.print(Text.assemble(("error: ", "bold red"), printable(str(message))))
        sys.exit(BAD_INPUT)
