"""The one schema of settings, and the order in which their sources apply."""

import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel, to_snake

from falter.errors import FalterError
from falter.models.files import is_downloaded, local_path

BackendName = Literal["local", "llamacpp", "ollama", "openai"]
EvidenceLevel = Literal["auto", "trace", "agreement", "execution"]
Mode = Literal["direct", "reasoning"]
Device = Literal["auto", "cpu", "cuda", "mps"]
Sensitivity = Literal["quiet", "balanced", "thorough"]
SecondOpinion = Literal["none", "direct", "cot", "pal", "sbsc"]
PromptStyle = Literal["auto", "chat", "base", "infill"]


class Settings(BaseModel):
    """Every setting. See docs/reference/settings.md."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, populate_by_name=True
    )

    model: str = ""  # empty: the default model, or whichever one the server runs
    backend: BackendName = "local"
    url: str = ""
    evidence: EvidenceLevel = "auto"
    sensitivity: Sensitivity = "balanced"
    profile: str = ""  # empty: whichever was fitted for the model
    interpreter: str = ""  # that runs the code; empty: the project's own
    seed: int = Field(default=0, ge=0, lt=2**31)
    mode: Mode = "direct"
    heal: bool = False
    repair_tokens: int = Field(default=500, ge=0, le=10**6)
    second_opinion: SecondOpinion = "none"
    max_tokens: int = Field(default=400, ge=1)
    context_tokens: int = Field(default=1500, ge=0)
    prompt_style: PromptStyle = "auto"
    device: Device = "auto"
    exact: bool = False
    threads: int = Field(default=0, ge=0, le=256)
    draft_model: str = "auto"
    timeout_seconds: float = Field(default=120, gt=0, le=10**6)
    idle_seconds: float = Field(default=900, gt=0, le=10**9)
    code_lens: bool = True
    inline_completion: bool = False
    check_on_save: bool = False
    check_on_paste: bool = False

    def for_reading(self) -> "Settings":
        """Checking tries its alternatives within the trace tier, so `auto` adds nothing."""
        return self.model_copy(update={"evidence": "trace"}) if self.evidence == "auto" else self


def resolve_settings(
    project: Path | None, chosen: Mapping[str, Any], complain: Callable[[str], None]
) -> Settings:
    """The user's choices, over the nearest pyproject.toml above `project`, over the defaults.

    A bad value goes to `complain`, and is left out.
    """
    values = _project_values(project, complain) if project else {}
    values |= _valid(chosen, "", complain)
    return Settings(**values)


def refuse(problem: str) -> None:
    """A `complain` for callers that stop at the first bad setting."""
    raise FalterError(problem)


def _valid(raw: Mapping[str, Any], where: str, complain: Callable[[str], None]) -> dict[str, Any]:
    values = {}
    for key, value in raw.items():
        name = to_snake(key.replace("-", "_"))
        if name not in Settings.model_fields:
            known = ", ".join(Settings.model_fields)
            complain(f"There is no setting {key!r}{where}. Remove it, or use one of: {known}.")
        elif value is not None:
            try:
                values[name] = getattr(Settings(**{name: value}), name)
            except ValidationError as error:
                complain(f"{key} cannot be {value!r}{where}. {error.errors()[0]['msg']}.")
    return values


def _project_values(start: Path, complain: Callable[[str], None]) -> dict[str, Any]:
    start = Path(os.path.realpath(start))
    candidates = (folder / "pyproject.toml" for folder in (start, *start.parents))
    path = next(filter(os.path.isfile, candidates), None)  # unlike Path.is_file, it never raises
    if path is None:
        return {}
    try:
        tools = tomllib.loads(path.read_text("utf-8-sig")).get("tool", {})
    except (OSError, ValueError) as error:
        complain(f"Cannot read the settings in {path}: {error}. Correct that file.")
        return {}
    table = tools.get("falter", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        complain(f"tool.falter in {path} is not a table. Write it as [tool.falter].")
        return {}
    values = _valid(table, f" in {path}", complain)
    for name in values.keys() & {"model", "draft_model"}:
        if values[name] and (local := local_path(values[name], path.parent)):
            values[name] = str(local)
    if values.get("profile") not in (None, "", "generic"):
        values["profile"] = str(path.parent / values["profile"])
    for name in [name for name, value in values.items() if _needs_the_user(name, value)]:
        complain(
            f"A project's file may not set {name} = {values.pop(name)!r} ({path}). "
            "Remove it there, and give it as a flag or in your own editor settings."
        )
    return values


def _needs_the_user(name: str, value: Any) -> bool:
    """A cloned repository must not run code, send it anywhere, or start a download."""
    if name in ("model", "draft_model"):
        words = ("", "auto", "none") if name == "draft_model" else ("",)
        return value not in words and not is_downloaded(value)
    # These would load the model before the user has asked for anything.
    unasked = ("inline_completion", "check_on_save", "check_on_paste")
    switches = (("evidence", "execution"), *((each, True) for each in unasked))
    return name in ("url", "backend", "interpreter") or (name, value) in switches
