"""Tells which kind of server answers at an address."""

from contextlib import closing

from pydantic import BaseModel

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.remote import llamacpp, ollama, openai
from falter.models.remote.connection import Connection
from falter.settings import BackendName

# The others also speak OpenAI's API, so it comes last. Some llama.cpp builds imitate /api/tags.
_SIGNS: tuple[tuple[BackendName, str, type[BaseModel]], ...] = (
    ("llamacpp", "/props", llamacpp.Properties),
    ("ollama", "/api/tags", ollama.OllamaModels),
)


def detect(url: str, timeout: float) -> BackendName:
    with closing(Connection(url, timeout)) as connection:
        for name, path, shape in _SIGNS:
            if connection.call_if_supported(path, None, shape, Monitor()):
                return name
        if openai.list_models(connection, Monitor())[1]:
            return "openai"
        raise FalterError(
            f"Something answers at {connection.address}, but not as llama.cpp, Ollama or an "
            "OpenAI-compatible server does. Check the URL's port and path."
        )
