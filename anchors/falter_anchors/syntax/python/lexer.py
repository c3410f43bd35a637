"""Python's strings, comments and logical lines. `tokenize` knows only its own version's."""

import re
from dataclasses import dataclass

from falter_anchors.positions import Span

_MARK = re.compile(rb"""\#[^\n]*|\\.|[][(){}\n]|\"\"\"|'''|["']|[=!<>]=|[=!:]""", re.DOTALL)
_PREFIX = re.compile(rb"(?<![\w\x80-\xff])(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_TEXT_MARK = re.compile(rb"""\\N\{|\\[^{}]|[{}\n"']""")
_STRINGS = {
    quote: re.compile(rb"(?:[^\\%s]++|\\.|(?!%s)%s)*+(?:%s)?" % parts, re.DOTALL)
    for quote in (b'"', b"'", b'"""', b"'''")
    for parts in [(quote[:1] + b"\n" * (len(quote) == 1), quote, quote[:1], quote)]
}
_VISIBLE = re.compile(rb"[^\n]")
_DEEPEST = 150  # f-strings in f-strings, as in CPython


@dataclass(frozen=True)
class Lexed:
    # The code with the same offsets. Comments are blank, and so is the text of a string. An
    # f-string is `( (field) (field) )`, which every Python reads, as a call.
    bare: bytes
    strings: list[Span]  # the plain ones
    comments: list[Span]
    lines: list[Span]  # logical lines, with their indentation
    breaks: list[int]  # the line ends that lie in brackets and outside the text of strings


def blank(text: bytes) -> bytes:
    return _VISIBLE.sub(b" ", text)


def lex(code: bytes) -> Lexed:
    """Cuts up `code`, which has LF line ends."""
    lexer, lines, start = _Lexer(code), [], 0
    while start < len(code):
        lines.append(Span(start, lexer.read_code(start, 0)))
        start = lines[-1].end + 1
    return Lexed(bytes(lexer.bare), lexer.strings, lexer.comments, lines, lexer.breaks)


class _Lexer:
    def __init__(self, code: bytes) -> None:
        self.code, self.bare = code, bytearray(code)
        self.strings: list[Span] = []
        self.comments: list[Span] = []
        self.breaks: list[int] = []

    def read_code(self, offset: int, level: int) -> int:
        """Reads to the end of the logical line or, in `level` f-strings, of the expression."""
        depth = 0
        while match := _MARK.search(self.code, offset):
            word, start, offset = match[0], match.start(), match.end()
            if depth <= 0 and word in ((b"=", b"!", b":", b"}") if level else (b"\n",)):
                return start
            if word == b"\n":
                self.breaks.append(start)
            elif word.startswith(b"#"):
                self.comments.append(Span(start, offset))
                self._blank(start, offset)
            elif word in _STRINGS:
                offset = self._read_string(start, word, level)
            else:
                depth += (word in (b"(", b"[", b"{")) - (word in (b")", b"]", b"}"))
        return len(self.code)

    def _read_string(self, start: int, quote: bytes, level: int) -> int:
        prefix = _PREFIX.search(self.code, max(start - 2, 0), start)
        inside = start + len(quote)
        if prefix is None or level > _DEEPEST:
            text = _STRINGS[quote].match(self.code, inside)
            end = text.end() if text else inside
            self.strings.append(Span(start, end))
            self._blank(inside, max(end - len(quote), inside))
            return end
        self._blank(prefix.start(), inside)
        end = self._read_template(inside, quote, b"r" in prefix[0].lower(), level + 1)
        self.bare[prefix.start()], self.bare[end - 1] = b"()"
        return end

    def _read_template(self, offset: int, quote: bytes, is_raw: bool, level: int) -> int:
        fields, text = 0, offset  # open fields, and where the present run of text began
        while match := _TEXT_MARK.search(self.code, offset):
            word, start, offset = match[0], match.start(), match.end()
            if self.code.startswith(quote, start):
                self._blank(text, start + len(quote))
                return start + len(quote)
            if word == b"\n" and len(quote) == 1 and not fields:
                return start
            if word == b"}" and fields:
                fields -= 1
            elif word == b"{" and not fields and self.code.startswith(b"{", offset):
                offset += 1
            elif word == b"{" or (word == b"\\N{" and is_raw):
                self._blank(text, offset)
                self.bare[offset - 1] = ord("(")
                end = self.read_code(offset, level)
                if end == len(self.code):
                    break
                self.bare[end], text = ord(")"), end + 1
                offset, fields = end, fields + 1
        return len(self.code)

    def _blank(self, start: int, end: int) -> None:
        self.bare[start:end] = blank(self.code[start:end])
