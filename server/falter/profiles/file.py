"""A profile as a JSON file."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from falter.atomic import write_atomically
from falter.errors import FalterError
from falter_anchors.evidence import TIERS, Tier
from falter_anchors.risk.estimate import FUNCTION, LINE, READ_FUNCTION, READ_LINE
from falter_anchors.risk.features import usable
from falter_anchors.risk.profile import Profile, Sensitivity, TierModel

FORMAT_VERSION = 1
_ADAPTER = TypeAdapter(Profile)
_DIGITS = 4


def read_profile(path: Path) -> Profile:
    try:
        raw = json.loads(path.read_text("utf-8-sig"), parse_float=_finite, parse_constant=_finite)
        version = raw.get("version") if isinstance(raw, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise FalterError(
                f"The profile {path} has format {version}, and this Falter reads up to "
                f"{FORMAT_VERSION}. Upgrade Falter, or run `falter calibrate` again."
            )
        profile = _ADAPTER.validate_python(raw)
        flaw = next(_flaws(profile), None)
    except OSError as error:
        raise FalterError(
            f"Cannot read the profile {path}: {error.strerror}. Correct the path, or leave it out."
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        flaw = f"{'.'.join(map(str, first['loc'])) or 'the file'}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        flaw = str(error)
    if flaw:
        raise damaged(path, flaw)
    return profile


def damaged(path: Path, flaw: str) -> FalterError:
    return FalterError(
        f"The profile {path} is damaged ({flaw[:120]}). Delete it, or make it again with "
        "`falter calibrate`."
    )


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


def _flaws(profile: Profile) -> Iterator[str]:
    reads = profile.subject.activity == "reading"
    yield from _tier_flaws(profile.tiers, reads, has_states=False)
    if profile.probes:
        if reads or not profile.subject.weights:
            yield f"a {'reading' if reads else 'generic'} profile cannot have probes"
        yield from _tier_flaws(profile.probes.tiers, reads, has_states=True)


def _tier_flaws(tiers: dict[Tier, TierModel], reads: bool, has_states: bool) -> Iterator[str]:
    known = (READ_FUNCTION, READ_LINE) if reads else (FUNCTION, LINE)
    yield from (f"it lacks the {tier} tier" for tier in TIERS if tier not in tiers)
    for tier, model in tiers.items():
        for name in set(get_args(Sensitivity)) - model.thresholds.keys():
            yield f"the {tier} tier lacks a threshold for {name}"
        for formula, features in zip((model.function, model.line), known, strict=True):
            for name in formula.terms.keys() - usable(features, tier, has_states):
                yield f"the {tier} tier has no feature {name}"


def write_profile(profile: Profile, path: Path) -> None:
    text = json.dumps(_rounded(_ADAPTER.dump_python(profile)), indent=1)
    # A term, a threshold or a probe's weights go on one line, so that the file can be read.
    text = re.sub(r"\{\n[^{}\[\]]*\}|\[\n[^{}\[\]]*\]", lambda m: re.sub(r"\n *", " ", m[0]), text)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, f"{text}\n".encode())
    except OSError as error:
        raise FalterError(
            f"Cannot write the profile {path}: {error.strerror}. Choose another place with "
            "--output; the corpus is kept, so that will be quick."
        ) from error


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(each) for key, each in value.items()}
    if isinstance(value, tuple):
        return [_rounded(each) for each in value]
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value
