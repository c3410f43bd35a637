"""Follows imports to the project's files, by their paths alone."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from falter.evidence.context.files import ParsedFile, ProjectFiles, is_package
from falter.targets import language_of
from falter_anchors.positions import encode
from falter_anchors.syntax.symbols import Symbol

_RE_EXPORTS = 3  # how many are followed
_MOST_PACKAGE_FILES = 12


class Importer:
    def __init__(self, files: ProjectFiles) -> None:
        self._files, self._language = files, files.language
        # The files by the last word of the module that they make.
        self._modules: dict[str, list[tuple[tuple[str, ...], Path]]] = defaultdict(list)
        self._folders: dict[Path, list[Path]] = {}
        for path in (*files.paths, files.own):
            parts, stem = path.parts[:-1], path.name.rpartition(".")[0]
            module = parts if stem in self._language.index_stems else (*parts, stem)
            self._modules[module[-1]].append((module, path))
            if not files.is_test(path):
                self._folders.setdefault(path.parent, []).append(path)

    def imported(self, path: Path, file: ParsedFile) -> Iterator[tuple[Path, Symbol, bool]]:
        """What the file's imports bring in, and whether each thing is asked for by name."""
        for module, name in file.imports:
            named = list(self._named(path, module, name)) if name else []
            yield from ((place, each, True) for place, each in named)
            if not named:
                for place in self._locate(path, module, name):
                    yield from ((place, e, False) for e in self._top(place))
        for place in self._beside(path)[:_MOST_PACKAGE_FILES]:
            yield from ((place, each, True) for each in self._top(place))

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
        return target in self._beside(path) or any(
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
            for place in self._beside(path):
                if encode(name) in self._files.stored(place):
                    yield from ((place, each) for each in self._top(place) if each.name == name)

    def _beside(self, path: Path) -> list[Path]:
        """The files whose names a file sees without an import."""
        others = self._folders.get(path.parent, []) if self._language.shares_folder else []
        return [each for each in others if each != path]

    def _locate(self, path: Path, module: str, name: str = "") -> list[Path]:
        """The files of a module as `path` spells it, or of its submodule `name`."""
        start, words = self._split(path, module)
        words += (name,) if name else ()
        if start:
            wanted = (*start.parts, *words)
            return [place for each, place in self._modules.get(wanted[-1], ()) if each == wanted]
        found = [
            place
            for each, place in self._modules.get(words[-1] if words else "", ())
            if each[-len(words) :] == words and not self._is_inner(Path(*each[: -len(words)]))
        ]
        if self._language.shares_folder and not (found and found[0].stem[:1].isupper()):
            return self._package(words)
        return sorted(found, key=lambda each: -len(os.path.commonpath([each, path])))[:1]

    def _is_inner(self, folder: Path) -> bool:
        """Whether no import starts here: `import json` is not for a package's own json.py."""
        return not self._language.has_braces and is_package(folder, self._language)

    def _package(self, words: tuple[str, ...]) -> list[Path]:
        """The files of the folder that a package's name ends with, or that ends with the name."""
        depth = len(self._files.root.parts)
        for folder, paths in self._folders.items():
            own = folder.parts[depth:]
            shared = min(len(own), len(words))
            if len(words) > 1 and own and own[-shared:] == words[-shared:]:
                return paths[:_MOST_PACKAGE_FILES]
        return []

    def _split(self, path: Path, module: str) -> tuple[Path | None, tuple[str, ...]]:
        """The place from which a relative import counts, and the words that lead on from there."""
        if re.match(r"\.\.?(/|$)", module) and self._language.has_braces:
            place = Path(os.path.normpath(path.parent / module))
            place = place.with_suffix("") if language_of(place.name) else place
            return place.parent if place.name in self._language.index_stems else place, ()
        words = tuple(re.findall(r"[\w-]+", module))
        if dots := len(module) - len(module.lstrip(".")):
            return path.parents[min(dots, len(path.parents)) - 1], words
        if not self._language.has_braces or words[:1] not in (("crate",), ("self",), ("super",)):
            return None, words
        own = path.parent if path.stem in self._language.index_stems else path.with_suffix("")
        if words[0] == "crate":
            own = next((each for each in path.parents if each.name == "src"), self._files.root)
        for _ in range(words.count("super")):
            own = own.parent
        return own, tuple(each for each in words[1:] if each != "super")
