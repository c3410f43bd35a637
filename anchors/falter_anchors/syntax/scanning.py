"""The brackets, strings and comments of code with braces, finished or not.

The grammar tells a regular expression from a division, and a character from a lifetime. It reads
the rest of an unclosed string or comment as code, so those are followed in the text.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Literal, NamedTuple

from falter_anchors.positions import Span
from falter_anchors.syntax.language import Language, Quote
from falter_anchors.syntax.tree import Syntax, span_of

Kind = Literal["open", "close", "string", "comment", "prose", "loose quote"]
_LITERALS: tuple[Kind, ...] = ("string", "comment", "prose")


class Lexeme(NamedTuple):
    kind: Kind
    span: Span  # an unclosed string or comment runs past the end of the text
    closer: bytes = b""  # of such a one


def scan(syntax: Syntax, has_prose: bool = True) -> Iterator[Lexeme]:
    """Yields them in order. Without `has_prose`, what the grammar takes for prose is code."""
    roles, text, language = syntax.roles("nesting"), syntax.parsed, syntax.language
    known = [Lexeme(kind, span_of(n)) for kind in _LITERALS for n in roles[kind] if not n.has_error]
    known = [m for m in known if has_prose or m.kind != "prose"]
    known = [m for m in known if m.kind != "string" or not is_runaway(m.span.of(text), language)]
    known.sort(key=lambda lexeme: (lexeme.span.start, -lexeme.span.end))
    pattern = _openers(language)
    offset = 0
    for literal in [*known, None]:
        limit = literal.span.start if literal else len(text)
        # An opener may start before the limit and end after it, as `"""` does around `""`.
        while (match := pattern.search(text, offset, limit + 4)) and match.start() < limit:
            lexeme = _lexeme_at(text, match, language)
            offset = lexeme.span.end
            yield lexeme
        if literal and offset <= limit:
            offset = literal.span.end
            yield literal


def is_runaway(literal: bytes, language: Language) -> bool:
    """Whether the grammar let a string that lacks its quote go on to one in a later line."""
    quote = next((each for each in language.quotes if literal.startswith(each.opens)), None)
    return quote is not None and _end(literal, len(quote.opens), quote) is None


@cache
def _openers(language: Language) -> re.Pattern[bytes]:
    words = [*language.comment_openers, *(quote.opens for quote in language.quotes)]
    longest_first = sorted(words, key=lambda word: -len(word))
    return re.compile(b"|".join([*map(re.escape, longest_first), rb"[][(){}]"]))


def _lexeme_at(text: bytes, match: re.Match[bytes], language: Language) -> Lexeme:
    word, start = match[0], match.start()
    if word == language.comment:
        end = text.find(b"\n", start)
        return Lexeme("comment", Span(start, len(text) if end < 0 else end))
    for quote in filter(None, (*language.quotes, language.block_comment)):
        if quote.opens == word:
            kind: Kind = "comment" if quote is language.block_comment else "string"
            if (stop := _end(text, match.end(), quote)) is None:
                return Lexeme("loose quote", Span(*match.span()))
            return Lexeme(kind, Span(start, stop), quote.closes if stop > len(text) else b"")
    return Lexeme("open" if word in b"([{" else "close", Span(*match.span()))


def _end(text: bytes, offset: int, quote: Quote) -> int | None:
    """Where a string ends. None if its line leaves it open: a slip, or an apostrophe."""
    while offset < len(text):
        if text.startswith(quote.closes, offset):
            return offset + len(quote.closes)
        if text[offset] == ord("\n") and not quote.is_multiline:
            return None
        offset += 2 if quote.has_escapes and text[offset] == ord("\\") else 1
    return len(text) + 1
