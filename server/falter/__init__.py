"""Falter writes and reads code with a local model, and shows where it is probably wrong.

The names in `__all__` are the whole public API. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from falter.version import __version__

if TYPE_CHECKING:
    from falter.api import Falter
    from falter.errors import FalterError
    from falter.report.schema import Report
    from falter.settings import Settings

__all__ = ["Falter", "FalterError", "Report", "Settings", "__version__"]

_HOMES = {
    "Falter": "api",
    "FalterError": "errors",
    "Report": "report.schema",
    "Settings": "settings",
}


def __getattr__(name: str) -> object:
    # Imported on demand, so that the language server starts at once.
    if name not in _HOMES:
        raise AttributeError(f"module 'falter' has no attribute {name!r}")
    return getattr(import_module(f"falter.{_HOMES[name]}"), name)
