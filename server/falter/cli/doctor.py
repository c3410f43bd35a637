"""Says whether Falter can work here, without downloading or loading a local model."""

import platform
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from typing import Literal, get_args

from pydantic import BaseModel

from falter.errors import FalterError
from falter.facts import Facts
from falter.models.backend import Capabilities, Monitor, Style
from falter.models.connect import open_backend
from falter.models.files import (
    DEFAULT_MODEL,
    check_name,
    fingerprint,
    is_downloaded,
    locate,
    weight_files,
)
from falter.models.local.devices import choose_device, place
from falter.models.local.load import thread_count
from falter.models.local.memory import available_memory, count_weights
from falter.models.packages import require_local_packages
from falter.profiles import SHIPPED, choose_profile, prompt_of, subject_of
from falter.sandbox.box import why_unavailable
from falter.sandbox.isolation import isolation_name
from falter.settings import Settings
from falter.version import __version__
from falter_anchors.positions import Span
from falter_anchors.risk.profile import Subject
from falter_anchors.syntax.python.language import PYTHON

_LIBRARIES = ("torch", "transformers", "numba", "tree-sitter", "pygls")
_State = Literal["ok", "note", "problem"]


class HealthCheck(BaseModel):
    name: str
    state: _State
    detail: str


def examine(settings: Settings) -> list[HealthCheck]:
    present = (name for name in _LIBRARIES if find_spec(name.replace("-", "_")))
    libraries = ", ".join(f"{name} {version(name)}" for name in present)
    checks = [
        HealthCheck(
            name="falter", state="ok", detail=f"{__version__}, Python {platform.python_version()}"
        ),
        HealthCheck(name="libraries", state="ok", detail=libraries),
    ]
    is_remote = settings.backend != "local" or settings.url
    try:
        for check in _server(settings) if is_remote else _local(settings):
            checks.append(check)
    except FalterError as error:
        checks.append(
            HealthCheck(name="server" if is_remote else "model", state="problem", detail=str(error))
        )
    reason = why_unavailable()
    detail = reason or f"{isolation_name()}; code is run only with the execution evidence"
    state: _State = (
        "ok" if not reason else "problem" if settings.evidence == "execution" else "note"
    )
    return [*checks, _analyser(settings), HealthCheck(name="sandbox", state=state, detail=detail)]


def _analyser(settings: Settings) -> HealthCheck:
    facts, code = Facts(None, PYTHON, settings.interpreter), b"import os\nos.not_a_member\n"
    if facts.flaws(code, Span(0, len(code))):
        detail = f"ty {version('ty')}; looks up Python's attributes and arguments, and runs no code"
        return HealthCheck(name="analyser", state="ok", detail=detail)
    cause = facts.problem.partition(". ")[0] or "ty misses a missing attribute"
    return HealthCheck(name="analyser", state="problem", detail=f"{cause}. Install Falter again.")


def _risk(subjects: list[Subject], settings: Settings) -> HealthCheck:
    """Says whether risk is calibrated. An unloaded model has a subject for each prompt style."""
    found, errors = [], []
    for subject in (*subjects, *(replace(each, activity="project") for each in subjects)):
        try:
            found.append((choose_profile(subject, settings), subject))
        except FalterError as error:
            errors.append(str(error))
    if errors and not (settings.profile and found):
        return HealthCheck(name="risk", state="problem", detail=errors[0])
    fitted = {subject.activity: each for each, subject in found if each.is_fitted_for(subject)}
    if not fitted:
        detail = (
            "not calibrated for this model, so risks only rank; `falter calibrate` fits a profile"
        )
        return HealthCheck(name="risk", state="note", detail=detail)
    parts = [
        f"{'in projects, ' * (activity == 'project')}calibrated on {each.profile.fitted_on}"
        + ("" if each.path.parent == SHIPPED else f" ({each.path})")
        for activity, each in fitted.items()
    ]
    if "project" not in fitted:
        parts.append("in a project, risks only rank until `falter calibrate --project PATH`")
    return HealthCheck(name="risk", state="ok", detail="; ".join(parts))


def _local(settings: Settings) -> Iterator[HealthCheck]:
    from falter.cache import cache_folder
    from falter.models.local.int8.processor import instruction_set

    require_local_packages()
    device = choose_device(settings)
    if device == "cpu":
        kernels = instruction_set() and not settings.exact
        device += f", {thread_count(settings)} threads, "
        device += f"int8 kernels for {instruction_set()}" if kernels else "float32"
    yield HealthCheck(name="device", state="ok", detail=device)
    free = available_memory()
    yield HealthCheck(name="memory", state="ok", detail=f"{free / 1e9:.1f} GB free")
    yield HealthCheck(name="cache", state="ok", detail=str(cache_folder()))

    name = settings.model or DEFAULT_MODEL
    if not is_downloaded(name):
        check_name(name)
        detail = f"{name} is not on this machine. The first job will try to download it."
        yield HealthCheck(name="model", state="note", detail=detail)
        return
    path = locate(name, Monitor())
    size = sum(file.stat().st_size for file in weight_files(path))
    detail = f"{name}, {size / 1e9:.1f} GB on disk"
    try:
        placement = place(name, path, count_weights(path), settings)
    except FalterError as error:  # it names a smaller model that fits
        yield HealthCheck(name="model", state="problem", detail=str(error))
    else:
        detail += f", runs in {placement.precision} on {placement.device}"
        yield HealthCheck(name="model", state="ok", detail=detail)
    styles = get_args(Style) if settings.prompt_style == "auto" else [settings.prompt_style]
    yield _risk(
        [Subject(name, fingerprint(path), "", prompt_of(each)) for each in styles], settings
    )


def _server(settings: Settings) -> Iterator[HealthCheck]:
    from falter.models.remote import detect

    if settings.backend == "local":
        kind = detect(settings.url, min(settings.timeout_seconds, 10))
        settings = settings.model_copy(update={"backend": kind})
    with closing(open_backend(settings, Monitor())) as backend:
        able = backend.capabilities
        yield HealthCheck(
            name="server", state="ok", detail=f"use it with --backend {settings.backend}"
        )
        detail = f"{backend.name}, {able.style} prompts, {able.window} tokens of context"
        yield HealthCheck(name="model", state="ok", detail=detail)
        yield from _jobs(able)
        yield _risk([subject_of(backend)], settings)


def _jobs(able: Capabilities) -> Iterator[HealthCheck]:
    yield HealthCheck(
        name="generate", state="ok", detail=f"with {able.top_k} alternatives for each token"
    )
    if able.scores_text:
        yield HealthCheck(
            name="regenerate", state="ok", detail="branches from the code as it stands"
        )
    else:
        detail = "branches from what the model would write there, since it cannot read your code"
        yield HealthCheck(name="regenerate", state="ok", detail=detail)
    for name, has, others in (
        ("scoring given text", able.scores_text, "llama.cpp, vLLM and the local backend have it"),
        ("hidden states", able.hidden_states, "only the local backend has them"),
    ):
        yield HealthCheck(
            name=name, state="ok" if has else "note", detail="yes" if has else f"no; {others}"
        )
