"""A parsed text, and the roles that the query files give to its nodes."""

import re
from collections.abc import Iterator
from functools import cached_property
from operator import attrgetter

from tree_sitter import Node, QueryCursor

from falter_anchors.positions import Lines, Span
from falter_anchors.syntax.language import Language, load_query

WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_LONE_CARRIAGE_RETURN = re.compile(rb"\r(?!\n)")
_bytes_of = attrgetter("byte_range")


def span_of(node: Node) -> Span:
    return Span(node.start_byte, node.end_byte)


def lineage(node: Node | None) -> Iterator[Node]:
    """The node, then its ancestors."""
    while node is not None:
        yield node
        node = node.parent


class Roles:
    """The captures of one query file."""

    def __init__(self, captures: dict[str, list[Node]]) -> None:
        self._captures = captures
        self._nodes: dict[str, list[Node]] = {}
        self._ids = {role: {node.id for node in nodes} for role, nodes in captures.items()}

    def __getitem__(self, role: str) -> list[Node]:
        if role not in self._nodes:
            self._nodes[role] = sorted(set(self._captures.get(role, ())), key=_bytes_of)
        return self._nodes[role]

    def has(self, node: Node, *roles: str) -> bool:
        for role in roles:  # noqa: SIM110 (asked of every node, and `any` takes twice as long)
            if node.id in self._ids.get(role, ()):
                return True
        return False

    def nearest(self, node: Node | None, *roles: str) -> Node | None:
        return next((each for each in lineage(node) if self.has(each, *roles)), None)


class Syntax:
    def __init__(self, source: bytes, language: Language, parsed: bytes | None = None) -> None:
        """`parsed` is a mended copy of the source, with the same offsets."""
        self.source = source
        self.language = language
        self.parsed = _LONE_CARRIAGE_RETURN.sub(b"\n", source if parsed is None else parsed)
        self.root = language.parse(self.parsed)
        self._roles: dict[tuple[str, Span | None], Roles] = {}

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.source)

    def roles(self, query: str, within: Span | None = None) -> Roles:
        if (query, within) not in self._roles:
            cursor = QueryCursor(load_query(self.language, query))
            if within:
                cursor.set_byte_range(*within)
            self._roles[query, within] = Roles(cursor.captures(self.root))
        return self._roles[query, within]

    def matches(self, query: str) -> list[dict[str, Node]]:
        found = QueryCursor(load_query(self.language, query)).matches(self.root)
        return [{role: nodes[0] for role, nodes in captures.items()} for _, captures in found]

    def text(self, node: Node) -> bytes:
        return self.parsed[node.start_byte : node.end_byte]

    def node_at(self, offset: int) -> Node:
        """The smallest node that holds the byte at `offset`."""
        return self.root.descendant_for_byte_range(offset, offset + 1) or self.root

    def leaves(self, span: Span, under: Node | None = None) -> Iterator[Node]:
        pending = [under or self.root]
        while pending:
            node = pending.pop()
            if span.overlaps(span_of(node)):
                pending.extend(reversed(node.children))
                if not node.children:
                    yield node
