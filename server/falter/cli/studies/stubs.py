"""`falter study stubs`."""

from pathlib import Path
from typing import Annotated

import typer

from falter.cli.measuring import publish


def stubs(
    folders: Annotated[
        list[Path], typer.Argument(exists=True, file_okay=False, help="Of finished code.")
    ],
) -> None:
    """Which stubs generate fills without a LINE, in finished code and in blanked functions."""
    from falter.studies.stubs import measure_stubs

    publish("To-do stubs", "Brackets hold 95% intervals.", measure_stubs(folders))
