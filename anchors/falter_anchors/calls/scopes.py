"""What the names in a hint stand for, in the function's file and in the files that it imports."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from falter_anchors.calls.callee import Function, statements
from falter_anchors.calls.literals import parse_file

_MOST_HOPS = 6  # re-exports to follow


@dataclass(frozen=True)
class Neighbours:
    """Lets hints name classes from the rest of the project. Only `read` touches the disk."""

    path: Path  # of the function's file
    read: Callable[[Path], bytes]  # raises OSError, as `Path.read_bytes` does

    def source(self, path: Path) -> bytes | None:
        try:
            return self.read(path)
        except OSError:
            return None


@dataclass
class ModuleTable:
    """The files that have been read for one function."""

    neighbours: Neighbours | None
    root: Path = Path()
    # The function's own is first.
    scopes: dict[str, "ModuleScope | None"] = field(default_factory=dict)
    # The statement that makes a name visible, for names that the function's file lacks.
    setup: dict[str, str] = field(default_factory=dict)

    def scope(self, name: str) -> "ModuleScope | None":
        if name not in self.scopes and self.neighbours and name:
            self.scopes[name] = None
            stem = self.root.joinpath(*name.split("."))
            for path in (stem / "__init__.py", stem.with_suffix(".py")):
                source = self.neighbours.source(path)
                if source is not None and (module := _parse(source)):
                    self.scopes[name] = ModuleScope(module, self, name, path.stem == "__init__")
                    break
        return self.scopes.get(name)


@lru_cache(maxsize=64)
def _parse(source: bytes) -> ast.Module | None:
    return parse_file(source)[1]


def home_scope(module: ast.Module, neighbours: Neighbours | None) -> "ModuleScope":
    modules, name, is_package = ModuleTable(neighbours), "", False
    if neighbours:
        root = neighbours.path.parent
        while root != root.parent and neighbours.source(root / "__init__.py") is not None:
            root = root.parent
        modules.root, is_package = root, neighbours.path.stem == "__init__"
        name = ".".join(neighbours.path.relative_to(root).with_suffix("").parts)
        name = name.removesuffix(".__init__")
    modules.scopes[name] = scope = ModuleScope(module, modules, name, is_package)
    return scope


class ModuleScope:
    """The top level of one file."""

    def __init__(
        self, module: ast.Module, modules: ModuleTable, name: str, is_package: bool
    ) -> None:
        self.modules, self._name = modules, name
        self._package = name.split(".")[: None if is_package else -1]
        self.classes: dict[str, ast.ClassDef] = {}
        self.aliases: dict[str, ast.expr] = {}
        self._origins: dict[str, str] = {}  # of imported names, in full
        self._stars: list[str] = []
        self._functions: set[str] = set()
        # Not those under `if TYPE_CHECKING`, which are absent when the code runs.
        self._sure: set[str] = set()
        for each in statements(module.body):
            match each:
                case ast.ClassDef(bound):
                    self.classes[bound] = each
                case ast.Assign([ast.Name(bound)], value):
                    self.aliases[bound] = value
                case ast.AnnAssign(ast.Name(bound), _, ast.expr() as value):
                    self.aliases[bound] = value
                case ast.Import() | ast.ImportFrom():
                    self._add_import(each, is_sure=each in module.body)
                case _ if isinstance(each, Function):
                    self._functions.add(each.name)
                case _ if type(each).__name__ == "TypeAlias":  # Python 3.12's `type X = ...`
                    self.aliases[vars(each)["name"].id] = vars(each)["value"]

    def _add_import(self, node: ast.Import | ast.ImportFrom, is_sure: bool) -> None:
        for alias in node.names:
            origin = alias.name if alias.asname else alias.name.partition(".")[0]
            local = alias.asname or origin
            if isinstance(node, ast.ImportFrom):
                above = self._package[: len(self._package) + 1 - node.level] if node.level else []
                origin = ".".join([*above, *filter(None, [node.module]), alias.name])
            if local == "*":
                self._stars.append(origin.removesuffix(".*"))
            else:
                self._origins[local] = origin
                self._sure |= {local} if is_sure else set()

    @property
    def home(self) -> "ModuleScope":
        return next(iter(self.modules.scopes.values())) or self

    def origin(self, dotted: str) -> str:
        """An imported name in full, or empty if it is not imported."""
        first, dot, rest = dotted.partition(".")
        return f"{self._origins[first]}{dot}{rest}" if first in self._origins else ""

    def find(
        self, dotted: str, hops: int = 0
    ) -> "tuple[ModuleScope, ast.ClassDef | ast.expr] | None":
        """The class or the aliased hint that a name stands for, and where it is written."""
        if found := self.classes.get(dotted) or self.aliases.get(dotted):
            return self, found
        places = [self.origin(dotted), *(f"{each}.{dotted}" for each in self._stars)]
        for module, _, name in (each.rpartition(".") for each in places if hops < _MOST_HOPS):
            if (scope := self.modules.scope(module)) and (far := scope.find(name, hops + 1)):
                return far
        return None

    def is_visible(self, dotted: str) -> bool:
        return self is self.home and dotted.partition(".")[0] in self._sure

    def spell_class(self, dotted: str) -> str:
        """How the function's file can name a class of this one."""
        if self is self.home:
            return dotted
        home, node = self.home, self.classes.get(dotted)
        if home.is_visible(dotted) and home.find(dotted) == (self, node):
            return dotted
        statement = f"from {self._name} import {dotted}"
        is_taken = dotted in {*home.classes, *home.aliases, *home._functions, *home._sure}
        if not is_taken and self.modules.setup.setdefault(dotted, statement) == statement:
            return dotted
        return f"__import__({self._name!r}, fromlist='_').{dotted}"

    def spell(self, module: str, name: str) -> str:
        """How the function's file can name something from a library."""
        home = self.home
        local = {origin: each for each, origin in home._origins.items() if each in home._sure}
        return local.get(f"{module}.{name}") or (
            f"{local.get(module, f'__import__({module!r})')}.{name}"
        )
