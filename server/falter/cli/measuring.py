"""`falter study`, and what it shares with `calibrate`: flags, workers and the printed page."""

import os
import sys
from collections.abc import Iterator, Mapping, Set
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

import falter
from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.packages import require_local_packages
from falter.settings import Settings, refuse, resolve_settings

if TYPE_CHECKING:
    from falter.calibration.workers import Workers


Data = Annotated[
    Path | None, typer.Option(help="A folder of data sets. Without it, they are downloaded.")
]
Clones = Annotated[
    Path | None,
    typer.Option(help="A folder with real code's repositories, as OWNER/NAME. Default: clone them"),
]
Rows = Annotated[
    Path | None,
    typer.Option(help="A file for each item's result. A run goes on from the rows that it has."),
]
Count = Annotated[int, typer.Option(min=1, help="How many problems, as a fixed random subset.")]
FIT_PROBLEMS = 200
INTERVALS = "Brackets hold 95% intervals."
_PLACEHOLDERS = {
    "--clones": "CLONES",
    "--data": "FOLDER",
    "--earlier": "CHECKOUT",
    "--file": "FILE",
    "--llama-server": "PROGRAM",
    "--project": "PATH",
    "--ray": "ADDRESS",
}


@contextmanager
def open_workers(flags: dict[str, Any], ray: str) -> Iterator["Workers"]:
    from falter.calibration.workers import Workers

    settings = resolve_settings(None, flags, refuse)
    with show_progress(err) as monitor, closing(Workers(settings, monitor, ray)) as workers:
        yield workers


def publish(title: str, facts: str, *sections: str, machines: Set[str] = frozenset()) -> None:
    """Prints a page of Markdown, headed by its command, this machine and those of its rows."""
    from falter.calibration.tables import hardware

    words = sys.argv[1:]
    words = [_PLACEHOLDERS.get(flag, word) for flag, word in zip(["", *words], words, strict=False)]
    forced = [
        f"{name}={os.environ[name]}"
        for name in ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA")
        if name in os.environ
    ]
    command = " ".join([*forced, "falter", *words])
    where = hardware("--ray" in words)
    if others := sorted(machines - {where}):
        share = "some" if where in machines else "all"
        where += f", with {share} rows from {' and from '.join(others)}"
    print(f"# {title}", f"```sh\n{command}\n```", f"{facts} On {where}.", *sections, sep="\n\n")


@contextmanager
def measuring_locally(flags: dict[str, Any]) -> Iterator[tuple[Settings, Monitor]]:
    """Gives the settings and a monitor to a study of the local engine."""
    settings = resolve_settings(None, flags, refuse)
    if settings.backend != "local":
        raise FalterError("This study measures the local engine. Leave out --backend.")
    require_local_packages()
    with show_progress(err) as monitor:
        yield settings, monitor


class _StudyCommands(Mapping[str, Any]):
    """Each study's command by name. A study is imported when its command is looked up."""

    def __init__(self) -> None:
        folder = Path(falter.__file__).with_name("studies")
        files = {path.stem: path.stem for path in folder.glob("[a-z]*.py")}
        folders = (path.parent.name for path in folder.glob("*/command.py"))
        self._modules = files | {name: f"{name}.command" for name in folders}

    def __getitem__(self, name: str) -> Any:
        module = import_module(f"falter.studies.{self._modules[name]}")
        app = typer.Typer(add_completion=False)
        app.command(name)(module.command)
        return typer.main.get_command(app)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._modules))

    def __len__(self) -> int:
        return len(self._modules)


class _StudyGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.commands = _StudyCommands()  # type: ignore[assignment]  # Typer only reads it

    def list_commands(self, ctx: Any) -> list[str]:
        return list(self.commands)


study = typer.Typer(cls=_StudyGroup, no_args_is_help=True, help="Measure Falter, on any model.")
