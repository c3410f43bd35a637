"""The flags that choose tasks of the corpus of real work."""

from typing import Annotated

import typer

from falter.calibration.projects import Split

SplitFlag = Annotated[Split, typer.Option(help="Choose designs on fit alone.")]
TaskCount = Annotated[
    int | None, typer.Option(min=1, help="How many, as a fixed random subset. Default: all")
]
