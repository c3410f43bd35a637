"""Tells a docstring's prose from its examples, literals and code, which must stay as they are."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from falter_anchors.calls.entries import entries
from falter_anchors.positions import Span, decode, encode

LITERAL = re.compile(r"""([rRuU]?)(\"\"\"|'''|"|')(.*)\2""", re.DOTALL)
_CHUNK = re.compile(r"\S+")
_WORD = re.compile(r"\(?([^\W\d_]+|[0-9]+)\)?[.,;:!?]*")
_INLINE = re.compile(
    r"""
    ```.*?(?:```|\Z) | ``.+?`` | `[^`]+`
    | (?<!\w)\\?"[^"]*" | (?<!\w)\\?'[^']*'(?!\w) | \u201c.*?\u201d | \u2018.*?\u2019
    | \[(?:[^\[\]]|\[[^\[\]]*\])*\] | \{(?:[^{}]|\{[^{}]*\})*\}
    | \w\((?:[^()]|\([^()]*\))*\) | \([^a-zA-Z()]*\)
    | \S+(?:[ \t]+(?:[+*/%^<>=!&|]+|(?<=\w\ )-(?=\ \S{1,2}(?!\w)))[ \t]+\S+)+
    """,
    re.DOTALL | re.VERBOSE,
)
_EXAMPLE = re.compile(
    r"=>|->|==|[\u2192\u279e]|^\W*(assert|import|(sample |expected )?(in|out)put ?\d*\s*[:=])"
    r"|^\s*(from \S+ import|def \w+\(|\w+ = |[+|]-)",
    re.IGNORECASE,
)
_EXAMPLES_FOLLOW = re.compile(r"\b(examples?( ?\d+)?|e\.g\.|for instance)\s*(:|$)", re.IGNORECASE)
_HEADING = re.compile(
    r"\s*(Notes?|Args|Arguments|Parameters|Returns|Yields|Raises|Constraints|Warnings?):?\s*$"
)
# `x (int):`, `:param x:` and `Note:`. After `x :` and `:rtype:` comes a type, which is code too.
_LABEL = re.compile(r"\s*(:r?type\b.*|\w+ : .*|:[^:]+:|[-*]? ?[\w*.]+( ?\(.*?\))?:)")
_CONSTANTS = {"true", "false", "none", "null", "nan"}


@dataclass(frozen=True)
class Word:
    text: str
    span: Span  # in the file
    before: str  # the word before it in its sentence, in lower case; empty if it is the first
    after: str


@dataclass(frozen=True)
class Docstring:
    text: str  # between the quotes, as it is written
    start: int  # of that text in the file
    function: str
    names: Collection[str]  # identifiers, which are no prose however they look

    @classmethod
    def at(cls, source: bytes, span: Span, function: str, names: Collection[str]) -> "Docstring":
        text = decode(span.of(source))
        literal = LITERAL.fullmatch(text)
        if literal is None:
            return cls("", span.start, function, names)
        return cls(literal[3], span.start + literal.start(3), function, names)

    @cached_property
    def _offsets(self) -> list[int]:
        return list(accumulate((len(encode(each)) for each in self.text), initial=self.start))

    def span(self, start: int, end: int) -> Span:
        return Span(self._offsets[start], self._offsets[end])

    @cached_property
    def examples(self) -> frozenset[int]:
        """The indices of the characters in examples, and in blocks of code."""
        lines = re.split(r"(?<=\n)|(?<=\r)(?!\n)", self.text)
        starts = list(accumulate(map(len, lines), initial=0))
        columns = _example_columns([line.rstrip("\r\n") for line in lines], self.function)
        return frozenset(i for n, at in columns for i in range(starts[n] + at, starts[n + 1]))

    @cached_property
    def inline(self) -> frozenset[int]:
        """The indices of the characters in quotes, brackets and formulas."""
        text = "".join("\0" if n in self.examples else each for n, each in enumerate(self.text))
        return frozenset(i for match in _INLINE.finditer(text) for i in range(*match.span()))

    @cached_property
    def labels(self) -> frozenset[int]:
        found: set[int] = set()
        for line in re.finditer(r"[^\r\n]+", self.text):
            if label := _HEADING.match(line[0]) or _LABEL.match(line[0]):
                found.update(range(line.start(), line.start() + label.end()))
        return frozenset(found)

    @cached_property
    def words(self) -> list[Word]:
        """Words and whole numbers that may be changed."""
        chunks, found = list(_CHUNK.finditer(self.text)), []
        spared = self.examples | self.inline | self.labels
        for index, chunk in enumerate(chunks):
            word = _WORD.fullmatch(self.text, *chunk.span())
            if not word or word.start(1) in spared or not self._is_prose(word[1]):
                continue
            previous = chunks[index - 1] if index else None
            gap = self.text[previous.end() : chunk.start()] if previous else ""
            is_first = not previous or previous[0][-1] in ".:!?-*" or gap.count("\n") > 1
            before = previous[0].lower() if previous and not is_first else ""
            goes_on = index + 1 < len(chunks) and word.end(1) == chunk.end()
            after = chunks[index + 1][0].lower().rstrip(".,;:") if goes_on else ""
            found.append(Word(word[1], self.span(*word.span(1)), before, after))
        return found

    def _is_prose(self, word: str) -> bool:
        is_name = word in self.names or word[1:] != word[1:].lower()
        return not is_name and word.lower() not in _CONSTANTS

    @cached_property
    def description(self) -> range | None:
        """The first sentence, unless an example or a label comes first."""
        start = len(self.text) - len(self.text.lstrip())
        stop = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\.)[.!?](?=\s|$)|\s*\n\s*\n|\s*\Z")
        end = next(
            m.start() for m in stop.finditer(self.text, start) if m.start() not in self.inline
        )
        end = min([end, *(index for index in self.examples | self.labels if index >= start)])
        return range(start, start + len(self.text[start:end].rstrip())) or None


def _example_columns(lines: list[str], function: str) -> Iterator[tuple[int, int]]:
    """Lines, each with the column from which it is an example."""
    yield from ((n, 0) for entry in entries("\n".join(lines)) for n in entry.lines)
    call = re.compile(rf"\b{re.escape(function)} ?\(|>>>")
    in_examples, block_depth = False, None
    for number, line in enumerate(lines):
        depth = len(line) - len(line.lstrip())
        if block_depth is not None and line.strip() and depth <= block_depth:
            block_depth = None
        in_examples = in_examples and not _HEADING.match(line)
        if in_examples or block_depth is not None:
            yield number, 0
        elif heading := _EXAMPLES_FOLLOW.search(line):
            in_examples = True
            yield number, heading.start()
        elif (shown := call.search(line)) and not _EXAMPLE.search(line, 0, shown.start()):
            yield number, shown.start()
        elif shown or _EXAMPLE.search(line):
            yield number, 0
        if line.rstrip().endswith("::") and block_depth is None:
            # The first line stands beside the quotes, so the next line of prose ends its block.
            rest = (len(e) - len(e.lstrip()) for e in lines[1:] if e.strip())
            block_depth = depth if number else min(rest, default=1) - 1
