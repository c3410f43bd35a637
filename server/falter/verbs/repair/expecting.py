"""Edits that a failed test spells out: another constant, message or class of exception."""

import ast
import re
from collections.abc import Iterator

from falter_anchors.behaviour import Outcome
from falter_anchors.calls.literals import parse_expression
from falter_anchors.positions import Edit, Span, shared_start
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.draft import Draft

_EXPECTS = re.compile(r"(?:raises|assertRaises\w*)\(\s*([\w.]+)")
_RAISES = re.compile(rb"\braise ([\w.]+)")
_WORDS = re.compile(r"\w+|.", re.DOTALL)
_WILDCARD = re.compile(r"(?<!\\)\.[*+]\??")


def expected_edits(draft: Draft, failure: Outcome) -> Iterator[Edit]:
    """The edits on lines that the test ran. Only running them tells whether they are right."""
    if (assertion := failure.assertion) is None:
        return
    lines = draft.syntax.lines
    leaves = [
        each
        for each in draft.syntax.leaves(draft.span)
        if lines.line_of(each.start_byte) in failure.visited or draft.parts.nearest(each, "message")
    ]
    if wanted := _EXPECTS.search(assertion.source):
        for raising in _RAISES.finditer(draft.source, *draft.span):
            if lines.line_of(raising.start()) not in failure.visited:
                continue
            if failure.kind == "raised":
                yield Edit(Span(*raising.span(1)), wanted[1].encode())
            elif words := _plain_words(assertion.expected):
                later = (each for each in leaves if each.start_byte > raising.end())
                if message := next(
                    filter(None, (draft.parts.nearest(e, "string") for e in later)), None
                ):
                    yield Edit(span_of(message), _written(words))
    elif assertion.actual and assertion.expected:
        for old, new in _differences(assertion.actual, assertion.expected):
            for leaf in leaves:
                text = draft.syntax.text(leaf)
                is_text = draft.parts.nearest(leaf, "string") and old in text
                if is_text or (text == old and old[:1].isdigit()):
                    yield Edit(span_of(leaf), text.replace(old, new, 1))


def _plain_words(expected: str) -> str:
    """The text that the expected pattern for a message matches, if it leaves no choice."""
    pattern = expected.partition("a match of ")[2]
    if isinstance(node := parse_expression(pattern), ast.Constant) and isinstance(node.value, str):
        pattern = node.value
    words = _WILDCARD.sub(" ", pattern).strip("^$ ")
    return "" if re.search(r"(?<!\\)[|\[(*+?{]|\\\w", words) else re.sub(r"\\(.)", r"\1", words)


def _written(text: str) -> bytes:
    spelled = repr(text)
    return (spelled if '"' in text else f'"{spelled[1:-1]}"').encode()


def _differences(actual: str, expected: str) -> Iterator[tuple[bytes, bytes]]:
    """The one stretch in which two values differ: alone, and with a word on either side."""
    old, new = _WORDS.findall(actual), _WORDS.findall(expected)
    start = shared_start(old, new)
    end = shared_start(old[start:][::-1], new[start:][::-1])
    for first, last in ((start, end), (max(start - 1, 0), end), (start, max(end - 1, 0))):
        own, wanted = ("".join(each[first : len(each) - last]).encode() for each in (old, new))
        if own and own != wanted:
            yield own, wanted
