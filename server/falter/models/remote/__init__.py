"""Backends for the user's own model server. See docs/guide/models.md."""

from collections.abc import Mapping
from contextlib import closing

from pydantic import BaseModel

from falter.errors import FalterError
from falter.models.backend import Backend, Monitor
from falter.models.remote.connection import Connection
from falter.models.remote.llamacpp.backend import LlamaCppBackend
from falter.models.remote.llamacpp.model import Properties
from falter.models.remote.ollama import OllamaBackend, OllamaModels
from falter.models.remote.openai import OpenAIBackend, list_models
from falter.models.remote.server import ServerBackend
from falter.settings import BackendName, Settings

_BACKENDS: Mapping[BackendName, type[ServerBackend]] = {
    "llamacpp": LlamaCppBackend,
    "ollama": OllamaBackend,
    "openai": OpenAIBackend,
}
# The others also speak OpenAI's API, so it comes last. Some llama.cpp builds imitate /api/tags.
_SIGNS: tuple[tuple[BackendName, str, type[BaseModel]], ...] = (
    ("llamacpp", "/props", Properties),
    ("ollama", "/api/tags", OllamaModels),
)


def connect(settings: Settings, monitor: Monitor) -> Backend:
    """Reaches the server that `settings` names, and tries out what it can do."""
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


def detect(url: str, timeout: float) -> BackendName:
    """Tells which kind of server answers at an address."""
    with closing(Connection(url, timeout)) as connection:
        for name, path, shape in _SIGNS:
            if connection.call_if_supported(path, None, shape, Monitor()):
                return name
        if list_models(connection, Monitor())[1]:
            return "openai"
        raise FalterError(
            f"Something answers at {connection.address}, but not as llama.cpp, Ollama or an "
            "OpenAI-compatible server does. Check the URL's port and path."
        )
