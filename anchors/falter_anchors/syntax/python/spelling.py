"""Valid Python, spelled for readers that know less of it. Offsets stay as they are."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

from falter_anchors.positions import Span
from falter_anchors.syntax.python.lexer import Lexed, blank, lex

_GAP = rb"(?:[ \t\f]|\\\n)"
_NAME = rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*"
_STATEMENT = rb"(?:^|[;:])[ \t\f]*"
_GENERIC = re.compile(rb"\b(?:def|class|type)%s+%s%s*\[" % (_GAP, _NAME, _GAP))
_ALIAS = re.compile(rb"(?m)%s(type%s+)(%s)(?=%s*[=\[])" % (_STATEMENT, _GAP, _NAME, _GAP))
_LAZY = re.compile(rb"(?m)%s(lazy%s+)(import|from)\b" % (_STATEMENT, _GAP))
_EXCEPT = re.compile(rb"\bexcept\b")
_UNPACKING = re.compile(rb"[(\[{]\s*(\*\*?)")
_STARRED = re.compile(rb"""(?:[,=]|\b(?:return|yield|in))[ \t]*(\*)[ \t]*(?=[(\[{"'\d])""")
_PUNCTUATION = re.compile(rb"[][(){},:]|[=!<>]?=|\bfor\b")
_AFTER_TEMPLATE = re.compile(rb"\)(?:\s|\\\n)*([rRuU]?)\Z")
_INDENT = re.compile(rb"[ \t]*")


def for_grammar(code: bytes) -> bytes:
    """The code without what tree-sitter's grammar rejects."""
    lexed, text = lex(code), bytearray(code)
    _join_dedented_lines(text, lexed)
    _drop_lazy(text, lexed.bare)
    for star in _STARRED.finditer(lexed.bare):  # outside brackets, it unpacks only names
        text[star.start(1)] = ord(" ")
    for generic in _GENERIC.finditer(lexed.bare):
        default = None
        for mark in _marks(lexed.bare, generic.end()):
            if mark[0] == b"=":
                default = default or mark.start()
            elif default and mark[0] in (b",", b"]"):
                text[default : mark.start()] = b" " * (mark.start() - default)
                default = None
    return bytes(text)


def for_compiler(code: bytes) -> bytes:
    """The code in the syntax of Python 3.11, with the same scopes and statements."""
    lexed = lex(code)
    bare, text = lexed.bare, bytearray(lexed.bare)
    reached = 0
    for start, end in lexed.strings:
        text[start:end] = code[start:end]
        # One that goes on with an f-string has to go on with its brackets.
        if before := _AFTER_TEMPLATE.search(bytes(text[reached:start]).rstrip(b" ")):
            start -= len(before[1])
            text[start:end] = b"(%s)" % blank(code[start + 1 : end - 1])
        reached = end - 1
    _drop_lazy(text, bare)
    for alias in _ALIAS.finditer(bare):
        text[alias.start(1) : alias.end(2)] = _to_front(alias[2], alias[1])
    for generic in _GENERIC.finditer(bare):
        start, end = generic.end() - 1, _end_of_brackets(bare, generic.end())
        text[start:end] = _continued(bare[start:end])
    for clause in _EXCEPT.finditer(bare):
        for mark in _marks(bare, clause.end()):
            if mark[0] != b",":
                break
            is_last = bare[mark.end() :].lstrip().startswith(b":")
            text[mark.start()] = ord(" " if is_last else "|")
    for star in _UNPACKING.finditer(bare):
        if next((mark[0] for mark in _marks(bare, star.end())), None) == b"for":
            text[star.start(1) : star.end(1)] = blank(star[1])
    return bytes(text)


def type_parameters(code: bytes) -> Iterator[list[tuple[re.Match[bytes], bool]]]:
    """For each generic definition: each parameter's name, and whether it has a default."""
    bare = lex(code).bare if _GENERIC.search(code) else b""
    for generic in _GENERIC.finditer(bare):
        marks = list(_marks(bare, generic.end()))
        ends = [each.end() for each in marks if each[0] in (b",", b"]")]
        yield [
            (name, any(each[0] == b"=" and start < each.start() < end for each in marks))
            for start, end in pairwise([generic.end(), *ends])
            if (name := re.compile(_NAME).search(bare, start, end))
        ]


def _marks(bare: bytes, offset: int) -> Iterator[re.Match[bytes]]:
    """The punctuation outside inner brackets, up to the bracket that closes around `offset`."""
    depth = 0
    for mark in _PUNCTUATION.finditer(bare, offset):
        if mark[0] in b"([{":
            depth += 1
        elif depth:
            depth -= mark[0] in b")]}"
        else:
            yield mark
            if mark[0] in b")]}":
                return


def _end_of_brackets(bare: bytes, inside: int) -> int:
    return max((mark.end() for mark in _marks(bare, inside)), default=inside)


def _continued(text: bytes) -> bytes:
    """White space that keeps the lines in one statement, and their count."""
    breaks = b"\\\n" * text.count(b"\n")
    return breaks.ljust(len(text))[: len(text)].rstrip(b"\\").ljust(len(text))


def _to_front(word: bytes, dropped: bytes) -> bytes:
    """Keeps the indentation of a statement that loses its first word."""
    return word + _continued(dropped)


def _drop_lazy(text: bytearray, bare: bytes) -> None:
    for lazy in _LAZY.finditer(bare):
        text[lazy.start(1) : lazy.end(2)] = _to_front(lazy[2], lazy[1])


def _join_dedented_lines(text: bytearray, lexed: Lexed) -> None:
    """Joins lines in brackets, since the grammar ends a block at one that is indented less."""
    code, comments = bytes(text), {end: start for start, end in lexed.comments}
    for line in lexed.lines:
        first, last = (bisect_left(lexed.breaks, end) for end in line)
        if first == last or not _is_closed(lexed.bare, line):
            continue
        depth = _width(code, line.start)
        for end in lexed.breaks[first:last]:
            if _width(code, end + 1) < depth:
                start = comments.get(end, end)
                text[start : end + 1] = b" " * (end + 1 - start)


def _is_closed(bare: bytes, line: Span) -> bool:
    text = line.of(bare)
    return sum(map(text.count, b"([{")) == sum(map(text.count, b")]}"))


def _width(code: bytes, offset: int) -> int:
    indent = _INDENT.match(code, offset)
    return len(indent[0].replace(b"\t", b" " * 8)) if indent else 0
