"""Whether an object whose type lacks an attribute is certain to lack it too."""

import re
from dataclasses import replace
from pathlib import Path

from falter.facts.certainty.classes import Hierarchy, binds
from falter.facts.certainty.surroundings import Surroundings, is_declared
from falter.facts.files import read, stamps_under
from falter_anchors.facts import Flaw
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.tree import Syntax, span_of

# These take no new attributes.
_CLOSED = {"str", "bytes", "int", "float", "bool", "list", "set", "frozenset", "dict", "tuple"}
# These stand for classes that have more, and so do those of some modules, or with some names.
_OPEN = {"object", "type", "Exception", "BaseException", "ModuleType", "FunctionType", "property"}
_OPEN |= {"LogRecord"}
_OPEN_HOMES = ("typing", "typing_extensions", "_collections_abc", "abc", "types", "_typeshed")
_FOR_HEIRS = re.compile(r"Base(?![a-z])|Abstract")


def confirm_attribute(flaw: Flaw, near: Surroundings) -> Flaw | None:
    """The flaw's owner is a type as ty spells it, in which `self` is `Self@method`."""
    is_self = "Self@" in flaw.owner
    owners = _class_names(re.sub(r"Self@\w+", near.class_at(flaw.span.start), flaw.owner))
    is_uncertain = (
        not owners
        or flaw.name.startswith("__")
        or (is_self and _may_be_set_later(flaw, near.syntax))
        or any(_may_have(each, flaw, near, is_self) for each in owners)
        or (not _CLOSED.issuperset(owners) and near.is_set_from_outside(flaw.name, owners))
    )
    return None if is_uncertain else replace(flaw, owner=" | ".join(owners))


def _may_have(owner: str, flaw: Flaw, near: Surroundings, is_self: bool) -> bool:
    if owner in _CLOSED:
        return any(each.has(flaw.name) for each in near.hierarchy.descendants(owner))
    if owner in _OPEN or "Mixin" in owner or (not is_self and _FOR_HEIRS.search(owner)):
        return True
    homes = [] if is_self else _homes(flaw, near)
    foreign = [each for each in homes if near.is_foreign(each) and binds(read(each), owner)]
    if any(_is_open_home(each, flaw.name) for each in foreign):
        return True
    beside = [read(each) for home in foreign for each in _beside(home, near.analyser.home)]
    hierarchy = Hierarchy([*near.texts, *beside]) if beside else near.hierarchy
    own = hierarchy.named(owner)
    lineage = hierarchy.with_ancestors(own)
    relatives = hierarchy.with_ancestors(hierarchy.descendants(owner))
    is_complete = bool(foreign) and all(map(is_declared, foreign))
    return (
        not own
        or any("Protocol" in each.base_names for each in own)
        or any(each.has(flaw.name) for each in (*lineage, *relatives))
        or (not is_complete and near.is_open(lineage, hierarchy))
        or (is_self and any(each.bases[1:] for each in relatives if each not in lineage))
    )


def _homes(flaw: Flaw, near: Surroundings) -> list[Path]:
    """The files that define the object's classes. ty tells that of a name only."""
    use, source = near.syntax.node_at(flaw.span.start).parent, near.syntax.source
    if use is None:
        return []
    (start, end), offset = span_of(receiver := use.children[0]), receiver.end_byte - 1
    if not near.syntax.roles("uses", span_of(receiver)).has(receiver, "named"):
        source = b"%b(__it := %b)%b" % (source[:start], source[start:end], source[end:])
        offset = start + 1
    return [file for file, _ in near.analyser.places(near.path, source, offset, "typeDefinition")]


def _may_be_set_later(flaw: Flaw, syntax: Syntax) -> bool:
    """Whether the constructor is yet to be written, or other methods count on the name too."""
    functions = [each for each in find_definitions(syntax) if each.is_function]
    own = next((each for each in functions if each.span.holds(flaw.span.start)), None)
    use = re.compile(rb"\b(self|cls)\.%b\b" % re.escape(flaw.span.of(syntax.source)))
    return any(
        (each.is_stub and each.name in ("__init__", "__post_init__"))
        or use.search(each.span.of(syntax.source))
        for each in functions
        if own and each is not own and each.parents == own.parents
    )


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
