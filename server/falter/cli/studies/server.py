"""`falter study server`."""

from contextlib import closing
from typing import Annotated, Any

import typer

from falter.cli.measuring import publish
from falter.cli.options import with_settings
from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.errors import FalterError
from falter.settings import refuse, resolve_settings


@with_settings
def server(
    flags: dict[str, Any],
    functions: Annotated[int, typer.Option(min=1, help="Each is read with a fault too.")] = 15,
) -> None:
    """Whether a server's only model reads code as --model does in the local engine."""
    from falter.calibration.reading.sources import library_specimens
    from falter.models.connect import open_backend
    from falter.studies.server import compare_with_local

    settings = resolve_settings(None, flags, refuse)
    if settings.backend == "local":
        raise FalterError("This study measures a server. Name it with --backend and --url.")
    here = settings.model_copy(update={"backend": "local", "url": ""})
    with (
        show_progress(err) as monitor,
        closing(open_backend(settings.model_copy(update={"model": ""}), monitor)) as served,
        closing(open_backend(here, monitor)) as local,
    ):
        body = compare_with_local(served, local, settings, library_specimens(functions), monitor)
    facts = (
        f"{served.name} on the server, against {local.name} in {local.quantisation}. Both check "
        f"{functions} functions of Python libraries, as they are and with a planted fault, with "
        "the generic profile."
    )
    publish("A server against the local engine", facts, body)
