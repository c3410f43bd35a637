"""The part of a result's key that other code can change: declarations, and the function's flaws."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from falter.evidence.context.used import UsedDeclarations, wants_leads
from falter.facts import Facts
from falter.facts.files import Modules
from falter.facts.workspace import Workspace, workspace_of
from falter.project.cache import Cache, falter_digest
from falter.project.keys import declared_key, digest, flaw_key
from falter.project.planning import FilePlan
from falter_anchors.positions import readable


class OutsideKey(NamedTuple):
    declared: str
    flaws: str  # empty for none


@dataclass(frozen=True)
class _KeptKeys:
    surroundings: str  # a digest of the files and packages that they were found among
    keys: tuple[OutsideKey, ...]


class OutsideKeys:
    """Looks again only if some file has changed, and asks the model only if what it finds has."""

    def __init__(self, records: Cache) -> None:
        self._records, self._surroundings = records, cache(_surroundings)
        self._known: dict[tuple[Path, str], tuple[OutsideKey, ...]] = {}

    def of(self, plan: FilePlan, number: int) -> OutsideKey:
        if not self._records.keeps:
            return OutsideKey("", "")
        if (file := (plan.file.path, plan.outline.content)) not in self._known:
            is_python = plan.file.language.name == "python"
            self._known[file] = self._recall(plan) if is_python else _find(plan)
        return self._known[file][number]

    def _recall(self, plan: FilePlan) -> tuple[OutsideKey, ...]:
        file, path, choice = plan.file, plan.file.path.resolve(), plan.settings.interpreter
        surroundings = self._surroundings(workspace_of(path, readable(file.source), choice))
        is_read = wants_leads(file.path, plan.settings)
        key = digest("outside", falter_digest(), str(path), plan.outline.content, is_read)
        if (kept := self._records.get(key, _KeptKeys)) and kept.surroundings == surroundings:
            return kept.keys
        keys = _find(plan)
        if _UNKNOWN not in keys:
            self._records.put(key, _KeptKeys(surroundings, keys))
        return keys


_UNKNOWN = OutsideKey("unknown", "unknown")  # no kept result is known to hold


def _find(plan: FilePlan) -> tuple[OutsideKey, ...]:
    file, keys = plan.file, []
    facts = Facts(file.path.resolve(), file.language, plan.settings.interpreter)
    is_read = wants_leads(file.path, plan.settings)
    declarations = UsedDeclarations(file.syntax, file.path) if is_read else None
    for function in file.functions:
        flaws = flaw_key(facts, file.syntax, function)
        if facts.problem:
            return (_UNKNOWN,) * len(file.functions)
        keys.append(OutsideKey(declared_key(declarations, function), flaws))
    return tuple(keys)


def _surroundings(workspace: Workspace) -> str:
    return digest(repr(workspace), repr(sorted(Modules(workspace).stamps.items())))
