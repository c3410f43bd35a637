"""Keeps each function's result, under a key that is found without loading a local model."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from falter.cache import data_folder
from falter.errors import FalterError
from falter.facts import Facts
from falter.models.files import fingerprint
from falter.models.local.load import obtain
from falter.project.cache import Cache, falter_digest
from falter.project.keys import digest, reading_key
from falter.project.outside_keys import OutsideKeys
from falter.project.planning import FilePlan
from falter.project.project import Project
from falter.result import Result, moved, spans_of
from falter.settings import Settings
from falter_anchors.assessment import ScoredTrace
from falter_anchors.positions import Edit, Span
from falter_anchors.syntax.tree import WORD

_BESIDE_WEIGHTS = (
    *("config.json", "chat_template.jinja", "tokenizer_config.json", "tokenizer.json"),
    *("tokenizer.model", "vocab.json", "merges.txt"),
)


@dataclass(frozen=True)
class Identity:
    model: str  # as the user knows it
    settings: Settings  # with digests of the model and the profile in place of their names


class ResultCache:
    """A result is kept with offsets from its function's first line, so it follows a move."""

    def __init__(self, records: Cache, identify: Callable[[Settings], Identity]) -> None:
        self._records, self.identify = records, cache(identify)
        self._outside = OutsideKeys(records)

    def has(self, plan: FilePlan, number: int) -> bool:
        return any(key in self._records for key in self._keys(plan, number))

    def get(self, plan: FilePlan, number: int) -> Result | None:
        anywhere, here = self._keys(plan, number)
        kept = self._records.get(anywhere, Result) or self._records.get(here, Result)
        start = plan.outline.functions[number].span.start
        result = kept and moved(kept, start)
        return result if result and _fixes_resolve(plan, result) else None

    def put(self, plan: FilePlan, number: int, result: Result) -> None:
        """Keeps a result, unless it tells of a passing failure, or of running the code."""
        assessment, own = result.assessment, plan.outline.functions[number].span
        is_partial = assessment.not_compared or assessment.not_resolved
        if result.has_failed or is_partial or plan.settings.evidence == "execution":
            return
        kept, spans = moved(result, -own.start), spans_of(result)
        # Whether a function parses can depend on the rest of its file.
        is_broken = any(each.finding.code == "syntax-error" for each in assessment.candidates)
        anywhere, here = self._keys(plan, number)
        self._records.put(anywhere if all(map(own.covers, spans)) and not is_broken else here, kept)

    def put_remote(self, plan: FilePlan, number: int, result: Result) -> None:
        """Another machine may lack the project's files, and so a flaw's fix."""
        if not self._outside.of(plan, number).flaws:
            self.put(plan, number, result)

    def _keys(self, plan: FilePlan, number: int) -> tuple[str, str]:
        """The key of a result that holds anywhere, and of one that holds only in this file."""
        settings = self.identify(plan.settings).settings
        function = plan.outline.functions[number].key + "".join(self._outside.of(plan, number))
        key = reading_key(settings, function)
        return key, digest(key, plan.outline.content, number)


def without_trace(result: Result) -> Result:
    """A reading as it is kept, and as it goes between machines: with neither tokens nor code."""
    return replace(
        result,
        edit=Edit(Span(result.span.start, result.span.start), b""),
        assessment=replace(result.assessment, trace=ScoredTrace()),
    )


def note_file(records: Cache, path: Path) -> None:
    """Tells editors that this file has results, which are worth looking for when it is opened."""
    if not has_results(records, path):
        records.put(_file_key(path), True)


def has_results(records: Cache, path: Path) -> bool:
    return bool(records.get(_file_key(path), bool))


def _file_key(path: Path) -> str:
    return digest("checked", os.path.realpath(path))


def _fixes_resolve(plan: FilePlan, result: Result) -> bool:
    """A lead's fix may name what another file has lost since. The key covers only what is used."""
    source, span = plan.file.source, result.span
    leads = (each for each in result.assessment.findings if each.code == "unexpected-code")
    edits = [fix.edit for each in leads for fix in each.fixes]
    for edit in (e for e in edits if {*WORD.findall(e.text)} - {*WORD.findall(e.span.of(source))}):
        facts = Facts(plan.file.path.resolve(), plan.file.language, plan.settings.interpreter)
        after = facts.flaws(edit.apply(source), Span(span.start, span.end + edit.growth))
        if len(after) > len(facts.flaws(source, span)):
            return False
    return True


def identify(project: Project, settings: Settings) -> Identity:
    """Finds all that a result depends on besides the code."""
    if settings.backend == "local" and not settings.url:
        name = settings.model_name
        try:
            path = obtain(name, settings, project.monitor)
            weights = digest(fingerprint(path), *(_content(path / e) for e in _BESIDE_WEIGHTS))
        except OSError as error:
            raise FalterError(
                f"Cannot read the model {name}: {error.strerror}. Check its permissions."
            ) from error
    else:
        served = project.backend(settings)
        name, weights = served.name, f"{served.weights} {served.quantisation}"
    digests = {"model": digest(falter_digest(), weights), "profile": _profiles(settings.profile)}
    return Identity(name, settings.model_copy(update=digests))


def _profiles(named: str) -> str:
    """A digest of all the user's profiles, since only the loaded model tells which applies."""
    if named == "generic":
        return named
    own = sorted(data_folder().glob("profiles/*.json"))
    return digest(bool(named), *map(_content, [Path(named).expanduser(), *own]))


def _content(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():
            return path.read_bytes()
    return b""
