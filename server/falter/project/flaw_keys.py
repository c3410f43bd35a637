"""The part of a result's key that other files can change: the flaws of the function."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from falter.facts import Facts
from falter.facts.files import Modules
from falter.facts.workspace import Workspace, workspace_of
from falter.project.cache import Cache, falter_digest
from falter.project.keys import digest, flaw_key
from falter.project.planning import FilePlan
from falter_anchors.positions import readable


@dataclass(frozen=True)
class _KeptKeys:
    surroundings: str  # a digest of the files and packages that they were found among
    keys: tuple[str, ...]


class FlawKeys:
    """Asks the analyser only if some file has changed, and the model only if its answer has."""

    def __init__(self, records: Cache) -> None:
        self._records, self._surroundings = records, cache(_surroundings)
        self._known: dict[tuple[Path, str], tuple[str, ...]] = {}

    def of(self, plan: FilePlan, number: int) -> str:
        if plan.file.language.name != "python" or not self._records.keeps:
            return ""
        if (file := (plan.file.path, plan.outline.content)) not in self._known:
            self._known[file] = self._find(plan)
        return self._known[file][number]

    def _find(self, plan: FilePlan) -> tuple[str, ...]:
        file, path, choice = plan.file, plan.file.path.resolve(), plan.settings.interpreter
        surroundings = self._surroundings(workspace_of(path, readable(file.source), choice))
        key = digest("flaws", falter_digest(), str(path), plan.outline.content)
        if (kept := self._records.get(key, _KeptKeys)) and kept.surroundings == surroundings:
            return kept.keys
        facts, keys = Facts(path, file.language, choice), list[str]()
        for function in file.functions:
            keys.append(flaw_key(facts, file.syntax, function))
            if facts.problem:  # no kept result is known to hold
                return ("unknown",) * len(file.functions)
        self._records.put(key, _KeptKeys(surroundings, tuple(keys)))
        return tuple(keys)


def _surroundings(workspace: Workspace) -> str:
    return digest(repr(workspace), repr(sorted(Modules(workspace).stamps.items())))
