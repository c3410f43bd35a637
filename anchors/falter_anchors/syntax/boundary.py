"""Decides where the code that a model is writing has ended."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from falter_anchors.syntax.extraction import extract_code, width
from falter_anchors.syntax.nesting import Nesting, find_nesting
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax

# Text that no code holds outside a string: fences, reasoning tags and spelled-out control tokens.
_END = rb"<\|\w+\|>|<\xef\xbd\x9c[^<>\n]+>|<end_of_turn>|</s>|<(?:eos|EOT)>"
_MARKER = re.compile(rb"```|</?think(?:ing)?>|" + _END)
_LAST_MARKER = re.compile(rb"(?:%s)\s*\Z" % _END)
_AFTER_EXPRESSION = re.compile(rb"[;,)}\]]|\n([ \t]*)(?=[\w/@`])")
_REPEATS = 4  # copies of the same lines that count as endless
_LONGEST_REPEAT = 8  # lines


@dataclass(frozen=True)
class Boundary:
    offset: int
    repeating: bool = False  # the block did not end: the model is stuck


class _Block:
    """A text that is parsed only when a line looks like an end, which few do."""

    def __init__(self, task: Task, text: bytes) -> None:
        self.task, self.text = task, text

    @cached_property
    def syntax(self) -> Syntax:
        return Syntax(self.text, self.task.language)

    @cached_property
    def nesting(self) -> Nesting:
        return find_nesting(self.syntax)

    def statement_is(self, role: str, offset: int) -> bool:
        return self.syntax.roles("nesting").nearest(self.syntax.node_at(offset), role) is not None


def find_boundary(task: Task, text: bytes) -> Boundary | None:
    """Where `text`, the task's kept code and all after it, stops being the task's code."""
    block = _Block(task, text)
    written = len(task.kept) + len(task.lead)
    markers = (match.start() for match in _MARKER.finditer(text, written))
    marker = next((start for start in markers if not _is_code(block, start)), None)
    ends = [_repetition(text, written)]
    if task.is_expression:
        ends.insert(0, _expression_end(block, written))
    elif task.language.has_braces:
        ends[:0] = [_closing_brace(block, written), _paragraph_end(block, written)]
    else:
        ends.insert(0, _block_end(block, written))
    if marker is not None:
        ends.append(Boundary(marker))
    return min(filter(None, ends), key=lambda end: end.offset, default=None)


def _is_code(block: _Block, offset: int) -> bool:
    """Whether what looks like a marker is a part of a string, of a comment or of JSX."""
    if block.nesting.in_string(offset):
        return True
    if block.text.startswith(b"</s>", offset) and re.search(rb"<s[ >]", block.text[:offset]):
        return True
    return block.statement_is("comment", offset) and not _LAST_MARKER.match(block.text, offset)


def _lines(text: bytes) -> Iterator[tuple[int, int, bytes]]:
    end = -1
    for line in text.split(b"\n"):
        start, end = end + 1, end + 1 + len(line)
        yield start, end, line


def _ends_paragraph(block: _Block, line: bytes, is_whole: bool, gap_after: int | None) -> bool:
    """Whether a line follows a blank one, after `gap_after`, or is where the file goes on."""
    if gap_after is not None and not block.statement_is("preamble", gap_after):
        return True
    following = block.task.source[block.task.span.end :].lstrip().splitlines()[:1]
    return is_whole and [line.strip()] == [each.strip() for each in following]


def _block_end(block: _Block, written: int) -> Boundary | None:
    task, text = block.task, block.text
    depth = width(task.indent)
    last: int | None = None  # the latest statement at the block's own depth
    after_blank = False
    for start, end, line in _lines(text):
        code, is_whole = line.strip(), end < len(text)
        if not code or code.startswith(task.language.comment):
            after_blank |= not code and is_whole
            continue
        if width(line) <= depth and not (last is not None and block.nesting.continues(start)):
            if width(line) < depth and start >= written - len(task.lead):
                return Boundary(start)
            may_end = task.extent == "paragraph" and last is not None and end > written
            if may_end and _ends_paragraph(block, line, is_whole, last if after_blank else None):
                return Boundary(start)
            last = start + len(line) - len(line.lstrip())
        after_blank = False
        if is_whole and end >= written and last is not None and depth:
            exits = block.statement_is("exit", last) and not block.nesting.continues(end + 1)
            if exits:
                return Boundary(end)
    return None


def _closing_brace(block: _Block, written: int) -> Boundary | None:
    """The brace whose partner is not the model's to close."""
    ends = (
        pair.closes
        for pair in block.nesting.pairs
        if pair.closer == b"}" and pair.opens < block.task.closed_before
    )
    return next((Boundary(end) for end in ends if written <= end < len(block.text)), None)


def _is_outermost(block: _Block, offset: int) -> bool:
    own = (pair for pair in block.nesting.pairs if pair.opens >= block.task.closed_before)
    return not any(pair.opens < offset <= pair.closes for pair in own)


def _paragraph_end(block: _Block, written: int) -> Boundary | None:
    task, text = block.task, block.text
    if task.extent != "paragraph":
        return None
    last: int | None = None  # the latest line that is in none of the new brackets
    after_blank = False
    for start, end, line in _lines(text):
        code, is_whole = line.strip(), end < len(text)
        if not code or code.startswith(task.language.comment_openers):
            after_blank |= not code and is_whole and not block.nesting.in_text(start)
            continue
        if block.nesting.continues(start) and block.nesting.in_text(start):
            continue
        if _is_outermost(block, start):
            may_end = last is not None and end > written
            if may_end and _ends_paragraph(block, line, is_whole, last if after_blank else None):
                return Boundary(start)
            last = start + len(line) - len(line.lstrip())
        after_blank = False
    return None


def _expression_end(block: _Block, written: int) -> Boundary | None:
    """Where an expression ends: before what ends its statement, since that is the file's."""
    strays = {pair.closes for pair in block.nesting.pairs if pair.opens < 0}
    for match in _AFTER_EXPRESSION.finditer(block.text, written):
        start = match.start()
        is_next_line = match[1] is not None and width(match[1]) <= width(block.task.indent)
        is_end = start in strays or match[0] in (b";", b",") or is_next_line
        if is_end and _is_outermost(block, start) and not block.nesting.in_text(start):
            return Boundary(start)
    return None


def _repetition(text: bytes, written: int) -> Boundary | None:
    lines = text[written:].split(b"\n")[:-1]
    for period in range(1, _LONGEST_REPEAT + 1):
        cycle = lines[-period:]
        # Rows of a table may well be equal, so single lines get more rope.
        repeats = _REPEATS * 3 if period == 1 or len(set(cycle)) == 1 else _REPEATS
        if cycle and lines[-period * repeats :] == cycle * repeats:
            while lines[-2 * period : -period] == cycle:
                del lines[-period:]
            return Boundary(written + len(b"\n".join(lines)), repeating=True)
    return None


class StopRule:
    """Tells a backend when to stop. `skip` is the length of the prompt before the task's block."""

    def __init__(self, task: Task, skip: int) -> None:
        self._task, self._skip = task, skip
        self._seen = b""

    def __call__(self, written: bytes) -> bool:
        text, before = written[self._skip :], self._seen
        self._seen = text
        if text.startswith(before):
            # An end shows at a line's first word, at its line end, or with a marker.
            in_mid_line = before.rpartition(b"\n")[2].strip() and b"\n" not in text[len(before) :]
            if in_mid_line and not _MARKER.search(text.rpartition(b"\n")[2]):
                return False
        return find_boundary(self._task, extract_code(self._task, text).text) is not None
