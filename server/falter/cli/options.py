"""The flags that commands share. Each sets the setting of the same name."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Optional

import typer
from pydantic.fields import FieldInfo

from falter.settings import (
    Settings,
)

Ray = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.", show_default=False)
]

_PANEL = "Settings (flags come before [tool.falter] in pyproject.toml)"
_FLAGS = {name: field for name, field in Settings.model_fields.items() if field.description}


def _help(field: FieldInfo) -> str:
    text = field.description or ""
    is_told = "Default:" in text or field.default == "" or field.default is False
    return text if is_told else f"{text} Default: {field.default}"


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared flags to a command, which gets them as its argument `flags`."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in _FLAGS}
        flags = {name: value for name, value in values.items() if value is not None}
        command(flags=flags, **arguments)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "flags"]
    shared = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                Optional[field.annotation],  # noqa: UP045 - a value, for Typer
                typer.Option(
                    help=_help(field),
                    rich_help_panel=_PANEL.replace("[", "\\["),
                    show_default=False,
                ),
            ],
        )
        for name, field in _FLAGS.items()
    ]
    wrapper.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in [*own, *shared]}
    return wrapper
