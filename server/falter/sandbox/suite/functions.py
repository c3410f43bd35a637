"""Names a module's functions in a way that outlasts edits, and tells when one has changed."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, lru_cache

import xxhash

from falter_anchors.syntax.definitions import Definition, around, find_definitions
from falter_anchors.syntax.intent import reasons_to_leave
from falter_anchors.syntax.recovery import parse

TOP_LEVEL = -1  # stands for a row
_DECORATOR = re.compile(
    rb"@(staticmethod|classmethod|(?:\w+\.)?(?:cached_)?property|\w+\.setter)\b"
)


@dataclass(frozen=True)
class Function:
    name: str  # with its classes, and a number if several have that name
    rows: range  # with its decorators
    digest: str
    definition: Definition | None = None  # none for the top level


class Functions:
    """The functions of one text. Its top level counts as one, without the others' bodies."""

    def __init__(self, source: bytes) -> None:
        self._syntax = syntax = parse(source)
        self._definitions = [each for each in find_definitions(syntax) if each.is_function]
        self.by_row: dict[int, Function] = {}
        counts, top_level, start = Counter[str](), [], 0
        for each in self._definitions:
            name = ".".join(part.name for part in (*each.parents, each))
            counts[name] += 1
            rows = range(
                syntax.lines.line_of(each.span.start), syntax.lines.line_of(each.span.end - 1) + 1
            )
            digest = xxhash.xxh3_64_hexdigest(each.span.of(source))
            self.by_row[rows.start] = Function(f"{name}#{counts[name]}", rows, digest, each)
            if each.head.end > start:
                top_level.append(source[start : each.head.end])
                start = each.span.end
        digest = xxhash.xxh3_64_hexdigest(b" ".join(b"".join([*top_level, source[start:]]).split()))
        self.by_row[TOP_LEVEL] = Function("", range(0), digest)
        self.digests = {each.name: each.digest for each in self.by_row.values()}

    def at(self, offset: int) -> Function | None:
        found = around(self._definitions, self._syntax, offset)
        return self.by_row[self._syntax.lines.line_of(found[-1].span.start)] if found else None

    def unwritten_at(self, row: int) -> str:
        """The name of the function that starts there, if it is a stub that waits to be written."""
        definition = self.by_row[row].definition if row in self.by_row else None
        is_waiting = definition and definition.is_stub and definition in self._waiting
        return definition.name if definition and is_waiting else ""

    def spelling(self, function: Function) -> dict[str, str] | None:
        """How the function is called from its module. None if it cannot be."""
        own = function.definition
        if own is None or any(each.is_function for each in own.parents):
            return None
        owner = ".".join(each.name for each in own.parents)
        match = _DECORATOR.search(self._syntax.source, own.span.start, own.head.start)
        decorator = match[1].decode() if match else ""
        if not owner or decorator == "staticmethod":
            return {"kind": "function", "callee": f"{owner}.{own.name}".lstrip(".")}
        if own.name in ("__init__", "__new__"):
            return {"kind": "of class", "callee": owner}
        if decorator == "classmethod":
            return {"kind": "of class", "callee": f"{owner}.{own.name}"}
        if decorator.endswith("setter") or re.fullmatch(r"__\w*[^_]_?", own.name):
            return None
        return {"kind": "property" if decorator else "method", "callee": own.name}

    @cached_property
    def _waiting(self) -> set[Definition]:
        return {each for each, reason in reasons_to_leave(self._syntax).items() if reason is None}


@lru_cache(maxsize=512)
def functions_of(source: bytes) -> Functions:
    return Functions(source)
