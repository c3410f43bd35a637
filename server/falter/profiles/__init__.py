"""Finds the risk profile for a model: the user's own, one that Falter ships, or the generic one."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import xxhash

from falter.cache import data_folder
from falter.errors import FalterError
from falter.models.backend import Backend, Style
from falter.profiles.file import read_profile
from falter.settings import Settings
from falter_anchors.risk.profile import Activity, Profile, Subject

PROMPT_VERSION = 1  # a profile holds for one wording, so raise this with any change in prompts.py
READING_VERSION = 2  # the same, for what `check` reads and how often
SHIPPED = Path(__file__).parent / "shipped"
GENERIC = SHIPPED / "generic.json"


@dataclass(frozen=True)
class ChosenProfile:
    profile: Profile
    path: Path

    @property
    def is_generic(self) -> bool:
        return not self.profile.subject.weights

    def is_fitted_for(self, subject: Subject) -> bool:
        """Whether the weights, the prompt, the activity and the precision all match."""
        return key_of(self.profile.subject) == key_of(subject)


def subject_of(backend: Backend, activity: Activity = "generating") -> Subject:
    prompt = prompt_of(backend.capabilities.style)
    return Subject(backend.name, backend.weights, backend.quantisation, prompt, activity)


def prompt_of(style: Style) -> str:
    return f"{style} {PROMPT_VERSION}"


def key_of(subject: Subject) -> str:
    """A profile's file name. Precisions that pass the fidelity gate share one: not bfloat16."""
    words = f"{subject.weights} {subject.prompt} {subject.activity}"
    words += f" {READING_VERSION}" * (subject.activity == "reading")
    is_coarse = subject.quantisation == "bfloat16"
    return xxhash.xxh3_64_hexdigest((f"{words} bfloat16" if is_coarse else words).encode())


def own_path(subject: Subject) -> Path:
    return data_folder() / "profiles" / f"{key_of(subject)}.json"


def choose_profile(subject: Subject, settings: Settings) -> ChosenProfile:
    """The named profile, else the user's own, else a shipped one, else the generic one."""
    generic = next(
        each
        for each in _shipped()
        if each.is_generic and each.profile.subject.activity == subject.activity
    )
    if settings.profile == "generic":
        return generic
    chosen = _read(Path(settings.profile).expanduser()) if settings.profile else None
    if chosen and not _serves(chosen, subject.activity):
        chosen = None
    if chosen is None and not os.path.exists(own_path(subject)):  # noqa: PTH110 - never raises
        found = (each for each in _shipped() if each.is_fitted_for(subject))
        return next(found, generic)
    chosen = chosen or _read(own_path(subject))
    if not chosen.is_generic and chosen.profile.subject.weights != subject.weights:
        raise FalterError(
            f"The profile {chosen.path} was fitted for {_describe(chosen.profile.subject)}, not "
            f"for {_describe(subject)}. Leave it out, or run `falter calibrate` for this model."
        )
    return chosen


def _serves(chosen: ChosenProfile, activity: Activity) -> bool:
    """Whether a named profile applies. Reading measures all that writing does, and more."""
    if activity == "reading":
        return chosen.profile.subject.activity == activity or chosen.is_generic
    return chosen.profile.subject.activity != "reading"


def _read(path: Path) -> ChosenProfile:
    return ChosenProfile(read_profile(path), path)


def _describe(subject: Subject) -> str:
    weights = (
        f"weights {subject.weights[:8]}, " if re.fullmatch("[0-9a-f]+", subject.weights) else ""
    )
    return f"{subject.model} ({weights}{subject.activity}, prompt {subject.prompt})"


@cache
def _shipped() -> list[ChosenProfile]:
    return [_read(path) for path in sorted(SHIPPED.glob("*.json"))]
