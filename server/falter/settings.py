"""The one schema of settings, and the order in which their sources apply."""

import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel, to_snake

from falter.errors import FalterError
from falter.models.files import DEFAULT_MODEL, is_downloaded, local_path

BackendName = Literal["local", "llamacpp", "ollama", "openai"]
EvidenceLevel = Literal["auto", "trace", "agreement", "execution"]
Mode = Literal["direct", "reasoning"]
Device = Literal["auto", "cpu", "cuda", "mps"]
Sensitivity = Literal["quiet", "balanced", "thorough"]
SecondOpinion = Literal["none", "direct", "cot", "pal", "sbsc"]
PromptStyle = Literal["auto", "chat", "base", "infill"]


class Settings(BaseModel):
    """Every setting; see docs/reference/settings.md. One with a description is also a flag."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", alias_generator=to_camel, populate_by_name=True
    )

    model: str = Field(
        default="",  # a server is then asked which one it runs
        description=f"A name on huggingface.co, a folder or a GGUF file. Default: {DEFAULT_MODEL}",
    )
    backend: BackendName = Field(default="local", description="Where the model runs.")
    url: str = Field(default="", description="The address of the model server.")
    evidence: EvidenceLevel = Field(
        default="auto", description="With execution, the code is run in a sandbox."
    )
    sensitivity: Sensitivity = Field(default="balanced", description="How readily to warn.")
    profile: str = Field(
        default="", description="A risk profile's file, or generic. Default: the one for the model"
    )
    interpreter: str = Field(
        default="", description="The Python that runs the code. Default: the project's own"
    )
    tests: bool = Field(default=True, description="With execution, run the project's tests too.")
    test_leads: bool = Field(
        default=False, description="While checking, have the model read test files too."
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="For samples and inputs.")
    mode: Mode = Field(
        default="direct", description="With reasoning, the model plans in words first."
    )
    watch: bool = Field(
        default=True, description="While generating, take back names that do not exist."
    )
    heal: bool = Field(
        default=False, description="While generating, repair code that is seen to fail."
    )
    repair_tokens: int = Field(
        default=500, ge=0, le=10**6, description="The most tokens for repairing one function."
    )
    second_opinion: SecondOpinion = Field(
        default="none", description="With execution, ask what calls should give."
    )
    max_tokens: int = Field(
        default=400, ge=1, description="The most tokens to write for one function."
    )
    context_tokens: int = Field(
        default=1500, ge=0, description="The most tokens of the file and its project to show."
    )
    prompt_style: PromptStyle = Field(
        default="auto", description="The kind of prompt that the model takes."
    )
    device: Device = Field(default="auto", description="What a local model runs on.")
    exact: bool = Field(default=False, description="Use float32 and no approximation. Slower.")
    threads: int = Field(default=0, ge=0, le=256, description="Default: one for each core, up to 8")
    draft_model: str = Field(
        default="auto", description="A small model for speculative decoding: auto, none or a name."
    )
    timeout_seconds: float = Field(
        default=120, gt=0, le=10**6, description="How long a model server may stay silent."
    )
    idle_seconds: float = Field(default=900, gt=0, le=10**9)
    code_lens: bool = True
    inline_completion: bool = False
    check_on_save: bool = False
    check_on_paste: bool = False

    @property
    def model_name(self) -> str:
        """Empty where only the server can tell."""
        return self.model or (DEFAULT_MODEL if self.backend == "local" else "")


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
    """Whether a project's file may not set this: it would run code, send it, or download."""
    if name in ("model", "draft_model"):
        words = ("", "auto", "none") if name == "draft_model" else ("",)
        return value not in words and not is_downloaded(value)
    # These would load the model before the user has asked for anything.
    unasked = ("inline_completion", "check_on_save", "check_on_paste")
    switches = (("evidence", "execution"), *((each, True) for each in unasked))
    return name in ("url", "backend", "interpreter") or (name, value) in switches
