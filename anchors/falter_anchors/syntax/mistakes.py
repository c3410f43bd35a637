"""Proof that code is broken.

A grammar also rejects valid code that is newer or rarer than it knows. So without a compiler,
its error counts only beside a mistake that no version of the language allows.
"""

import re
from collections.abc import Iterator
from itertools import chain

from tree_sitter import Node

from falter_anchors.positions import Span, readable
from falter_anchors.syntax.errors import ParseError, innermost_errors, with_line_feeds
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.nesting import Nesting, nesting_of_braces
from falter_anchors.syntax.scanning import Lexeme, scan
from falter_anchors.syntax.tree import Syntax

_MERGE_MARKER = re.compile(rb"(?m)^(?:<{7}|>{7})(?: |$)")
_OPERATOR = (
    rb"(?<![-+*/%&|^<>=!.])(?:[-+*/%&|^:!<>=]?=|[=!]==|&&|\|\||[-/%]|"
    rb"(?<!\))(?<!\)[,;])\+|(?<= )\*(?= ))"
)
_LITERAL = rb'(?:(?<![\w$.#\x80-\xff])\d[\w.]*+|"_*")'
_NO_OPERAND = re.compile(rb"(%s)(?:\s*[;,)\]}]|\s+(?:===?|=|&&(?= )|[/%%])(?![>=]))" % _OPERATOR)
_NO_ITEM = re.compile(
    rb"(?<!\$)[({]\s*,|(?<![.\d])\.\s*[;,)\]}]|[;,({\[]\s*(?:=(?!>)|\.(?=[A-Za-z_]))|= +\.[A-Za-z_]"
)
_NO_OPERATOR = re.compile(rb"%s[ \t]+(?:%s|([A-Za-z_]\w*))" % (_LITERAL, _LITERAL))
_LINE_END = re.compile(rb"""[\w)\]"?](?=[ \t]*\n)""")
# The end of one value, and after white space the start of another.
_NEIGHBOURS = re.compile(
    rb"""((?<![\w$\x80-\xff])[\w$\x80-\xff]++|[)\]}"])(?=(\s++)([\w$\x80-\xff]+|["{\[]|\.\.\.))"""
)
_LINKS = (b",", b":", b"=", b"=>", b";")
_MOST_TRIES = 4


def first_error(code: bytes, language: Language, is_file: bool) -> ParseError | None:
    """The first error that no version of the language accepts.

    `code` is a whole file, or else some statements or members.
    """
    error = language.first_doubt(code, is_file)
    if error is None or language.compiler:
        return error
    before, after = (b"", b"") if is_file else language.frame
    error = _first_mistake(Syntax(with_line_feeds(before + code + after), language))
    return error and error.within(len(before), len(code))


def _first_mistake(syntax: Syntax) -> ParseError | None:
    if not syntax.root.has_error:
        return None
    bare = _bare(syntax)
    if marker := _MERGE_MARKER.search(bare):
        return ParseError(marker.start(), "a merge conflict is not resolved")
    errors = list(innermost_errors(syntax.root))
    near = [_lines_of(syntax, each) for each in errors]
    # A grammar that has lost its way takes code for the text of a tag, so try without that too.
    unclosed = [_unclosed(syntax, near, has_prose) for has_prose in (True, False)]
    mistakes = chain(
        unclosed[0] if all(unclosed) else (),
        (each for span in near for each in _gaps(syntax, bare, span)),
        _unended(syntax, bare, errors),
        _unlinked(syntax, bare, errors),
    )
    return next(mistakes, None)


def _bare(syntax: Syntax) -> bytes:
    """The text without comments, prose and a macro's tokens, and with `"__"` for each string."""
    bare = bytearray(syntax.parsed)
    # What the grammar takes for prose may hide the start of a comment.
    hidden = (each for each in scan(syntax, has_prose=False) if each.kind == "comment")
    for kind, (start, end), _ in chain(scan(syntax), hidden):
        size = min(end, len(bare)) - start
        if kind == "comment":
            bare[start:end] = re.sub(rb"[^\n]", b" ", bare[start:end])
        elif kind == "string" and size > 1:
            bare[start:end] = b'"%s"' % (b"_" * (size - 2))
        elif kind == "prose" and not _MERGE_MARKER.search(syntax.parsed, start, end):
            bare[start:end] = b"_" * size
    for node in syntax.roles("nesting")["tokens"]:
        if not node.has_error or not _MERGE_MARKER.search(syntax.text(node)):
            bare[node.start_byte + 1 : node.end_byte - 1] = b"_" * (len(syntax.text(node)) - 2)
    return bytes(bare)


def _lines_of(syntax: Syntax, node: Node) -> Span:
    """A node's lines, with the one before and the one after, since an error shows late."""
    lines = syntax.lines
    first, last = lines.line_of(node.start_byte), lines.line_of(node.end_byte)
    return Span(lines.span(max(first - 1, 0)).start, lines.span(min(last + 1, len(lines) - 1)).end)


def _unclosed(syntax: Syntax, near: list[Span], has_prose: bool) -> list[ParseError]:
    brackets = _unpaired(syntax, nesting_of_braces(syntax, has_prose))
    texts = _unclosed_text(scan(syntax, has_prose), near)
    return [*texts, *sorted(brackets, key=lambda error: error.offset)]


def _unclosed_text(lexemes: Iterator[Lexeme], near: list[Span]) -> Iterator[ParseError]:
    for kind, span, closer in lexemes:
        if closer or (kind == "loose quote" and any(each.holds(span.start) for each in near)):
            what = "comment" if kind == "comment" else "string"
            yield ParseError(span.start, f"the {what} is never closed")


def _unpaired(syntax: Syntax, nesting: Nesting) -> Iterator[ParseError]:
    text = syntax.parsed
    for opens, closes, closer in nesting.pairs:
        if opens < 0:
            yield ParseError(closes, f"{closer.decode()} closes nothing")
        elif not text.startswith(closer, closes):
            yield ParseError(opens, f"{chr(text[opens])} is never closed")


def _gaps(syntax: Syntax, bare: bytes, span: Span) -> Iterator[ParseError]:
    """Two tokens that need another between them."""
    for match in _NO_OPERAND.finditer(bare, *span):
        yield ParseError(match.start(), f"a value must follow {readable(match[1])}")
    for match in _NO_ITEM.finditer(bare, *span):
        yield ParseError(match.start(), f"something is missing after {chr(match[0][0])}")
    for match in _NO_OPERATOR.finditer(bare, *span):
        is_word = match[1] and match[1] in syntax.language.keywords | syntax.language.infix_words
        if not is_word:
            yield ParseError(match.start(), "an operator or a comma is missing")


def _unended(syntax: Syntax, bare: bytes, errors: list[Node]) -> Iterator[ParseError]:
    """A line near the error whose semicolon is all that the file lacks."""
    language, text = syntax.language, syntax.parsed
    if language.has_optional_semicolons:
        return
    ends = [match.end() for match in _LINE_END.finditer(bare, *_lines_of(syntax, errors[0]))]
    for end in ends[:_MOST_TRIES]:
        is_attribute = b"#[" in syntax.lines.around(end).of(bare)
        if not is_attribute and not language.parse(text[:end] + b";" + text[end:]).has_error:
            yield ParseError(end - 1, "the statement does not end with ;")


def _unlinked(syntax: Syntax, bare: bytes, errors: list[Node]) -> Iterator[ParseError]:
    """Two values in a row, where a sign between them is all that the file lacks."""
    language, error = syntax.language, errors[0]
    if len(errors) > _MOST_TRIES:  # one sign will not mend them all
        return
    text = language.respell(syntax.parsed) if language.respell else syntax.parsed

    def mends(offset: int, link: bytes) -> bool:
        return not language.parser.parse(text[:offset] + link + text[offset:]).root_node.has_error

    pairs = [
        pair
        for pair in _NEIGHBOURS.finditer(bare, *_lines_of(syntax, error))
        if pair[1] not in language.prefix_words and pair[3] not in language.infix_words
        if pair[1] not in language.keywords or syntax.node_at(pair.start()).is_named
    ]
    pairs.sort(key=lambda e: min(abs(e.end() - error.start_byte), abs(e.end() - error.end_byte)))
    for pair in pairs[:_MOST_TRIES]:
        if b"\n" in pair[2] and mends(pair.end(), b";"):  # a statement may end with its line
            return
        if any(mends(pair.end(), link) for link in _LINKS):
            yield ParseError(pair.end() - 1, "a comma, colon, operator or keyword is missing")
