"""Classes as the text of some files shows them, matched by name alone.

This only ever withdraws a flaw, so it may take two classes for one, and must be quick.
"""

import builtins
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

ASSIGNMENT = r"(?: *: *\S| *=[^=]|(?:, *[\w.]+)+ = )"  # what follows its target
PARAMETERS = r"\((?:[^()]|\([^()]*\))*\)"
_LONGEST_DECORATORS = 600  # characters
_HEAD = re.compile(r"class[ \t]+(\w+)(?:\[[^\n]*?\])?[ \t]*(?:\(((?:[^()]|\([^()]*\))*)\))?[ \t]*:")
_ANY_MEMBER = re.compile(
    r"setattr(__)?\((self|cls|\w+,\s*[a-z_]\w*,)|__dict__(\.update|\.setdefault|\[| *=[^=])"
    r"|vars\((self|cls)\)|metaclass *= *(?!(abc\.)?ABCMeta)|__class__ *=[^=]"
    r"|extra[\"']? *[=:] *\S*allow|def __getattr(ibute)?__"
)
_PLAIN_DECORATOR = re.compile(
    r"@(\w+\.)?(dataclass|define|frozen|s|final|total_ordering|runtime_checkable|unique"
    r"|disjoint_base|type_check_only|deprecated|staticmethod|classmethod|abstractmethod|overload"
    r"|override|cache|lru_cache|(async)?contextmanager)\b"
)


@dataclass(frozen=True, eq=False)
class ClassText:
    name: str
    bases: tuple[str, ...]  # as written, such as `abc.ABC`
    file: str  # its whole text
    start: int  # of its first line

    @cached_property
    def text(self) -> str:
        depth = self.file.index("class", self.start) - self.start
        after = re.compile(rf"\n[ \t]{{0,{depth}}}(class |def |async def |@)")
        end = after.search(self.file, self.start)
        return self.file[self.start : end.start() if end else None]

    @cached_property
    def base_names(self) -> set[str]:
        """Also by the name that each had before `import ... as`."""
        names = {each.rpartition(".")[2] for each in self.bases}
        renamed = (each for each in names if f" as {each}" in self.file)
        return names.union(*(re.findall(rf"(\w+) as {each}\b", self.file) for each in renamed))

    @cached_property
    def is_dynamic(self) -> bool:
        return is_decorated(self.file, self.start) or bool(_ANY_MEMBER.search(self.text))

    def has(self, name: str) -> bool:
        body = re.search(r":[^\n]*\n\s*?^([ \t]+)\S", self.text, re.MULTILINE)
        return binds(self.text, name, body[1] if body else "")

    def package_of(self, base: str) -> str:
        """The top-level package that a base is imported from. Empty for Python's own."""
        first = base.partition(".")[0]
        imports = rf"^\s*(?:from|import) +(\w*)(?:[^\n(]*|[^\n(]*\([^)]*)?\b{first}\b"
        found = re.search(imports, self.file, re.MULTILINE)
        package = (found[1] or first) if found else first
        is_own = package in sys.stdlib_module_names or (not found and hasattr(builtins, first))
        return "" if is_own else package


@lru_cache(maxsize=8192)
def classes_in(file: str) -> tuple[ClassText, ...]:
    found = []
    for head in _HEAD.finditer(file):
        start = file.rfind("\n", 0, head.start()) + 1
        if not file[start : head.start()].strip():
            listed = re.sub(r"\[.*?\]+|\(.*?\)|#[^\n]*", "", head[2] or "").split(",")
            bases = tuple(e.strip() for e in listed if re.fullmatch(r"\s*[\w.]+\s*", e))
            found.append(ClassText(head[1], bases, file, start))
    return tuple(found)


def is_decorated(file: str, start: int) -> bool:
    """Whether the definition on the line at `start` has a decorator that may change its shape."""
    before = "\n" + file[max(start - _LONGEST_DECORATORS, 0) : start]
    above = re.split(r"\n[ \t]*(?:\n|(?:async +)?def |class )", before)[-1]
    return not all(map(_PLAIN_DECORATOR.match, re.findall(r"(?m)^[ \t]*(@.*)", above)))


def binds(text: str, name: str, indent: str = "") -> bool:
    """Whether a module's text defines the name, or a class's whose body has this indentation."""
    assigned = rf"^(?:{indent}|[ \t]+(?:[\w.]+, *)*(?:self|cls)\.){name}{ASSIGNMENT}"
    pattern = rf"\b(?:def|class|global) +{name}\b|{assigned}"
    return name in text and bool(re.search(pattern, text, re.MULTILINE))


class Hierarchy:
    def __init__(self, files: Iterable[str]) -> None:
        self._named: dict[str, list[ClassText]] = {}
        self._heirs: dict[str, list[ClassText]] = {}
        for each in (e for file in files for e in classes_in(file)):
            self._named.setdefault(each.name, []).append(each)
            for base in each.base_names:
                self._heirs.setdefault(base, []).append(each)

    def named(self, name: str) -> list[ClassText]:
        return self._named.get(name, [])

    def with_ancestors(self, classes: list[ClassText]) -> list[ClassText]:
        return _closure(classes, lambda each: (e for n in each.base_names for e in self.named(n)))

    def descendants(self, name: str) -> list[ClassText]:
        return _closure(self._heirs.get(name, []), lambda each: self._heirs.get(each.name, []))


def _closure(
    first: list[ClassText], step: Callable[[ClassText], Iterable[ClassText]]
) -> list[ClassText]:
    found, pending = dict[ClassText, None](), list(first)
    while pending:
        if (each := pending.pop()) not in found:
            found[each] = None
            pending += step(each)
    return list(found)
