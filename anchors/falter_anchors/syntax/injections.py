"""Names that no statement binds, and that the file still shows to be meant."""

import re
import unicodedata
from bisect import bisect_right

from tree_sitter import Node

from falter_anchors.positions import encode, readable
from falter_anchors.syntax.tree import Syntax, span_of

WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")


class Injections:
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
