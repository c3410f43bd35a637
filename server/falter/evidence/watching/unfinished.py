"""Python that is still being written: how to make it parse, and what later lines may change."""

import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from falter_anchors.facts import Flaw
from falter_anchors.syntax.endings import code_length
from falter_anchors.syntax.extraction import extract_code, width
from falter_anchors.syntax.layout import clean, lay_out
from falter_anchors.syntax.nesting import find_nesting
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax

_FIRST_WORD = re.compile(rb"\s*(?:async\s+)?(\w*)")
# An import that is tried is no flaw until its real handler is known.
_HANDLER = b"except ImportError: pass"

_STUTTER = re.compile(rb"(.{8,100}?)\1{7}\Z")
_ECHOES = 4


class Head(NamedTuple):
    """The first line of a statement."""

    start: int
    indent: bytes
    word: bytes


def heads_in(task: Task, text: bytes) -> list[Head]:
    nesting, heads, start = find_nesting(Syntax(text, task.language)), [], 0
    for line in text.splitlines(keepends=True):
        code = line.strip()
        if code and not code.startswith(b"#") and not nesting.continues(start):
            word = match[1] if (match := _FIRST_WORD.match(line)) else b""
            heads.append(Head(start, line[: len(line) - len(line.lstrip())], word))
        start += len(line)
    return heads


def heads_around(task: Task, text: bytes, offset: int) -> list[Head]:
    """The statement at `offset` of the text, after those that hold it."""
    found: list[Head] = []
    for head in (each for each in heads_in(task, text) if each.start <= offset):
        found = [*(each for each in found if width(each.indent) < width(head.indent)), head]
    return found


def _code_in(task: Task, lines: bytes) -> bytes:
    raw = extract_code(task, clean(lines)).text
    return raw[: code_length(task, raw.split(b"\n"))]


def laid_out(task: Task, lines: bytes) -> bytes:
    """Whole lines of the model's, as they would stand in the file."""
    return lay_out(task, _code_in(task, lines)).text


def finished_part(task: Task, lines: bytes) -> bytes | None:
    """Whole lines of the model's, laid out and made to parse. None unless they end a statement."""
    raw = _code_in(task, lines)
    text = lay_out(task, raw).text
    heads = heads_around(task, text, len(text))
    if not heads or raw.rpartition(b"\n")[2].lstrip().startswith(b"#"):
        return None
    handlers = [each.indent + _HANDLER for each in reversed(heads) if each.word == b"try"]
    inside = heads[-1].indent + task.unit
    for body in ([], [inside + b"pass"], [inside + b"case _: pass"]):
        whole = task.newline.join([text, *body, *handlers])
        if task.language.first_doubt(task.kept + whole, False) is None:
            return whole
    return None


def goes_in_circles(text: bytes) -> bool:
    """Whether its last line stutters, or two lines keep coming back with others between them."""
    *whole, last = text.split(b"\n")
    if (stutter := _STUTTER.search(last[-800:])) and re.search(rb"[A-Za-z]{3}", stutter[1]):
        return True
    lines = [each for each in whole if each.strip()]
    # Lines that only close a bracket, or hold one word, recur in sound code too.
    pairs = Counter(each for each in pairwise(lines) if all(len(e.split()) > 1 for e in each))
    return max(pairs.values(), default=0) >= _ECHOES


def may_be_bound_later(task: Task, text: bytes, flaw: Flaw) -> bool:
    """Whether a name is used in an inner function, or read in a loop that has not ended."""
    if flaw.kind != "name":
        return False
    start, end = (each - task.span.start for each in flaw.span)
    *outer, own = heads_around(task, text, start)
    if any(each.word == b"def" for each in outer) or b"lambda" in text[own.start : start]:
        return True
    loops = {each for each in outer if each.word in (b"for", b"while")}
    is_open = not loops.isdisjoint(heads_around(task, text, len(text)))
    return is_open and not text.startswith(b"(", end)
