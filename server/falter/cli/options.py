"""The flags that commands share. Each sets the setting of the same name."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from falter.models.files import DEFAULT_MODEL
from falter.settings import (
    BackendName,
    Device,
    EvidenceLevel,
    Mode,
    PromptStyle,
    SecondOpinion,
    Sensitivity,
)

Ray = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.", show_default=False)
]

_PANEL = "Settings (flags come before [tool.falter] in pyproject.toml)"
_FLAGS: dict[str, tuple[Any, str]] = {
    "model": (str, f"A name on huggingface.co, a folder or a GGUF file. Default: {DEFAULT_MODEL}"),
    "backend": (BackendName, "Where the model runs. Default: local"),
    "url": (str, "The address of the model server."),
    "evidence": (
        EvidenceLevel,
        "With execution, the code is run in a sandbox. Default: auto",
    ),
    "sensitivity": (Sensitivity, "How readily to warn. Default: balanced"),
    "profile": (str, "A risk profile's file, or generic. Default: the one for the model"),
    "interpreter": (str, "The Python that runs the code. Default: the project's own"),
    "seed": (int, "For samples and inputs. Default: 0"),
    "mode": (Mode, "With reasoning, the model plans in words first. Default: direct"),
    "heal": (bool, "While generating, repair code that is seen to fail."),
    "repair_tokens": (int, "The most tokens to spend on repairing one function. Default: 500"),
    "second_opinion": (SecondOpinion, "With execution, ask what calls should give. Default: none"),
    "max_tokens": (int, "The most tokens to write for one function. Default: 400"),
    "context_tokens": (int, "The most tokens of the surrounding file to show. Default: 1500"),
    "prompt_style": (PromptStyle, "The kind of prompt that the model takes. Default: auto"),
    "device": (Device, "Default: auto"),
    "exact": (bool, "Use float32 and no approximation. Slower."),
    "threads": (int, "Default: one for each core, up to 8"),
    "draft_model": (str, "A small model that guesses ahead: auto, none or a name."),
    "timeout_seconds": (float, "How long a model server may stay silent. Default: 120"),
}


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
                kind | None,
                typer.Option(
                    help=text, rich_help_panel=_PANEL.replace("[", "\\["), show_default=False
                ),
            ],
        )
        for name, (kind, text) in _FLAGS.items()
    ]
    wrapper.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in [*own, *shared]}
    return wrapper


def split_target(target: str) -> tuple[Path, int | None]:
    """FILE or FILE:LINE. A file that really has such a name wins."""
    match = re.fullmatch(r"(.+?):(-?\d+)(:\d+)?", target)
    if match is None or os.path.exists(target):  # noqa: PTH110 - this one never raises
        return Path(target), None
    return Path(match[1]), int(match[2])
