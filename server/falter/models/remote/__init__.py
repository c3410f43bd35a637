"""Backends for the user's own model server. See docs/guide/models.md."""

from collections.abc import Mapping

from falter.errors import FalterError
from falter.models.backend import Backend, Monitor
from falter.models.remote.connection import Connection
from falter.models.remote.detection import detect
from falter.models.remote.llamacpp import LlamaCppBackend
from falter.models.remote.ollama import OllamaBackend
from falter.models.remote.openai import OpenAIBackend
from falter.models.remote.server import ServerBackend
from falter.settings import BackendName, Settings

__all__ = ["connect", "detect"]

_BACKENDS: Mapping[BackendName, type[ServerBackend]] = {
    "llamacpp": LlamaCppBackend,
    "ollama": OllamaBackend,
    "openai": OpenAIBackend,
}


def connect(settings: Settings, monitor: Monitor) -> Backend:
    """Reach the server that `settings` names, and try out what it can do."""
    kind = _BACKENDS.get(settings.backend)
    if kind is None:
        raise FalterError(
            f"The {settings.backend} backend uses no server. Choose one of: {', '.join(_BACKENDS)}."
        )
    url = settings.url or kind.usual_url
    if not url:
        raise FalterError(
            f"The {settings.backend} backend has no usual address. "
            "Give the server's with --url, such as http://localhost:8000/v1."
        )
    connection = Connection(url, settings.timeout_seconds)
    try:
        monitor.status("loading", f"Connecting to {connection.address}")
        return kind(connection, settings, monitor)
    except BaseException:
        connection.close()
        raise
