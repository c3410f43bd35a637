"""Whether a stub waits to be written, or is meant to be empty or to raise.

A stub that is left costs the user one more command, and one that is filled by mistake costs
working code. So a stub is a to-do only if it says so, or if nothing suggests that it is meant.
"""

import re
from collections import Counter
from functools import cached_property, lru_cache

from tree_sitter import Node

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.bodies import comments_in
from falter_anchors.syntax.definitions import (
    Definition,
    comment_spans,
    comments_above,
    find_definitions,
)
from falter_anchors.syntax.messages import message_of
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
# In a body or a message, these explain why there is no code. A description may well hold them.
_EXPLAINS = _phrases(
    r"no|not|nothing|never|cannot|\w+n't|already|only|empty|ignor\w+|unused|skip\w*|instead"
    r"|default|needed|required?s?|removed?|disabled?|handled|noqa|pragma|nosonar"
)
_BARE_REFUSAL = re.compile(
    r"\W*(?:\w+\W+)?not\s+(?:yet\s+)?implemented(?:\s+yet)?\W*", re.IGNORECASE
)
_PROMISES = re.compile(r"^\W*(?:returns?|computes?|calculates?)\b|>>>", re.IGNORECASE)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_IDLE_NAME = _phrases(
    r"no op|noop|nop|nothing|dummy|fake|mock|stub|null|ignore|hook|callback|unused"
)
_HOOK_NAME = re.compile(r"(?:on|before|after|pre|post|visit|depart|handle)\b")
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
        self._message = readable(message_of(syntax, stub))

    def reason(self) -> str | None:
        said = f"{self._comments}\n{self._message}"
        if self._has_code(b"todo!") or any(map(_ASKS.search, said.splitlines())):
            return "it says that it is meant to be so" if _MEANT.search(said) else None
        return (
            self._from_words() or self._from_place() or self._from_class() or self._from_silence()
        )

    def _from_words(self) -> str | None:
        message = "" if _BARE_REFUSAL.fullmatch(self._message) else self._message
        for part, text in (("comment", self._comments), ("message", message)):
            if _MEANT.search(text) or (_EXPLAINS.search(text) and not _PLAN.search(text)):
                return f"its {part} explains why it has no code"
        # A function that owes a result may well speak of callbacks or subclasses.
        is_owing = self._promises_a_result and not self._roles.has(self._node, "method")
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
        if not self._roles.has(self._node, "method"):
            return None
        file, owner = self._file, self._owner
        nodes = [self._node, *([file.node_of(owner)] if owner else [])]
        if owner and (owner.name in file.supertypes or self._roles.has(nodes[-1], "abstract")):
            return "its class is a base class"
        if owner and (
            _BASE_NAME.search(_spaced(owner.name)) or _BASE_WORDS.search(file.description(owner))
        ):
            return "its class is named or described as a base class"
        if owner and _IDLE_NAME.search(_spaced(owner.name)):
            return "its class is named as one that does nothing"
        if _PLAN.search(f"{self._comments}\n{self._message}"):
            return None
        if self._roles.has(self._node, "inheritable") and self._holds("raises"):
            return "a method that only raises is usually for subclasses to write"
        if self._promises_a_result:
            return None
        if any(self._roles.has(each, "derived") for each in nodes):
            return "it may override a method, or fill an interface, on purpose"
        return "it is named like a hook" if _HOOK_NAME.match(_spaced(self._stub.name)) else None

    def _from_silence(self) -> str | None:
        """With no words to go by, only a public function that nothing passes around is a to-do."""
        stub = self._stub
        if self._description or self._comments or self._message or self._promises_a_result:
            return None
        is_inner = self._roles.has(self._node, "method") or any(e.is_function for e in stub.parents)
        is_idle = self._roles.has(self._node, "idle") and not self._holds("raises")
        if is_inner or is_idle or stub.name.startswith("_"):
            return "nothing says what it should do"
        is_passed = (
            not self._file.syntax.language.has_braces and self._file.mentions[stub.name.encode()]
        )
        return "it is used as a value, as a callback is" if is_passed else None

    @property
    def _promises_a_result(self) -> bool:
        """An empty body that owes a value is wrong as it stands. One that raises is not."""
        owes = self._roles.has(self._node, "returns") or _PROMISES.search(self._description)
        return bool(owes) and not self._holds("raises")

    def _holds(self, role: str) -> bool:
        nodes = (self._file.syntax.node_at(each.start) for each in self._stub.statements)
        return any(self._roles.nearest(node, role) for node in nodes)

    def _has_code(self, word: bytes) -> bool:
        return any(word in each.of(self._file.syntax.source) for each in self._stub.statements)
