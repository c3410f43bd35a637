"""What the study commands share: their flags, and how a result is printed."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.settings import refuse, resolve_settings

if TYPE_CHECKING:
    from falter.calibration.workers import Workers


Data = Annotated[
    Path | None, typer.Option(help="A folder of data sets. Without it, they are downloaded.")
]
Count = Annotated[int, typer.Option(min=1, help="How many problems, as a fixed random subset.")]
_PLACEHOLDERS = {
    "--data": "FOLDER",
    "--earlier": "CHECKOUT",
    "--file": "FILE",
    "--llama-server": "PROGRAM",
    "--ray": "ADDRESS",
}


@contextmanager
def open_workers(flags: dict[str, Any], ray: str) -> Iterator["Workers"]:
    from falter.calibration.workers import Workers

    settings = resolve_settings(None, flags, refuse)
    with show_progress(err) as monitor, closing(Workers(settings, monitor, ray)) as workers:
        yield workers


def publish(title: str, facts: str, body: str) -> None:
    from falter.calibration.tables import hardware

    words = sys.argv[1:]
    words = [_PLACEHOLDERS.get(flag, word) for flag, word in zip(["", *words], words, strict=False)]
    forced = [
        f"{name}={os.environ[name]}"
        for name in ("ATEN_CPU_CAPABILITY", "ONEDNN_MAX_CPU_ISA")
        if name in os.environ
    ]
    command = " ".join([*forced, "falter", *words])
    where = "a Ray cluster" if "--ray" in words else hardware()
    print(f"# {title}\n\n```sh\n{command}\n```\n\n{facts} On {where}.\n\n{body}")
