"""llama.cpp's llama-server, through its own API."""

from falter.models.remote.llamacpp.backend import LlamaCppBackend
from falter.models.remote.llamacpp.completions import PLAIN_SAMPLING, read_entries
from falter.models.remote.llamacpp.model import LlamaCppModel, Properties

__all__ = ["PLAIN_SAMPLING", "LlamaCppBackend", "LlamaCppModel", "Properties", "read_entries"]
