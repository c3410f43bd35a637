"""Which brackets and strings are open at each point of code, finished or not."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from falter_anchors.positions import Span
from falter_anchors.syntax.scanning import scan
from falter_anchors.syntax.tree import Syntax

_JOIN = re.compile(rb"\\\r?\n")
_CLOSERS = {b"(": b")", b"[": b"]", b"{": b"}"}


class Brackets(NamedTuple):
    """The offsets of two brackets. One that is lacking lies outside the text."""

    opens: int
    closes: int
    closer: bytes


@dataclass(frozen=True)
class Nesting:
    brackets: list[Span]  # the insides; an unclosed one runs past the end of the text
    strings: list[Span]
    closers: bytes  # what would close everything that is still open
    # Only with braces. Those that hold statements are blocks, and not among the brackets.
    blocks: tuple[Span, ...] = ()
    pairs: tuple[Brackets, ...] = ()  # as they close, or would
    texts: tuple[Span, ...] = ()  # strings, comments and prose
    has_loose_quote: bool = False

    def in_string(self, offset: int) -> bool:
        return any(span.holds(offset) for span in self.strings)

    def continues(self, offset: int) -> bool:
        """Whether a line that starts at `offset` carries on the statement before."""
        bracket, block = (
            max((span.start for span in spans if span.holds(offset)), default=-1)
            for spans in (self.brackets, self.blocks)
        )
        return self.in_string(offset) or bracket > block

    def in_text(self, offset: int) -> bool:
        return any(span.holds(offset) for span in self.texts)

    @property
    def is_balanced(self) -> bool:
        has_stray = any(pair.opens < 0 for pair in self.pairs)
        return not (self.closers or has_stray or self.has_loose_quote)


def find_nesting(syntax: Syntax) -> Nesting:
    return nesting_of_braces(syntax) if syntax.language.has_braces else _with_indentation(syntax)


def nesting_of_braces(syntax: Syntax, has_prose: bool = True) -> Nesting:
    """Pairs the brackets. A brace closes whatever was left open since its partner."""
    text, past = syntax.parsed, len(syntax.parsed) + 1
    pairs: list[Brackets] = []
    opened: list[Brackets] = []
    insides: dict[str, list[Span]] = {"string": [], "comment": [], "prose": []}
    texts, quote, is_loose = [], b"", False
    for kind, span, closer in scan(syntax, has_prose):
        if kind == "open":
            opened.append(Brackets(span.start, past, _CLOSERS[span.of(text)]))
        elif kind == "close":
            closer = span.of(text)
            while closer == b"}" and opened and opened[-1].closer != closer:
                pairs.append(opened.pop()._replace(closes=span.start))
            opens = opened.pop().opens if opened and opened[-1].closer == closer else -1
            pairs.append(Brackets(opens, span.start, closer))
        elif kind == "loose quote":
            is_loose = True
        else:
            insides[kind].append(Span(span.start + 1, span.end))
            texts.append(span)
            quote = closer
    pairs += reversed(opened)
    values = {node.start_byte for node in syntax.roles("nesting")["value_open"]}
    brackets, blocks = insides["comment"], list[Span]()
    for pair in pairs:
        if pair.opens >= 0:
            is_block = pair.closer == b"}" and pair.opens not in values
            (blocks if is_block else brackets).append(Span(pair.opens + 1, pair.closes + 1))
    closers = quote + b"".join(pair.closer for pair in reversed(opened))
    strings = insides["string"]
    return Nesting(brackets, strings, closers, tuple(blocks), tuple(pairs), tuple(texts), is_loose)


def _with_indentation(syntax: Syntax) -> Nesting:
    roles = syntax.roles("nesting")
    marks = sorted(
        (node.start_byte, node.end_byte, role)
        for role in ("open", "close", "quote_open")
        for node in roles[role]
        if not node.is_missing
    )
    brackets: list[Span] = []
    strings: list[Span] = []
    opened: list[tuple[int, bytes]] = []
    text = syntax.parsed
    resume = 0
    for start, end, role in marks:
        if start < resume:
            continue
        if role == "quote_open":
            quote, string = text[start:end].lstrip(b"rRbBfFuUtT"), syntax.node_at(start).parent
            if string and string.start_byte == start and not string.has_error:
                resume, closed = string.end_byte, True
            else:  # the parser reads the rest of an unclosed string as code
                resume, closed = _string_end(text, end, quote)
            strings.append(Span(end, resume))
            if not closed and resume > len(text):
                opened.append((len(text) + 1, quote))
        elif role == "open":
            opened.append((end, _CLOSERS[text[start:end]]))
        elif role == "close" and opened:
            brackets.append(Span(opened.pop()[0], end))
    brackets += [Span(start, len(text) + 1) for start, _ in opened]
    # The tree has no node for a backslash before a string, so look in the text.
    brackets += [
        Span(join.start(), join.end() + 1)
        for join in _JOIN.finditer(text)
        if not roles.has(syntax.node_at(join.start()), "comment")
    ]
    return Nesting(brackets, strings, b"".join(closer for _, closer in reversed(opened)))


def _string_end(text: bytes, offset: int, quote: bytes) -> tuple[int, bool]:
    while offset < len(text):
        if text.startswith(quote, offset):
            return offset + len(quote), True
        if len(quote) == 1 and text[offset] == ord("\n"):
            return offset, False
        offset += 2 if text[offset] == ord("\\") else 1
    return len(text) + 1, False
