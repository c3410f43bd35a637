"""One text among the project's files and packages."""

import re
from functools import cached_property
from pathlib import Path

from falter.facts.analyser import Analyser
from falter.facts.certainty.classes import ASSIGNMENT, ClassText, Hierarchy
from falter.facts.files import read
from falter_anchors.positions import readable
from falter_anchors.syntax.definitions import around, find_definitions
from falter_anchors.syntax.tree import Syntax

_OF_A_MOCK = re.compile(r"assert_\w*(call|await)|call(ed$|_count|_args)|return_value|side_effect")


class Surroundings:
    def __init__(self, analyser: Analyser, path: Path | None, syntax: Syntax) -> None:
        self.analyser, self.path, self.syntax = analyser, path, syntax

    @cached_property
    def texts(self) -> list[str]:
        """The project's files, with this one first."""
        others = self.analyser.modules.texts() if self.path else ()
        return [readable(self.syntax.source), *(e for name, e in others if name != str(self.path))]

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.texts)

    def text_of(self, file: Path) -> str:
        is_own = file == self.analyser.name_of(self.path)
        return readable(self.syntax.source) if is_own else read(file)

    def is_foreign(self, file: Path) -> bool:
        analyser = self.analyser
        return str(file) not in analyser.modules.stamps and file != analyser.name_of(self.path)

    def class_at(self, offset: int) -> str:
        classes = [each for each in find_definitions(self.syntax) if not each.is_function]
        names = (each.name for each in reversed(around(classes, self.syntax, offset)))
        return next(names, "object")

    def is_open(self, lineage: list[ClassText], hierarchy: Hierarchy) -> bool:
        """Whether one of the classes makes members as it runs, or has a base that might."""
        outside = (
            each.package_of(base)
            for each in lineage
            for base in each.bases
            if not hierarchy.named(base.rpartition(".")[2])
        )
        return any(each.is_dynamic for each in lineage) or not all(
            self._is_typed(package) for package in outside if package
        )

    def is_set_from_outside(self, name: str, owners: list[str]) -> bool:
        """Whether this file, or one that names an owner, gives some object such an attribute."""
        assigned = rf"(?m)^[ \t]*[\w.\[\]()]*(?<!\bself)\.{name}{ASSIGNMENT}"
        named = rf"((set|has|get)attr|__setattr__|patch\.object)\([^\n]*[\"']{name}[\"']"
        own, *others = self.texts
        near = (own, *(e for e in others if name in e and any(each in e for each in owners)))
        return bool(_OF_A_MOCK.match(name)) or any(
            re.search(f"{assigned}|{named}", e) for e in near
        )

    def _is_typed(self, package: str) -> bool:
        marks = (f"{package}/py.typed", f"{package}-stubs")
        return any((e / mark).exists() for e in self.analyser.workspace.packages for mark in marks)


def is_declared(file: Path) -> bool:
    """Whether a library vouches that its declarations are complete."""
    return file.suffix == ".pyi" or any((each / "py.typed").exists() for each in file.parents)
