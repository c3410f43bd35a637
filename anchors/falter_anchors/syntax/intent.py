"""Whether a stub waits to be written, or is meant to be empty or to raise.

A stub that is left costs the user one more command, and one that is filled by mistake costs
working code. So a stub is a to-do only if it says so, if it is wrong as it stands, or if it is a
plain function of the file and nothing suggests that it is meant.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache

from tree_sitter import Node

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.bodies import comments_in, message_of
from falter_anchors.syntax.definitions import (
    Definition,
    comment_spans,
    comments_above,
    find_definitions,
    nodes_in,
)
from falter_anchors.syntax.tree import Syntax, lineage


def _phrases(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b".replace(" ", r"\s+"), re.IGNORECASE)


_ASKS = _phrases(
    r"(?:todo|fixme)(?=\W*$|\W+(?:\w+\W+)?(?:implement|write|fill|finish|complete|auto-generated))"
    r"|implement me|(?:your|write) (?:code|solution|implementation)|(?:code|logic) (?:goes )?here"
    r"|unimplemented method|not (?:yet implemented|implemented yet)(?=\W*$)"
)
_PLAN = re.compile(r"^\W*(?:todo\b|fixme\b|plan:|(?:step )?1[.):] )", re.IGNORECASE | re.MULTILINE)
# Said of the function itself, anywhere.
_MEANT = _phrases(
    r"intentional\w*|deliberate\w*|on purpose|no-?ops?|nop|hooks?|callback|dummy|deprecated"
    r"|(?:do|does|doing) nothing|nothing to do|not do anything|no effect|abstract|virtual"
    r"|sub-?class\w*|overrid\w*|overwritten|(?:derived|child|concrete|base) class\w*"
    r"|(?:default|base|empty|this) implementation|implementations|implement[eo]rs"
    r"|implemented (?:by|in)|exists (?:only|to|for|so)"
    r"|unsupported\w*|not (?:\w+ )?(?:supported|available|allowed|used|needed)|NotImplementedError"
    r"|compatib\w+|(?:called|invoked) (?:when\w*|after|before|by|on|once|at|for|if)|placeholder"
    r"|(?:only|just) (?:for|used|here|exists)|default (?:semantics|behaviou?r)"
)
_SURELY_MEANT = _phrases(r"(?:this|the) hook|intentionally|deliberately|no-?op|stub for")
_PRAGMA = re.compile(r"\w: ?(?:ignore|disable|no cover)\b|noqa|nosonar|@ts-|lint-", re.IGNORECASE)
_UNUSED_PARAMETER = re.compile(rb"[(,]\s*[*.]*_")
_BARE_REFUSAL = re.compile(
    r"\W*(?:\w+\W+)?not\s+(?:yet\s+)?implemented(?:\s+yet)?\W*", re.IGNORECASE
)
_PROMISES = re.compile(r"^\W*(?:returns?|computes?|calculates?)\b|>>>", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IDLE_NAME = _phrases(
    r"no op|noop|nop|nothing|dummy|fake|mock|stub|null|ignore|hook|callback|unused"
)
_BASE_NAME = _phrases(
    r"^i|base|abstract|mixin|interface|protocol|listener|visitor|observer|adapter|handler|plugin"
)
_BASE_WORDS = _phrases(
    r"base|abstract|mix-?in|interface|protocol|sub-?class\w*|overrid\w*|inherit\w*"
)
_USE = re.compile(rb"\b[A-Za-z_]\w*+(?!\s*[(<])")


@lru_cache(maxsize=4)
def reasons_to_leave(syntax: Syntax) -> dict[Definition, str | None]:
    """For each stub, why it may be meant as it is. None for one that waits to be written."""
    file = _File(syntax)
    return {each: _Stub(file, each).reason() for each in find_definitions(syntax) if each.is_stub}


def _spaced(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()


class _File:
    """What the rest of the file says about its stubs. Each part is worked out on first use."""

    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax

    def node_of(self, definition: Definition) -> Node:
        name = self.syntax.node_at(definition.name_span.start)
        return next(each for each in lineage(name) if each.end_byte >= definition.head.end)

    def description(self, definition: Definition) -> str:
        span = definition.docstring or definition.documentation
        return readable(span.of(self.syntax.source)) if span else ""

    @cached_property
    def comments(self) -> dict[int, Span]:
        return {span.end: span for span in comment_spans(self.syntax)}

    @cached_property
    def supertypes(self) -> set[str]:
        names = (self.syntax.text(each) for each in self.syntax.roles("intent")["supertype"])
        return set(re.findall(r"\w+", readable(b" ".join(names))))

    @cached_property
    def mentions(self) -> Counter[bytes]:
        """How often each name occurs without being called."""
        return Counter(_USE.findall(self.syntax.source))


class _Stub:
    def __init__(self, file: _File, stub: Definition) -> None:
        syntax = file.syntax
        self._file, self._stub, self._roles = file, stub, syntax.roles("intent")
        self._node = file.node_of(stub)
        self._owner = next((each for each in stub.parents[-1:] if not each.is_function), None)
        self._description = file.description(stub)
        above = None if stub.documentation else comments_above(syntax, stub.start, file.comments)
        self._above = readable(above.of(syntax.source)) if above else ""
        notes = [each.of(syntax.source) for each in comments_in(syntax, stub)]
        self._comments = readable(b"\n".join(notes))
        message = readable(message_of(syntax, stub))
        self._said = f"{self._comments}\n{message}"
        self._message = "" if _BARE_REFUSAL.fullmatch(message) else message
        self._is_method = self._roles.has(self._node, "method")

    def reason(self) -> str | None:
        if _MEANT.search(self._said):
            return "it says that it is meant to be so"
        if self._asks_for_code():
            return None
        if reason := self._from_description() or self._from_place() or self._from_class():
            return reason
        if _PLAN.search(self._said) or _PROMISES.search(self._said):
            return None
        if self._has_pragma():
            return "a comment tells a checker to accept it"
        if self._owes_a_result:
            return None
        return self._from_body() or self._from_silence()

    def _from_description(self) -> str | None:
        # A function that owes a result may well speak of callbacks or subclasses.
        is_owing = self._owes_a_result and not self._is_method
        if (_SURELY_MEANT if is_owing else _MEANT).search(f"{self._description}\n{self._above}"):
            return "it is described as a hook, or as doing nothing"
        if not is_owing and _IDLE_NAME.search(_spaced(self._stub.name)):
            return "its name says that it does nothing"
        return None

    def _from_place(self) -> str | None:
        if self._roles.has(self._node, "registered"):
            return "a decorator or attribute may give it its purpose"
        if self._roles.nearest(self._node, "conditional"):
            return "it is defined only under a condition"
        return None

    def _from_class(self) -> str | None:
        file, owner = self._file, self._owner
        if not (self._is_method and owner):
            return None
        if owner.name in file.supertypes or self._roles.has(file.node_of(owner), "abstract"):
            return "its class is a base class"
        if _BASE_NAME.search(_spaced(owner.name)) or _BASE_WORDS.search(file.description(owner)):
            return "its class is named or described as a base class"
        if _IDLE_NAME.search(_spaced(owner.name)):
            return "its class is named as one that does nothing"
        return None

    def _from_body(self) -> str | None:
        """A reason from a body that is valid as it stands, and holds no plan."""
        if self._comments or self._message:
            part = "comment" if self._comments else "message"
            return f"its {part} may explain why it has no code"
        stub, source = self._stub, self._file.syntax.source
        if _UNUSED_PARAMETER.search(source, stub.name_span.end, stub.head.end):
            return "it marks a parameter as unused"
        if not self._holds("raises"):
            is_complete = self._is_inner or self._roles.has(self._node, "idle")
            return "it owes no result, and may be meant to do nothing" if is_complete else None
        nodes = [self._node, *([self._file.node_of(self._owner)] if self._owner else [])]
        if self._is_method and any(self._roles.has(each, "inherits") for each in nodes):
            return "a method that only raises usually refuses a call, or is for subclasses to write"
        return None

    def _from_silence(self) -> str | None:
        """A reason where no words help. Only a public function that is not passed on is a to-do."""
        name, file = self._stub.name, self._file
        if self._description:
            return None
        if self._is_inner or name.startswith("_"):
            return "nothing says what it should do"
        is_passed = not file.syntax.language.has_braces and file.mentions[name.encode()]
        return "it is used as a value, as a callback is" if is_passed else None

    @property
    def _is_inner(self) -> bool:
        return self._is_method or any(each.is_function for each in self._stub.parents)

    @property
    def _owes_a_result(self) -> bool:
        """Whether the body should give a value, and so is wrong as it stands. Not if it raises."""
        owes = self._roles.has(self._node, "returns") or _PROMISES.search(self._description)
        is_default = self._is_method and self._roles.has(self._node, "optional")  # of None
        return bool(owes) and not is_default and not self._holds("raises")

    def _asks_for_code(self) -> bool:
        """Whether it asks: in words, by Rust's macro, or by lacking the body that Python needs."""
        stub, syntax = self._stub, self._file.syntax
        return (
            any(map(_ASKS.search, self._said.splitlines()))
            or any(b"todo!" in each.of(syntax.source) for each in stub.statements)
            or not (syntax.language.has_braces or stub.statements or stub.docstring)
        )

    def _has_pragma(self) -> bool:
        syntax = self._file.syntax
        in_head = (readable(syntax.text(e)) for e in nodes_in(syntax, "comment", self._stub.head))
        return any(map(_PRAGMA.search, (self._above, *in_head, self._comments)))

    def _holds(self, role: str) -> bool:
        nodes = (self._file.syntax.node_at(each.start) for each in self._stub.statements)
        return any(self._roles.nearest(node, role) for node in nodes)
