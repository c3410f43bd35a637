"""Parses a file that may be broken away from the function of interest."""

from __future__ import annotations

import ast
import re
import sys
from pathlib import Path

PYTHON = f"Python {sys.version_info[0]}.{sys.version_info[1]}"
_MOST_REPAIRS = 20
_DEF = re.compile(r"(\s*)(?:async\s+)?def\s+(\w+)")
_CONTINUATION = re.compile(r"[)\]}]|(else|elif|except|finally)\b")


class Unrunnable(Exception):
    """The function cannot be loaded. The message completes "It could not be run: ..."."""


def why_not_imported(error: BaseException) -> str:
    """The reason, if the error is that of a module which this interpreter cannot parse."""
    if isinstance(error, SyntaxError) and (file := Path(error.filename or "")).suffix == ".py":
        return f"it needs {file.name}, whose line {error.lineno} does not parse in {PYTHON}"
    return ""


def parse(source: str, line: int, is_valid: bool) -> tuple[ast.Module, set[str]]:
    """The tree, and the words of the broken statements that were left out. Lines keep their
    numbers. `line`, from 1, is in the head of the function that must stay whole.

    With `is_valid` the file is known to be Python, so an error is this interpreter's age."""
    lines, lost = source.split("\n"), set[str]()
    for _ in range(_MOST_REPAIRS):
        try:
            return ast.parse("\n".join(lines)), lost
        except SyntaxError as error:
            if is_valid:
                raise Unrunnable(
                    f"line {error.lineno} has syntax that is newer than {PYTHON}, which would run "
                    "it; name a newer Python in the `interpreter` setting"
                ) from None
            at = min(error.lineno or line, len(lines)) - 1
            if "expected an indented block" in error.msg and not lines[at].rstrip().endswith(":"):
                at -= 1
            elif match := re.search(r"indented block .* on line (\d+)", error.msg):
                at = int(match[1]) - 1
            block = _block_around(lines, at)
            is_bodiless = "indented block" in error.msg and (
                at == block.start or all(_indent(lines[each]) is None for each in block[1:])
            )
            if line - 1 in block:
                raise Unrunnable(f"line {at + 1} does not parse ({error.msg})") from None
        except (ValueError, RecursionError, MemoryError):
            break
        head = _DEF.match(lines[block.start])
        for index in block:
            lost.update(() if head else re.findall(r"\w+", lines[index]))
            lines[index] = ""
        if head:
            stand_in = f"raise ImportError('`{head[2]}` does not parse')"
            stand_in = "..." if is_bodiless else stand_in
            lines[block.start] = f"{head[1]}def {head[2]}(*_, **__): {stand_in}"
    raise Unrunnable("its file does not parse")


def _block_around(lines: list[str], at: int) -> range:
    """The outermost function that holds the line, or else its top-level statement."""
    start, depth = None, None
    for index in range(at, -1, -1):
        indent = _indent(lines[index])
        if indent is not None and (depth is None or indent < depth):
            depth = indent
            if _DEF.match(lines[index]) or (indent == 0 and start is None):
                start = index
    start = start or 0
    depth = _indent(lines[start]) or 0
    for end in range(max(start, at) + 1, len(lines)):
        indent = _indent(lines[end])
        if indent is not None and indent <= depth:
            return range(start, end)
    return range(start, len(lines))


def _indent(line: str) -> int | None:
    """The line's indentation, or None if it cannot start a statement."""
    code = line.lstrip()
    if not code or code.startswith("#") or _CONTINUATION.match(code):
        return None
    return len(line) - len(code)
