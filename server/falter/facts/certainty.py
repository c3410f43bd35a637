"""Withdraws each suspect that code out of the analyser's sight could make work.

ty takes a declared type at its word. A running program may hold a subclass there, or have set
the attribute from outside, and may be trying the name on purpose.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tree_sitter import Node

from falter.facts.analyser import Analyser
from falter.facts.classes import ASSIGNMENT, ClassText, Hierarchy, binds
from falter.facts.diagnostics import Suspect
from falter.facts.files import read, stamps_under
from falter_anchors.facts import Flaw
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.definitions import around, find_definitions
from falter_anchors.syntax.tree import Syntax, span_of

_CLOSED = {"str", "bytes", "int", "float", "bool", "list", "set", "frozenset", "dict", "tuple"}
_OPEN = {"object", "type", "Exception", "BaseException", "ModuleType", "FunctionType", "property"}
_OPEN_HOMES = ("typing", "typing_extensions", "_collections_abc", "abc", "types", "_typeshed")
_FILLS_A_MODULE = re.compile(
    r"globals\(\)|locals\(\)|vars\(\)|sys\.modules|__path__|import \*|__getattr__|\bexec\("
)
_GENERATED = re.compile(r"_.*|.*version.*|.*_pb2.*")  # modules that a build writes
_OF_A_MOCK = re.compile(r"assert_\w*(call|await)|call(ed$|_count|_args)|return_value|side_effect")
_RENAMES_FIELDS = re.compile(r"alias|Settings\b|validator\(|converter|\bField\(")


class Certainty:
    """Judges the suspects of one text."""

    def __init__(self, analyser: Analyser, path: Path | None, syntax: Syntax) -> None:
        self._analyser, self._path, self._syntax = analyser, path, syntax

    def confirm(self, suspect: Suspect) -> Flaw | None:
        """The flaw, with its owner as a user would name it. None if the code may work."""
        flaw = suspect.flaw
        node, uses = self._syntax.node_at(flaw.span.start), self._syntax.roles("uses", flaw.span)
        if uses.nearest(node, "probes", f"probes_{flaw.kind}"):
            return None
        if flaw.kind == "argument":
            return self._argument(flaw, node)
        if suspect.holder == "object":
            return self._attribute(flaw, suspect.type, node)
        if suspect.holder == "package":
            return flaw if self._lacks_module(flaw) else None
        return flaw if flaw.kind == "await" or self._lacks_member(flaw) else None

    @cached_property
    def _text(self) -> str:
        return readable(self._syntax.source)

    @cached_property
    def _texts(self) -> list[str]:
        others = self._analyser.modules.texts() if self._path else ()
        return [self._text, *(text for name, text in others if name != str(self._path))]

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return Hierarchy(self._texts)

    def _attribute(self, flaw: Flaw, spelled: str, node: Node) -> Flaw | None:
        receiver = node.parent.children[0] if node.parent else node
        is_self = "Self@" in spelled
        names = _class_names(re.sub(r"Self@\w+", self._class_at(flaw.span.start), spelled))
        if not names or _OPEN.intersection(names) or flaw.name.startswith("__"):
            return None
        if is_self and self._may_be_set_later(flaw):
            return None
        for name in names:
            if self._may_have(name, flaw.name, receiver, is_self):
                return None
        if not _CLOSED.issuperset(names) and self._is_set_from_outside(flaw.name, names):
            return None
        return replace(flaw, owner=" | ".join(names))

    def _may_have(self, owner: str, name: str, receiver: Node, is_self: bool) -> bool:
        hierarchy = self._hierarchy
        if owner in _CLOSED:
            return any(each.has(name) for each in hierarchy.descendants(owner))
        homes = [] if is_self else self._homes(receiver)
        homes = [each for each in homes if binds(read(each), owner)]  # of this part of a union
        foreign = [each for each in homes if str(each) not in self._analyser.modules.stamps]
        foreign = [each for each in foreign if each != self._analyser.name_of(self._path)]
        if any(_is_open_home(each, name) for each in foreign):
            return True
        if foreign:
            beside = (e for home in foreign for e in _beside(home, self._analyser.home))
            hierarchy = Hierarchy([*self._texts, *map(read, beside)])
        if not hierarchy.named(owner):
            return True
        lineage = hierarchy.with_ancestors(hierarchy.named(owner))
        relatives = hierarchy.with_ancestors(hierarchy.descendants(owner))
        is_declared = bool(foreign) and all(map(self._is_declared, foreign))
        return (
            any(each.has(name) for each in (*lineage, *relatives))
            or (not is_declared and self._is_open(lineage, hierarchy))
            or any("Protocol" in each.base_names for each in hierarchy.named(owner))
            or (
                is_self
                and ("Mixin" in owner or any(e.bases[1:] for e in relatives if e not in lineage))
            )
        )

    def _is_open(self, lineage: list[ClassText], hierarchy: Hierarchy) -> bool:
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

    def _is_typed(self, package: str) -> bool:
        folders = self._analyser.workspace.packages
        marks = (f"{package}/py.typed", f"{package}-stubs")
        return any((each / mark).exists() for each in folders for mark in marks)

    def _is_declared(self, file: Path) -> bool:
        """Whether a library vouches that its declarations are complete."""
        return file.suffix == ".pyi" or any((each / "py.typed").exists() for each in file.parents)

    def _homes(self, receiver: Node) -> list[Path]:
        """The files that define the receiver's classes. ty tells that of a name only."""
        (start, end), source = span_of(receiver), self._syntax.source
        if self._syntax.roles("uses", Span(start, end)).has(receiver, "named"):
            return [
                file
                for file, _ in self._analyser.places(self._path, source, end - 1, "typeDefinition")
            ]
        named = b"%b(__it := %b)%b" % (source[:start], source[start:end], source[end:])
        return [
            file
            for file, _ in self._analyser.places(self._path, named, start + 1, "typeDefinition")
        ]

    def _class_at(self, offset: int) -> str:
        classes = [each for each in find_definitions(self._syntax) if not each.is_function]
        return next(
            (each.name for each in reversed(around(classes, self._syntax, offset))), "object"
        )

    def _may_be_set_later(self, flaw: Flaw) -> bool:
        """Whether the constructor is yet to be written, or other methods count on the name too."""
        functions = [each for each in find_definitions(self._syntax) if each.is_function]
        own = next((each for each in functions if each.span.holds(flaw.span.start)), None)
        use = re.compile(rb"\b(self|cls)\.%b\b" % re.escape(flaw.span.of(self._syntax.source)))
        return any(
            (each.is_stub and each.name in ("__init__", "__post_init__"))
            or use.search(each.span.of(self._syntax.source))
            for each in functions
            if own and each is not own and each.parents == own.parents
        )

    def _is_set_from_outside(self, name: str, owners: list[str]) -> bool:
        """Whether this file, or one that names an owner, gives some object such an attribute."""
        assigned = rf"(?m)^[ \t]*[\w.\[\]()]*(?<!\bself)\.{name}{ASSIGNMENT}"
        named = rf"((set|has)attr|__setattr__|patch\.object)\([^\n]*[\"']{name}[\"']"
        near = (e for e in self._texts if e is self._text or any(each in e for each in owners))
        return bool(_OF_A_MOCK.match(name)) or any(
            name in text and re.search(f"{assigned}|{named}", text) for text in near
        )

    def _argument(self, flaw: Flaw, node: Node) -> Flaw | None:
        uses = self._syntax.roles("uses", flaw.span)
        calls = (e for e in uses["call"] if span_of(e).covers(flaw.span))
        is_call = flaw.is_left_out
        around_it = [e for e in calls if (span_of(e) == flaw.span) == is_call]
        call = min(around_it, key=lambda e: e.end_byte - e.start_byte, default=None)
        if call is None or (uses.has(call, "spreading") and (is_call or not flaw.name)):
            return None
        callee = readable(self._syntax.text(call.children[0]))
        owner, _, method = flaw.owner.rpartition(".")
        is_constructor = method in ("", "__init__", "__new__") or self._hierarchy.named(method)
        if owner == "object" or re.match(r"type\(|.*__class__$|super\(", callee):
            return None
        if is_constructor:
            owner = (
                self._class_at(flaw.span.start) if callee == "cls" else callee.rpartition(".")[2]
            )
            lineage = self._hierarchy.with_ancestors(self._hierarchy.named(owner))
            is_made = method != "__init__" and (
                self._is_open(lineage, self._hierarchy)
                or any(_RENAMES_FIELDS.search(each.text) for each in lineage)
            )
            if is_made or (callee == "cls" and self._hierarchy.descendants(owner)):
                return None
            return replace(flaw, owner=owner)
        for heir in self._hierarchy.descendants(owner):
            head = re.search(rf"def {method}\(([^()]|\([^()]*\))*\)", heir.text)
            if head and (flaw.is_left_out or flaw.name in head[0] or "**" in head[0]):
                return None
        return flaw

    def _lacks_member(self, flaw: Flaw) -> bool:
        module = flaw.owner.rpartition(".")[2]
        if flaw.name.startswith("__") or self._is_set_from_outside(flaw.name, [module]):
            return False
        if flaw.owner.partition(".")[0] in sys.stdlib_module_names:
            return not flaw.name.startswith("_")  # which stubs leave out
        files = list(self._files_of(flaw.owner))
        sources = [read(each) for each in files if each.suffix == ".py"]
        is_package = any(each.stem == "__init__" for each in files)
        if not files or (is_package and not self._lacks_module(flaw)):
            return False
        if all(map(self._is_declared, files)) and not flaw.name.startswith("_"):
            return not any(binds(each, flaw.name) for each in sources)
        mention = re.compile(rf"import[^\n(]*(\([^)]*)?\b{flaw.name}\b")
        return bool(sources) and not any(
            binds(each, flaw.name) or mention.search(each) or _FILLS_A_MODULE.search(each)
            for each in sources
        )

    def _lacks_module(self, flaw: Flaw) -> bool:
        """Whether the owner is a package that is there, and has no module of that name."""
        files = [each for each in self._files_of(flaw.owner) if each.name == "__init__.py"]
        return (
            bool(files)
            and not _GENERATED.fullmatch(flaw.name)
            and not any(
                re.search(r"__path__|sys\.(modules|meta_path)", read(each))
                or (each.parent / flaw.name).exists()
                or any(each.parent.glob(f"{flaw.name}.*"))
                for each in files
            )
        )

    def _files_of(self, module: str) -> Iterator[Path]:
        workspace, parts = self._analyser.workspace, module.lstrip(".").split(".")
        folders = [*workspace.roots, *workspace.packages]
        if levels := len(module) - len(module.lstrip(".")):
            folders = [*self._path.parents[levels - 1 : levels]] if self._path else []
        for place in (each.joinpath(*parts) for each in folders):
            for file in (f"{place}/__init__.py", f"{place}.py"):
                yield from (each for each in (Path(file), Path(f"{file}i")) if each.is_file())


def _class_names(spelled: str) -> list[str]:
    """The classes of a type as ty spells it, but for None. Empty unless all are plain classes."""
    spelled = re.sub(
        r"""b?"(\\.|[^"\\])*\"""", lambda m: "bytes" if m[0][0] == "b" else "str", spelled
    )
    spelled = re.sub(r"Literal\[([^\]]*)\]", lambda m: m[1].replace(",", " |"), spelled)
    spelled = re.sub(r"\btype\[([\w.]+)\]", r"\1", spelled)
    while (shorter := re.sub(r"\[[^][]*\]", "", spelled)) != spelled:
        spelled = shorter
    spelled = re.sub(r" & ~[\w.]+", "", spelled)
    kinds = {"LiteralString": "str", "True": "bool", "False": "bool"}
    names = [each.strip(" ()") for each in spelled.split("|")]
    names = [
        "int" if e.lstrip("-").isdigit() else kinds.get(e, e.rpartition(".")[2]) for e in names
    ]
    is_plain = all(each.isidentifier() for each in names) and not re.search("[<@&]|->", spelled)
    return [each for each in dict.fromkeys(names) if each != "None"] if is_plain else []


def _is_open_home(file: Path, name: str) -> bool:
    """Whether its classes only stand for others, or it is a stub, which omits private names."""
    module = file.parent.name if file.stem == "__init__" else file.stem
    return file.suffix == ".pyi" and (module in _OPEN_HOMES or name.startswith("_"))


def _beside(file: Path, stubs: Path) -> list[Path]:
    """A library's file, and those near it that are likely to hold its classes' relatives."""
    if file.is_relative_to(stubs) or file.parent.name.endswith("-packages"):
        return [file, file.with_suffix(".py")]
    return [*map(Path, stamps_under(file.parent, is_deep=False))]
