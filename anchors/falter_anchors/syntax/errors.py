"""Syntax errors as a grammar sees them, for languages whose compiler is not at hand."""

from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from falter_anchors.positions import readable

_LONGEST_WORD = 20


@dataclass(frozen=True)
class ParseError:
    offset: int
    reason: str

    def within(self, start: int, size: int) -> "ParseError":
        """Counted from `start`, in a part of the text."""
        return ParseError(min(max(self.offset - start, 0), size), self.reason)


def with_line_feeds(code: bytes) -> bytes:
    """Every line ends in LF. Offsets stay as they are."""
    code = code.replace(b"\\\r\n", b"\\\n ")  # a backslash has to touch the line's end
    return code.replace(b"\r\n", b" \n").replace(b"\r", b"\n")


def innermost_errors(root: Node) -> Iterator[Node]:
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [each for each in node.children if each.has_error]
        pending += reversed(inner)
        if not inner:
            yield node


def first_in_tree(root: Node, code: bytes) -> ParseError | None:
    node = next(innermost_errors(root), None)
    if node is None:
        return None
    if node.is_missing:
        return ParseError(node.start_byte, f"missing {node.type}")
    if not node.is_error:  # the missing token is one that the grammar hides
        return ParseError(node.end_byte, "the statement does not end")
    return _unexpected(node, code)


def _unexpected(error: Node, code: bytes) -> ParseError:
    # An error of several lines starts with sound code that the parser had to give up.
    is_long = b"\n" in code[error.start_byte : error.end_byte]
    node = error.children[-1] if is_long and error.children else error
    words = readable(code[node.start_byte : node.end_byte]).split()
    return ParseError(node.start_byte, f"cannot read {' '.join(words)[:_LONGEST_WORD]}".strip())
