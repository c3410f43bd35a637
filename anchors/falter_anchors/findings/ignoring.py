"""`# falter: ignore[code]`, and the code that such a comment covers."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import around, find_definitions
from falter_anchors.syntax.tree import Roles, Syntax, span_of

# After a quote, the comment only mentions it.
_IGNORE = re.compile(rb"""(?<![\w`'"])falter:\s*ignore(?![\w-])(?:\s*\[([^\]]*))?""")


def may_ignore(source: bytes) -> bool:
    return b"falter:" in source


def is_ignored(finding: Finding, syntax: Syntax) -> bool:
    return is_silenced(finding.code, finding.span.start, syntax)


def is_silenced(code: str, offset: int, syntax: Syntax) -> bool:
    """Whether a comment says so. Only the function's own count, so that it may move."""
    if not may_ignore(syntax.source):
        return False
    lines = syntax.lines
    functions = around([e for e in find_definitions(syntax) if e.is_function], syntax, offset)
    whole = functions[0].span if functions else Span(0, len(syntax.source))
    scope = Span(lines.around(whole.start).start, lines.around(whole.end).end)
    parts = syntax.roles("parts", scope)
    return any(
        span.touches(offset)
        or any(span.overlaps(each.name_span) or span.holds(each.head.end - 1) for each in functions)
        for comment in parts["comment"]
        if scope.holds(comment.start_byte) and _names(syntax.text(comment), code)
        for span in _covered(syntax, parts, comment)
    )


def _names(comment: bytes, code: str) -> bool:
    return any(
        match[1] is None or code.encode() in re.split(rb"[\s,]+", match[1])
        for match in _IGNORE.finditer(comment)
    )


def _covered(syntax: Syntax, parts: Roles, comment: Node) -> Iterator[Span]:
    """What a comment covers: its line, and each statement there, or the head of a block."""
    line = syntax.lines.around(comment.start_byte)
    yield line
    words = [each for each in syntax.leaves(line) if not parts.nearest(each, "comment")]
    before = _word_before(syntax, parts, comment)
    if before and _opens_block(syntax, parts, before):
        # Prettier and rustfmt move a comment from behind the brace to the next line.
        words += filter(None, [_word_before(syntax, parts, before)])
    elif before and not words and _is_inside(parts, comment, before):
        words = [before]
    for word in words:
        statement = parts.nearest(word, "statement")
        if statement is None:
            continue
        whole = span_of(statement)
        if whole.end <= line.end:
            yield whole
        elif not _is_brace(parts, word):
            inner = (*parts["block"], *parts["statement"])
            edges = [edge for each in inner for edge in span_of(each) if whole.touches(edge)]
            yield Span(
                max(e for e in (whole.start, *edges) if e <= word.start_byte),
                min(e for e in (whole.end, *edges) if e >= word.end_byte) - 1,
            )


def _word_before(syntax: Syntax, parts: Roles, node: Node) -> Node | None:
    while end := len(syntax.parsed[: node.start_byte].rstrip()):
        word = syntax.node_at(end - 1)
        if (comment := parts.nearest(word, "comment")) is None:
            return word
        node = comment
    return None


def _is_inside(parts: Roles, comment: Node, before: Node) -> bool:
    """Whether a comment that has a line to itself stands between the words of one statement."""
    after = comment.next_sibling
    while after and parts.has(after, "comment"):
        after = after.next_sibling
    if after is None or parts.has(after, "block"):
        return False
    return parts.nearest(after, "statement") == parts.nearest(before, "statement")


def _is_brace(parts: Roles, word: Node) -> bool:
    return any(each and parts.has(each, "block") for each in (word, word.parent))


def _opens_block(syntax: Syntax, parts: Roles, word: Node) -> bool:
    return syntax.text(word) == b"{" and _is_brace(parts, word)
