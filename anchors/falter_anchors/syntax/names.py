"""Which names are bound where."""

import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache

from tree_sitter import Node

from falter_anchors.positions import Span, encode, readable
from falter_anchors.syntax.scopes import Scopes
from falter_anchors.syntax.tree import WORD, Syntax, lineage, span_of


class _Injections:
    """Names that no statement binds, and that the file still shows to be meant."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._roles = roles = syntax.roles("injections")
        self._is_open = bool(roles["wildcard"]) or any(
            not roles.has(each, "read_only") for each in roles["namespace"]
        )
        self._given = {word for each in roles["given"] for word in WORD.findall(syntax.text(each))}
        self._given.update([b"_"] if roles["translates"] else [])
        names = syntax.roles("names")["name"]
        for guard in roles["guard"]:  # what is probed in one place is used in others
            first, last = (
                bisect_right(names, end - 1, key=lambda name: name.start_byte)
                for end in span_of(guard)
            )
            self._given.update(map(syntax.text, names[first:last]))
        if syntax.parsed != syntax.source:
            # A part that was blanked out as broken may bind any name that it mentions.
            words = WORD.finditer(syntax.source)
            self._given.update(
                word[0] for word in words if not syntax.parsed.startswith(word[0], word.start())
            )
        self._excused = {syntax.lines.line_of(each.start_byte) for each in roles["excuse"]}

    def explain(self, name: Node) -> bool:
        syntax, roles = self._syntax, self._roles
        text = syntax.text(name)
        ends = (name.start_byte, (roles.nearest(name, "template") or name).end_byte)
        return (
            self._is_open
            or text in self._given
            or encode(unicodedata.normalize("NFKC", readable(text))) in syntax.language.builtins
            or roles.has(name, "customary")
            or not self._excused.isdisjoint(map(syntax.lines.line_of, ends))
            or (roles.has(name, "former") and roles.nearest(name, "versioned") is not None)
        )


class Names:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._roles = syntax.roles("names")
        self._bound: dict[int, dict[bytes, Node]] = {}

    @cached_property
    def _targets(self) -> dict[int, list[Node]]:
        """The targets, by the scope that they bind in."""
        roles = self._roles
        found: dict[int, list[Node]] = {}
        depths = {"target": 0, "outer_target": 1, "global_target": -1}
        targets = [(each, depth) for role, depth in depths.items() for each in roles[role]]
        # One sweep, since asking each target for its ancestors is slow in a long file.
        ahead = sorted(roles["scope"], key=lambda e: (-e.start_byte, e.descendant_count))
        opened: list[Node] = []
        for target, depth in sorted(targets, key=lambda each: each[0].start_byte):
            while ahead and ahead[-1].start_byte <= target.start_byte:
                opened.append(ahead.pop())
            opened = [each for each in opened if target.start_byte < each.end_byte]
            found.setdefault([*reversed(opened), self._syntax.root][depth].id, []).append(target)
        return found

    def _bound_in(self, scope: Node) -> dict[bytes, Node]:
        """Each name's first binding."""
        if scope.id not in self._bound:
            names = (e for each in self._targets.get(scope.id, ()) for e in self._names_in(each))
            last_first = sorted(names, key=span_of, reverse=True)
            self._bound[scope.id] = {self._syntax.text(each): each for each in last_first}
        return self._bound[scope.id]

    @cached_property
    def _exact(self) -> Scopes:
        return Scopes(self._syntax, self._names_in)

    @cached_property
    def _injections(self) -> _Injections:
        return _Injections(self._syntax)

    def _names_in(self, target: Node) -> Iterator[Node]:
        if self._roles.has(target, "opaque"):
            return
        if self._roles.has(target, "name"):
            yield target
        for child in target.named_children:
            yield from self._names_in(child)

    def _scopes(self, node: Node) -> Iterator[dict[bytes, Node]]:
        scopes = [each for each in lineage(node) if self._roles.has(each, "scope")]
        own = 1 if self._roles.nearest(node, "head") else 0
        for depth, scope in enumerate([*scopes, self._syntax.root]):
            if depth <= own or not self._roles.has(scope, "private_scope"):
                yield self._bound_in(scope)

    def binding_of(self, name: Node) -> Node | None:
        """Where the variable that `name` stands for is first bound."""
        if self._roles.has(name, "label"):
            return None
        text = self._syntax.text(name)
        own = (scope[text] for scope in self._scopes(name) if text in scope)
        return next(own, None)

    def is_new(self, name: Node) -> bool:
        return self.binding_of(name) == name

    def known_at(self, node: Node) -> set[bytes]:
        """The names that code at `node` could use."""
        own, *outer = self._scopes(node)
        earlier = {text for text, name in own.items() if name.start_byte < node.start_byte}
        return earlier.union(*outer, self._syntax.language.builtins)

    def uses(self, span: Span) -> list[Node]:
        names = self._roles["name"]
        first, last = (bisect_left(names, end, key=lambda name: name.start_byte) for end in span)
        return [
            name
            for name in names[first:last]
            if span.covers(span_of(name)) and not self._roles.has(name, "label")
        ]

    def undefined(self, span: Span) -> list[Node]:
        """Names used in `span` that nothing in the file can have bound."""
        syntax = self._syntax
        # A tree with an error may lack a binding, or have it in the wrong scope.
        if not syntax.language.shows_all_names or syntax.root.has_error:
            return []
        return [
            name
            for name in self.uses(span)
            if syntax.text(name) not in syntax.language.builtins
            and not (self._exact.is_bound(name) or self._injections.explain(name))
        ]


@lru_cache(maxsize=1)
def names_of(syntax: Syntax) -> Names:
    return Names(syntax)
