"""Gives a model's text the indentation and line ends of the file."""

import re
from bisect import bisect_right
from dataclasses import dataclass

from falter_anchors.syntax.extraction import width
from falter_anchors.syntax.nesting import find_nesting
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax

# Broken characters, and control characters that would end a line or drive a terminal.
_UNFIT = re.compile("[\udc80-\udcff\x00-\x08\x0b-\x1f\x7f]")


@dataclass(frozen=True)
class _MovedLine:
    old_start: int
    old_indent: int
    start: int
    indent: int
    length: int


@dataclass(frozen=True)
class Layout:
    text: bytes  # what replaces the task's span
    _lines: tuple[_MovedLine, ...]

    def place(self, old: int) -> int:
        """The offset in `text` of an offset in the model's text."""
        index = bisect_right(self._lines, old, key=lambda line: line.old_start) - 1
        if index < 0:
            return 0
        line = self._lines[index]
        column = old - line.old_start
        if column < line.old_indent:
            return line.start + min(column, line.indent)
        return line.start + min(column - line.old_indent + line.indent, line.length)


def clean(text: bytes) -> bytes:
    """Valid UTF-8 of the same length."""
    decoded = text.decode("utf-8", "surrogateescape")
    return _UNFIT.sub(lambda match: " " if match[0].isspace() else "?", decoded).encode()


def lay_out(task: Task, text: bytes) -> Layout:
    """Lays out `text`, the task's kept code and all after it. The kept code is not repeated."""
    nesting = find_nesting(Syntax(text, task.language))
    levels = [(width(task.indent), task.indent)]
    shift = (b"", b"")  # the indentation of the current statement, before and after
    kept = len(task.kept)
    given = kept + len(task.lead) if text.startswith(task.kept + task.lead) else kept
    result = previous = b""
    placed = []
    end = -1
    for line in text.split(b"\n"):
        start, end = end + 1, end + 1 + len(line)
        code = line.lstrip(b" \t")
        old = line[: len(line) - len(code)]
        if nesting.in_string(start):
            indent = old
        elif not code.strip():
            indent = b""
        elif task.language.has_braces:
            is_inner = previous.endswith((b"{", b"[", b":")) and not nesting.in_text(start - 1)
            indent = _free_indent(levels, old, task.unit, is_inner, is_kept=start <= given)
            previous = code.rstrip()
        elif nesting.continues(start):
            extra = old.removeprefix(shift[0])
            indent = shift[1] + (extra.replace(b"    ", b"\t") if task.unit == b"\t" else extra)
            indent = indent if old.startswith(shift[0]) else old
        elif code.startswith(task.language.comment):
            indent = _indent(list(levels), old, task.unit)
        else:
            indent = _indent(levels, old, task.unit, is_kept=start <= given)
            shift = (old, indent)
        if end < kept:
            continue
        if start <= kept:
            start, old, indent, code = kept, b"", b"", text[kept:end]
        else:
            result += task.newline
        code = code if nesting.in_string(end) else code.rstrip()
        placed.append(_MovedLine(start, len(old), len(result), len(indent), len(indent + code)))
        result += indent + code
    return Layout(result, tuple(placed))


def _free_indent(
    levels: list[tuple[int, bytes]], old: bytes, unit: bytes, is_inner: bool, is_kept: bool
) -> bytes:
    """Indents a line between braces: a block gets the file's unit, and alignment is kept."""
    wanted = width(old)
    while len(levels) > 1 and levels[-1][0] > wanted:
        levels.pop()
    extra = wanted - levels[-1][0]
    if extra > 0:
        tabs = extra // 4 if unit == b"\t" else 0
        step = unit if is_inner else b"\t" * tabs + b" " * (extra - 4 * tabs)
        levels.append((wanted, old if is_kept else levels[-1][1] + step))
    return old if extra < 0 else levels[-1][1]


def _indent(
    levels: list[tuple[int, bytes]], old: bytes, unit: bytes, is_kept: bool = False
) -> bytes:
    """Follows the model's stack of indentation levels with the file's own."""
    wanted = width(old)
    if wanted > levels[-1][0]:
        levels.append((wanted, old if is_kept else levels[-1][1] + unit))
    while len(levels) > 1 and levels[-1][0] > wanted:
        levels.pop()
    # A line between two levels is the model's mistake, and stays one.
    return levels[-1][1] if levels[-1][0] == wanted else old
