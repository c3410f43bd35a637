"""A notebook's cell as a part of one Python file, so that jobs see what other cells define."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.python.language import NOTEBOOK
from falter_anchors.syntax.recovery import parse

_GAP = b"\n\n"
_REST = rb"(?:\\\r?\n|[^\r\n])*"
_TARGETS = rb"[\w.,*()\[\]'\" \t\x80-\xff]+=[ \t]*"
# A line of IPython's own, after what stays of it: an escape, the value of one, or a call for help.
_ESCAPED = re.compile(
    rb"[ \t]*(?:(?P<timed>%time )(?=[ \t]*" + _TARGETS + rb"[^=!%])"
    rb"|(?P<alone>[%!?,;/]" + _REST + rb"|[\w.*\[\]\x80-\xff-]+\?\??(?=[ \t]*(?:[\r\n]|\Z)))"
    rb"|" + _TARGETS + rb"(?P<value>(?:%[A-Za-z]|!)" + _REST + rb"))"
)
# Without its % sign, a magic is a line that Python could not read, or a word alone.
_AUTOMAGIC = re.compile(
    rb"[ \t]*(?P<alone>(?:alias|autoreload|cat|cd|clear|conda|cp|env|history|less|ll|load|load_ext"
    rb"|ls|mamba|man|matplotlib|mkdir|more|mv|pip|prun|pwd|pylab|reload_ext|reset|rm|rmdir|run"
    rb"|store|time|timeit|uv|who|whos)[ \t]+(?![ \t=(,:#]|\S{1,2}=)" + _REST + rb")"
)
_PIECE = re.compile(
    rb"""\#[^\r\n]*|("{3}|'{3})(?:\\.|.)*?(?:\1|\Z)|(["'])(?:\\\r\n|\\.|[^\r\n])*?(?:\2|$)"""
    rb"""|\\\r?\n|(?P<opens>[(\[{])|(?P<closes>[)\]}])|(?P<ends>\r\n?|\n)""",
    re.DOTALL | re.MULTILINE,
)
_NO_PYTHON = re.compile(
    rb"(?:\s*#[^\r\n]*+)*+\s*(?:%%(?!time|capture|prun|debug)|>>> |In \[\d+\]: )"
)
_INDENTED = re.compile(rb"(?:[ \t]*\r?\n)*+[ \t]+[^\s#]")
_BRINGS_NAMES = re.compile(
    rb"(?m)^[ \t]*(?:%(?:run|pylab|load|store)\b|%%(?:capture[ \t]+\S|cython))"
)
_ANY_NAME = b"\nif 0: from _ import *"


@dataclass(frozen=True)
class Frame:
    """The text of the other cells."""

    before: bytes = b""
    after: bytes = b""

    @classmethod
    def of(cls, above: Iterable[bytes], below: Iterable[bytes]) -> "Frame":
        return cls(b"".join(map(as_part, above)), b"".join(_GAP + as_part(each) for each in below))

    def around(self, source: bytes) -> bytes:
        return self.before + source + self.after


def is_python(cell: bytes) -> bool:
    """Whether Python runs the cell. A magic such as `%%bash` hands it to another program."""
    return not _NO_PYTHON.match(cell)


def opening(cell: bytes) -> bytes:
    """What must stand before a cell. IPython takes one that is indented as a whole."""
    return b"if 1:\n" if is_python(cell) and _INDENTED.match(cell) else b""


def without_magics(cell: bytes) -> bytes:
    """Turns IPython's own lines into statements that do nothing. Offsets stay as they are."""
    code, start = bytearray(cell), 0
    while start < len(cell):
        if own := _ESCAPED.match(cell, start) or _AUTOMAGIC.match(cell, start):
            first, start = own.span(own.lastgroup or 0)
            if own.lastgroup == "alone" and cell.startswith(b"%time", first):  # it takes Python
                start = len(cell[: _next_statement(cell, first)].rstrip(b"\r\n"))
            code[first:start] = b"0;    " if own.lastgroup == "timed" else _idle(cell[first:start])
        start = _next_statement(cell, start)
    return bytes(code)


@lru_cache(maxsize=1024)
def as_part(cell: bytes) -> bytes:
    """A cell's code with its opening and a gap, mended so that it cannot swallow the next."""
    code = opening(cell) + without_magics(cell) if is_python(cell) else b""
    if first_error(code, NOTEBOOK, True):
        code = parse(code, NOTEBOOK).parsed
    return code + _ANY_NAME * bool(_BRINGS_NAMES.search(cell)) + _GAP


def _idle(magic: bytes) -> bytes:
    return b"0" + re.sub(rb"[^\r\n]", b" ", magic[1:])


def _next_statement(cell: bytes, start: int) -> int:
    """Where the next statement starts. A line within brackets or a string is no magic."""
    depth = 0
    for piece in _PIECE.finditer(cell, start):
        depth += bool(piece["opens"]) - bool(piece["closes"])
        if piece["ends"] and depth <= 0:
            return piece.end()
    return len(cell)
