"""A function written for two wordings, and where the two runs part."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from textwrap import dedent

from falter.errors import FalterError
from falter.targets import function_at
from falter_anchors.positions import Edit, Span, apply_edits, encode, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import WORD, Syntax
from falter_anchors.trace.draft import Draft

Renaming = Callable[[bytes], bytes]


@dataclass(frozen=True)
class WordingRun:
    prompt: list[int]
    draft: Draft

    @property
    def written(self) -> list[int]:
        return [s.chosen.id for s in self.draft.trace.steps if s.chosen.id is not None]

    @property
    def body(self) -> str:
        return dedent(readable(self.draft.text)).strip("\n")

    def tokens_before(self, step: int) -> list[int]:
        return self.prompt + self.written[:step]

    def text(self, start: int, end: int | None = None) -> bytes:
        return b"".join(each.chosen.text for each in self.draft.trace.steps[start:end])

    def line_at(self, step: int) -> str:
        """The line that this step writes on, or the next one. Empty if the body has ended."""
        draft = self.draft
        start = draft.tokens[step].span.start if step < len(draft.tokens) else draft.span.end
        rest = draft.visible(Span(start, draft.span.end))
        if rest.start == rest.end:
            return ""
        return readable(draft.syntax.lines.around(rest.start).of(draft.source)).strip()


def parting(original: WordingRun, variant: WordingRun, renamed: Renaming) -> tuple[int, int]:
    """The last step of each before which both have written the same."""
    steps = {variant.text(0, step): step for step in range(len(variant.written) + 1)}
    texts = (renamed(original.text(0, step)) for step in range(len(original.written) + 1))
    return max((step, steps[text]) for step, text in enumerate(texts) if text in steps)


def renaming(syntax: Syntax, function: Definition, replacements: Sequence[Edit]) -> Renaming:
    """Gives code the parameters' new names, since only following those is no change."""
    in_head = (each for each in replacements if function.head.covers(each.span))
    names = {each.span.of(syntax.source): each.text for each in in_head}
    return lambda text: WORD.sub(lambda word: names.get(word[0], word[0]), text)


def require_function(syntax: Syntax, offset: int) -> Definition:
    if function := function_at(syntax, offset):
        return function
    line = syntax.lines.line_of(offset) + 1
    raise FalterError(f"Line {line} is not in a function. Choose a line of the function to reword.")


def find_words(syntax: Syntax, function: Definition, old: str, new: str) -> Edit:
    """The first `old` in the function's docstring; as whole words, if it is there so."""
    if function.docstring is None:
        raise FalterError(f"{function.name} has no docstring to reword. Give it one.")
    words = rb"\s+".join(map(re.escape, encode(old).split()))
    for pattern in (rb"(?<!\w)%s(?!\w)" % words, words):
        if words and (found := re.compile(pattern).search(syntax.source, *function.docstring)):
            return Edit(Span(*found.span()), encode(new))
    raise FalterError(
        f"The docstring of {function.name} does not hold {old!r}. Give its words as they stand."
    )


def reword(syntax: Syntax, function: Definition, replacements: Sequence[Edit]) -> Syntax:
    spans = sorted(each.span for each in replacements)
    own = Span(function.name_span.end, syntax.lines.around(function.span.end).end)
    overlap = any(first.end > second.start for first, second in pairwise(spans))
    if overlap or not spans or not all(map(own.covers, spans)):
        raise FalterError(
            f"That rewording does not fit {function.name}: its parts must lie in the function, "
            "and not overlap. If the file has changed, run `falter stress` again."
        )
    source = apply_edits(syntax.source, (Edit(each.span, each.text) for each in replacements))
    language = syntax.language
    if first_error(source, language, True) and not first_error(syntax.source, language, True):
        raise FalterError("That rewording breaks the file's syntax. Leave quotes out of it.")
    return parse(source, syntax.language)
