"""Useful trees from broken and unfinished code."""

import re
from bisect import bisect_left
from functools import lru_cache
from itertools import pairwise

from falter_anchors.positions import Span
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.nesting import find_nesting
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.syntax.scanning import is_runaway
from falter_anchors.syntax.tree import Syntax, span_of

_CODE = re.compile(rb"\S[^\r\n]*")
_VISIBLE = re.compile(rb"[^\r\n]")
_LINE = re.compile(rb"^([ \t]*)(\S[^\n]*)", re.MULTILINE)


def parse(source: bytes, language: Language = PYTHON, keep: Span | None = None) -> Syntax:
    """Parses a file. One error can swallow what follows it, so broken parts are blanked out.

    The part that overlaps `keep` stays, broken or not.
    """
    syntax = _as_it_is(source, language)
    if not syntax.root.has_error:
        return syntax
    text = syntax.parsed
    strings = [span_of(n) for n in syntax.roles("structure")["string"] if not n.has_error]
    if language.definition_line is None:
        return Syntax(source, language, _blank_unbalanced(text, language, strings, keep))
    cuts = [
        match.start()
        for match in language.definition_line.finditer(text)
        if not any(string.holds(match.start()) for string in strings)
    ]
    parts = [Span(*ends) for ends in pairwise(sorted({0, *cuts, len(text)}))]
    mended = [
        part.of(text) if keep and part.overlaps(keep) else _mend(part.of(text), language)
        for part in parts
    ]
    return Syntax(source, language, b"".join(mended))


@lru_cache(maxsize=1)
def _as_it_is(source: bytes, language: Language) -> Syntax:
    """The file's tree, which all functions that are read in it share."""
    return Syntax(source, language)


def _blank_unbalanced(
    text: bytes, language: Language, strings: list[Span], keep: Span | None
) -> bytes:
    """Blanks out each block, as indentation shows it, whose brackets are not balanced."""
    mended = bytearray(text)
    opened: list[tuple[int, int]] = []  # the indentation of a line that opens a block, and its end
    long_strings = [
        each
        for each in strings
        if b"\n" in each.of(text) and not is_runaway(each.of(text), language)
    ]
    for line in _LINE.finditer(text):
        depth, code = len(line[1]), line[2].rstrip()
        is_text = any(string.holds(line.start()) for string in long_strings)
        if is_text or code.startswith(language.comment_openers):
            continue
        while opened and opened[-1][0] > depth:
            opened.pop()
        if opened and opened[-1][0] == depth and code.startswith(b"}"):
            inside = Span(opened.pop()[1], line.start())
            part = bytes(mended[inside.start : inside.end])
            is_kept = keep is not None and keep.overlaps(inside)
            if not is_kept and not find_nesting(Syntax(part, language)).is_balanced:
                mended[inside.start : inside.end] = _VISIBLE.sub(b" ", part)
        if code.endswith(b"{"):
            opened.append((depth, line.end()))
    return bytes(mended)


def _mend(part: bytes, language: Language) -> bytes:
    """Keeps the lines before the first error, and puts a harmless statement on each line after it.

    So a function with a broken body keeps its extent, and is not taken for a stub.
    """
    lines = part.splitlines(keepends=True)
    # A decorator parses only with its definition.
    if _parses(part, language) or (len(lines) == 1 and part.lstrip().startswith(b"@")):
        return part
    good = bisect_left(range(len(lines)), True, key=lambda n: _is_broken(lines[: n + 1], language))
    while good and not _parses(b"".join(lines[:good]), language):
        good -= 1
    head, rest = b"".join(lines[:good]), b"".join(lines[good:])
    marked = head + _CODE.sub(lambda code: b"0" * len(code[0]), rest)
    # Without its head, a body would pass for the end of the function above.
    is_definition = language.definition_line and language.definition_line.match(part)
    is_usable = (good or not is_definition) and _parses(marked, language)
    return marked if is_usable else head + _VISIBLE.sub(b" ", rest)


def _is_broken(lines: list[bytes], language: Language) -> bool:
    """Whether no ending would make these lines parse."""
    text = b"".join(lines)
    return not _parses(text + find_nesting(Syntax(text, language)).closers, language)


def _parses(code: bytes, language: Language) -> bool:
    return not language.parse(code).has_error


def parse_unfinished(source: bytes, language: Language, start: int = 0) -> Syntax:
    """Parses a text that stops mid-statement, by finishing that statement in the tree.

    The code from `start`, the beginning of a line, is the part that may be unfinished.
    """
    # The braces of the classes around it are open too.
    tail = source if language.has_braces else source[start:]
    closers = find_nesting(Syntax(tail, language)).closers
    own = closers.partition(b"}")[0] if language.has_braces else closers
    blocks = closers[len(own) :]
    endings = (inside + own + after + b"\n" + blocks for inside, after in language.endings)
    ending = next((each for each in endings if _parses(tail + each, language)), closers)
    return parse(source + ending, language, Span(start, len(source)))
