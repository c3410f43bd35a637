"""Python's rules for which scopes a name is looked up in."""

import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.tree import Syntax, span_of

# Where two start together, the first holds the second.
_REGIONS = ("outside", "generic", "scope", "comprehension")
_EVERYWHERE = Span(0, 2**32)


@dataclass(eq=False)
class _Scope:
    kind: str
    parent: "_Scope | None" = None
    owner: str = ""  # the innermost class, which private names are mangled with
    bound: dict[str, list[Span]] = field(default_factory=dict)  # and where each binding holds
    globals: set[str] = field(default_factory=set)
    targets: list[Node] = field(default_factory=list)  # whose names are not yet in `bound`

    def outwards(self) -> Iterator["_Scope"]:
        scope: _Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


class Scopes:
    def __init__(self, syntax: Syntax, names_in: Callable[[Node], Iterator[Node]]) -> None:
        """`names_in` gives the names that a target binds."""
        self._syntax, self._names_in = syntax, names_in
        self._roles = roles = syntax.roles("names")
        self._module = _Scope("module")
        self._starts, self._scopes = [0], [self._module]
        self._find_regions()
        for name in roles["global"]:
            self._at(name).globals.add(self._key(name))
        # These bind where they stand, and all others in the nearest function, class or module.
        self._local = {
            name
            for target in (*roles["loop_target"], *roles["type_parameters"])
            for name in names_in(target)
        }
        for name in self._local:
            self._bind(name, self._at(name))
        for target in (*roles["target"], *roles["outer_target"]):
            scope = self._at(target)
            while scope.parent and scope.kind in ("comprehension", "generic"):
                scope = scope.parent
            scope.targets.append(target)
        for name in roles["global"]:
            for scope in self._at(name).outwards():
                self._read_targets(scope)

    def is_bound(self, name: Node) -> bool:
        key, own = self._key(name), self._at(name)
        sees_class = True  # only its own body does, and the type parameters of its members
        for scope in own.outwards():
            self._read_targets(scope)
            if sees_class or scope.kind != "class":
                if key in scope.globals:
                    return key in self._module.bound
                spans = scope.bound.get(key, ())
                if any(scope is not own or span.holds(name.start_byte) for span in spans):
                    return True
            sees_class = sees_class and scope.kind == "generic"
        return False

    def _read_targets(self, scope: _Scope) -> None:
        """Binds a scope's targets. Only when asked, since a check looks at few scopes."""
        while scope.targets:
            for name in self._names_in(scope.targets.pop()):
                if name not in self._local:
                    self._bind(name, scope)

    def _bind(self, name: Node, scope: _Scope) -> None:
        key, holds = self._key(name), _EVERYWHERE
        if self._roles.has(name, "caught"):  # it is deleted where the handler ends
            holds = span_of(self._roles.nearest(name, "handler") or self._syntax.root)
        (self._module if key in scope.globals else scope).bound.setdefault(key, []).append(holds)

    def _find_regions(self) -> None:
        """Cuts the file into runs of text that belong to one scope each."""
        roles = self._roles
        found = {kind: roles[kind] for kind in _REGIONS}
        # A comprehension's first iterable is evaluated before the comprehension starts.
        firsts = {_grandparent(each): each for each in reversed(roles["iterable"])}
        found["outside"] = [*found["outside"], *firsts.values()]
        regions = sorted(
            ((node, kind) for kind in found for node in found[kind] if node != self._syntax.root),
            key=lambda region: (region[0].start_byte, -region[0].end_byte),
        )
        classes = {each.parent: self._text(each) for each in roles["class_name"]}
        opened = [(_EVERYWHERE.end, self._module)]
        for node, kind in [*regions, (None, "")]:
            start = node.start_byte if node else _EVERYWHERE.end - 1
            while opened[-1][0] <= start:
                self._starts.append(opened.pop()[0])
                self._scopes.append(opened[-1][1])
            if node is None:
                return
            around = opened[-1][1]
            if kind == "outside":
                scope = around.parent or around
            elif kind == "scope" and node in classes:
                scope = _Scope("class", around, classes[node].lstrip("_"))
            else:
                scope = _Scope(kind, around, around.owner)
            opened.append((node.end_byte, scope))
            self._starts.append(start)
            self._scopes.append(scope)

    def _at(self, name: Node) -> _Scope:
        return self._scopes[bisect_right(self._starts, name.start_byte) - 1]

    def _text(self, name: Node) -> str:
        return unicodedata.normalize("NFKC", readable(self._syntax.text(name)))

    def _key(self, name: Node) -> str:
        text, owner = self._text(name), self._at(name).owner
        is_private = owner and text.startswith("__") and not text.endswith("__")
        # A class's type parameters are mangled on both sides of its colon, or on neither.
        is_parameter = is_private and any(
            text in each.bound for each in self._at(name).outwards() if each.kind == "generic"
        )
        return f"_{owner}{text}" if is_private and not is_parameter else text


def _grandparent(node: Node) -> Node | None:
    return node.parent and node.parent.parent
