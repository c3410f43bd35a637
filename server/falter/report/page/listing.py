"""Cuts lines of code into pieces, each of which has one token and one set of styles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Operator, String, is_token_subtype
from pygments.util import ClassNotFound

from falter.report.recording.records import RecordedRun
from falter_anchors.positions import Range

_SYNTAX = ((Comment, "remark"), (String.Doc, "remark"), (String, "string"))
_KEYWORDS = (Keyword, Operator.Word)
# A token's level of doubt counts how many of these its probability is under.
DOUBT_BELOW = (0.7, 0.4, 0.1)

Highlights = Iterable[tuple[Range, str]]  # each with the name of its style


@dataclass(frozen=True)
class Piece:
    text: str  # empty for a token of white space, which stands between two characters
    character: int  # from 0, in UTF-16 units, as editors count
    styles: tuple[str, ...]
    tokens: tuple[int, ...]  # several where they share a character


@dataclass(frozen=True)
class ListedLine:
    line: int
    pieces: tuple[Piece, ...]


@dataclass(frozen=True)
class _Stretch:
    start: int
    end: int
    style: str = ""
    token: int | None = None


def listing(
    run: RecordedRun, language: str, highlights: Highlights = (), shows_doubt: bool = True
) -> list[ListedLine]:
    stretches: dict[int, list[_Stretch]] = defaultdict(list)
    for place, style in (*_syntax(run, language), *highlights):
        for row, start, end in _by_row(run, place):
            stretches[row].append(_Stretch(start, end, style))
    for step, token in enumerate(run.tokens):
        level = sum(token.probability < bound for bound in DOUBT_BELOW) if shows_doubt else 0
        for row, start, end in _by_row(run, token.place) if token.place else ():
            stretches[row].append(_Stretch(start, end, f"doubt-{level}" if level else "", step))
    return [
        ListedLine(run.first_line + row, tuple(_pieces(text, stretches[row])))
        for row, text in enumerate(run.lines)
    ]


def _by_row(run: RecordedRun, place: Range) -> Iterator[tuple[int, int, int]]:
    """The row, start and end of each part of a range, without indentation or other lines."""
    first, last = place.line - run.first_line, place.end_line - run.first_line
    for row in range(max(first, 0), min(last + 1, len(run.lines))):
        text = run.lines[row]
        start = place.column - 1 if row == first else len(text) - len(text.lstrip())
        end = place.end_column - 1 if row == last else len(text)
        start, end = (min(max(each, 0), len(text)) for each in (start, end))
        if start < end or (start == end and first == last):
            yield row, start, end


def _syntax(run: RecordedRun, language: str) -> Iterator[tuple[Range, str]]:
    try:
        lexer = get_lexer_by_name(language)
    except ClassNotFound:
        return
    line, column = run.first_line, 1
    for _, kind, text in lexer.get_tokens_unprocessed("\n".join(run.lines) + "\n"):
        start = (line, column)
        line += text.count("\n")
        column = len(text) - text.rfind("\n") if "\n" in text else column + len(text)
        style = next((name for parent, name in _SYNTAX if is_token_subtype(kind, parent)), "")
        style = "keyword" if any(is_token_subtype(kind, each) for each in _KEYWORDS) else style
        if style and text.strip():
            yield Range(*start, line, column), style


def _pieces(text: str, stretches: Sequence[_Stretch]) -> Iterator[Piece]:
    characters = list(accumulate((1 + (each > "\uffff") for each in text), initial=0))
    edges = sorted({0, len(text), *(edge for e in stretches for edge in (e.start, e.end))})

    def piece(start: int, end: int, found: Sequence[_Stretch]) -> Piece:
        styles = tuple(dict.fromkeys(each.style for each in found if each.style))
        tokens = tuple(each.token for each in found if each.token is not None)
        return Piece(text[start:end], characters[start], styles, tokens)

    for start, end in pairwise([*edges, edges[-1]]):
        if empty := [each for each in stretches if each.start == each.end == start]:
            yield piece(start, start, empty)
        if start < end:
            yield piece(start, end, [e for e in stretches if e.start <= start and end <= e.end])
