"""`falter report`."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from rich.text import Text

from falter.atomic import write_atomically
from falter.cli.options import with_settings
from falter.cli.running import deliver, err, open_project
from falter.errors import FalterError
from falter.operations import trace_file
from falter.project.places import split_target
from falter.text import printable

if TYPE_CHECKING:
    from falter.report.recording.records import Recording

_PAGE_SUFFIXES = (".html", ".htm")
_SAVED_SUFFIX = ".json"


@with_settings
def report(
    flags: dict[str, Any],
    target: Annotated[
        str, typer.Argument(metavar="FILE[:LINE]", help="A source file, or a saved trace.")
    ],
    page: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="OUT.html", help="The page to write.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE.json", help="Save the traces, to open without the model."),
    ] = None,
    stress: Annotated[
        bool, typer.Option("--stress", help="Add runs on rewordings of each docstring.")
    ] = False,
    inspect: Annotated[
        list[int] | None,
        typer.Option(metavar="LINE", help="Add layer plots for the value at LINE. Repeatable."),
    ] = None,
    output: Annotated[
        Literal["json", "sarif"] | None,
        typer.Option("--format", help="Also print the result.", show_default=False),
    ] = None,
) -> None:
    """Write a web page that shows, token by token, where the model doubts a file's functions."""
    from falter.report.recording.build import record_file
    from falter.report.recording.file import read_recording

    path, line = split_target(target)
    if not (page or save):
        raise FalterError("No output was given. Name the page to write, as in -o report.html.")
    _require_output(page, path, "-o", _PAGE_SUFFIXES)
    _require_output(save, path, "--save", (_SAVED_SUFFIX,))
    if path.suffix.lower() == _SAVED_SUFFIX:
        if line is not None or save or stress or inspect or output:
            raise FalterError(
                f"{path} is a saved trace, which is shown as it was saved. Give only -o with it, "
                "or give the source file."
            )
        _write(read_recording(path), page, None)
        return
    with open_project(flags) as project:
        traced, inspections = trace_file(project, path, line, stress, inspect or ())
    if output:
        deliver(traced, output, False)
    _write(record_file(traced, inspections), page, save)


def _is_foreign(path: Path) -> bool:
    from falter.report.recording.records import FORMAT

    text = path.read_bytes()
    return bool(text.strip()) and f'"{FORMAT}"'.encode() not in text[:200]


def _require_output(output: Path | None, given: Path, flag: str, suffixes: Sequence[str]) -> None:
    if output is None:
        return
    try:
        real = output.resolve()
        if real.exists() and given.exists() and real.samefile(given):
            raise FalterError(f"{output} is the input, which is never changed. Give another name.")
        if real.exists() and not real.is_file():
            raise FalterError(f"{output} is not a file. Give {flag} the name of one.")
        # A slip such as `-o stats.py` must not cost anyone a source file.
        if real.suffix.lower() not in suffixes:
            raise FalterError(f"{flag} cannot be {output}. Give a name that ends in {suffixes[0]}.")
        if real.suffix.lower() == ".json" and real.exists() and _is_foreign(real):
            raise FalterError(f"{output} exists, and is no saved trace. Give {flag} another name.")
        if not real.parent.is_dir():
            raise FalterError(f"The folder of {output} does not exist. Create it first.")
        # The mode is checked too, since the superuser may write to a file marked read-only.
        for each in filter(Path.exists, (real, real.parent)):
            if not (each.stat().st_mode & 0o222 and os.access(each, os.W_OK)):
                raise FalterError(
                    f"{each} is read-only. Make it writable, or choose another place."
                )
    except (OSError, RuntimeError) as error:  # the latter for a loop of links
        raise _cannot_write(output, error) from error


def _write(recording: "Recording", page: Path | None, save: Path | None) -> None:
    from falter.report.page import render_page
    from falter.report.recording.file import write_recording

    if save:
        _replace(save, write_recording(recording))
    if page:
        _replace(page, render_page(recording).encode())


def _replace(path: Path, data: bytes) -> None:
    try:
        write_atomically(path.resolve(), data)
    except OSError as error:
        raise _cannot_write(path, error) from error
    err.print(Text(f"Wrote {printable(str(path))}."))


def _cannot_write(path: Path, error: Exception) -> FalterError:
    why = getattr(error, "strerror", None) or error
    return FalterError(f"Cannot write {path}: {why}. Check its name, and its folder's space.")
