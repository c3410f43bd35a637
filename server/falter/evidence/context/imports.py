"""Follows imports to the project's files, by their paths alone."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from falter.evidence.context.files import ParsedFile, ProjectFiles, is_package
from falter_anchors.syntax.symbols import Symbol

_RE_EXPORTS = 3  # how many are followed


class Importer:
    def __init__(self, files: ProjectFiles) -> None:
        self._files, self._language = files, files.language
        # The files by the last word of the module that they make.
        self._modules: dict[str, list[tuple[tuple[str, ...], Path]]] = defaultdict(list)
        for path in (*files.paths, files.own):
            parts, stem = path.parts[:-1], path.name.rpartition(".")[0]
            module = parts if stem in self._language.index_stems else (*parts, stem)
            self._modules[module[-1]].append((module, path))

    def imported(self, path: Path, file: ParsedFile) -> Iterator[tuple[Path, Symbol, bool]]:
        """What the file's imports bring in, and whether each thing is asked for by name."""
        for module, name in file.imports:
            named = list(self._named(path, module, name)) if name else []
            yield from ((place, each, True) for place, each in named)
            if not named:
                for place in self._locate(path, module, name):
                    yield from ((place, e, False) for e in self._top(place))

    def find(self, path: Path, file: ParsedFile, name: str) -> Iterator[tuple[Path, Symbol]]:
        """What a name stands for in a file."""
        return self._within(path, file, name, _RE_EXPORTS)

    def reaches(self, path: Path, file: ParsedFile, target: Path) -> bool:
        """Whether the file imports `target`, or a package that holds it."""
        places = (
            place
            for module, name in file.imports
            for each in {"", name}
            for place in self._locate(path, module, each)
        )
        stems = self._language.index_stems
        return any(
            each == target or (each.stem in stems and target.is_relative_to(each.parent))
            for each in places
        )

    def _top(self, path: Path) -> list[Symbol]:
        file = self._files.parsed(path) if path != self._files.own else None
        return [each for each in file.symbols if not each.parents] if file else []

    def _named(
        self, path: Path, module: str, name: str, hops: int = _RE_EXPORTS
    ) -> Iterator[tuple[Path, Symbol]]:
        for place in self._locate(path, module):
            if place != self._files.own and (file := self._files.parsed(place)):
                yield from self._within(place, file, name, hops - 1)

    def _within(
        self, path: Path, file: ParsedFile, name: str, hops: int
    ) -> Iterator[tuple[Path, Symbol]]:
        own = [each for each in file.symbols if not each.parents and each.name == name]
        yield from ((path, each) for each in own)
        if hops and not own:
            for module, taken in file.imports:
                if taken in (name, ""):
                    yield from self._named(path, module, name, hops)

    def _locate(self, path: Path, module: str, name: str = "") -> list[Path]:
        """The files of a module as `path` spells it, or of its submodule `name`."""
        words = (*re.findall(r"[\w-]+", module), *filter(None, [name]))
        if dots := len(module) - len(module.lstrip(".")):
            wanted = (*path.parts[:-dots], *words) or ("",)
            return [place for each, place in self._modules.get(wanted[-1], ()) if each == wanted]
        found = [
            place
            for each, place in self._modules.get(words[-1] if words else "", ())
            if each[-len(words) :] == words
            # Or else `import json` would lead to a package's own json.py.
            and not is_package(Path(*each[: -len(words)]), self._language)
        ]
        return sorted(found, key=lambda each: -len(os.path.commonpath([each, path])))[:1]
