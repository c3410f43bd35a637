"""`falter study syntax`."""

from pathlib import Path
from typing import Annotated

import typer

from falter.cli.measuring import publish


def syntax(
    folders: Annotated[
        list[Path], typer.Argument(exists=True, file_okay=False, help="With valid code only.")
    ],
    files: Annotated[int, typer.Option(min=1, help="How many of each language.")] = 500,
) -> None:
    """False syntax errors in valid files, and missed ones in broken copies. Needs no model."""
    from falter.studies.syntax import LARGEST, measure_syntax

    facts = (
        f"A seeded sample of files of up to {LARGEST:,} bytes. A broken copy counts if the "
        "tree-sitter grammar rejects it. Brackets hold 95% intervals."
    )
    publish("Syntax", facts, measure_syntax(folders, files))
