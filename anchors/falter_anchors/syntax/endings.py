"""Whether a model's text is whole, and how to end one that is not."""

from functools import lru_cache
from itertools import groupby
from typing import Literal

from falter_anchors.positions import Lines
from falter_anchors.syntax.errors import ParseError
from falter_anchors.syntax.extraction import width
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.layout import lay_out
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.nesting import find_nesting
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax

Ending = Literal["complete", "out of tokens", "repeating", "lost"]


def code_length(task: Task, lines: list[bytes]) -> int:
    """The length without last blank lines, and comments that introduce what was not kept."""
    while len(lines) > 1:
        code = lines[-1].strip()
        is_outside = width(lines[-1]) <= width(task.indent)
        if code and not (code.startswith(task.language.comment) and is_outside):
            break
        lines.pop()
    return len(b"\n".join(lines).rstrip())


def last_whole_statement(task: Task, raw: bytes, opening: int, ending: Ending) -> int | None:
    # A line that ran out of tokens may parse, and still be half of what was meant.
    lines = raw[opening:].split(b"\n")[: None if ending == "repeating" else -1]
    while length := code_length(task, lines):
        code = raw[: opening + length]
        text = lay_out(task, code + closing_text(task, code)).text
        if not first_new_error(task, with_tail(task, text)):
            return opening + length
        lines.pop()
    return None


def with_tail(task: Task, text: bytes) -> bytes:
    return text + task.tail.replace(b"\n", task.newline)


def closing_text(task: Task, raw: bytes) -> bytes:
    """Closes what code that was cut off leaves open, or it would swallow the rest of the file."""
    if not task.language.has_braces:
        return b""
    nesting, lines = find_nesting(Syntax(raw, task.language)), Lines(raw)
    unclosed = [pair for pair in nesting.pairs if pair.closes > len(raw)]
    text = nesting.closers[: len(nesting.closers) - len(unclosed)]  # a string or a comment
    own = [pair for pair in unclosed if pair.opens >= task.closed_before]
    for _, on_line in groupby(own, lambda pair: lines.line_of(pair.opens)):
        pairs = list(on_line)
        text += b"\n" + lines.indent_at(pairs[0].opens) + b"".join(pair.closer for pair in pairs)
    needs_end = text.endswith(b")") and not task.language.has_optional_semicolons
    return text + b";" * needs_end


def first_new_error(task: Task, text: bytes) -> ParseError | None:
    """The first error in the new text. What the user wrote is not the model's fault."""
    language, filled = task.language, task.filled(text)
    is_given = filled == task.source
    if is_given and _file_error(filled, language) is None:
        return None
    # New code that a grammar rejects is nearly always broken, unless it rejected the old code too.
    is_beyond = not language.compiler and _is_beyond_grammar(task.source, language)
    old = task.kept + task.span.of(task.source)
    needs_proof = is_given or (is_beyond and language.first_doubt(old, False))

    def find(code: bytes, is_file: bool) -> ParseError | None:
        if needs_proof:
            return first_error(code, language, is_file)
        return language.first_doubt(code, is_file)

    if task.is_sound and (needs_proof or not is_beyond):
        before = task.source[: task.span.start]
        error = find(filled, True)
    else:  # the file has an error elsewhere
        before = task.kept
        error = find(before + text, False)
    if error is None:
        return None
    # A grammar may blame any place in the file for a bracket too many or too few.
    if not language.compiler and (own := _unclosed(task, text) or find(task.kept + text, False)):
        before, error = task.kept, own
    return ParseError(task.span.start + max(error.offset - len(before), 0), error.reason)


@lru_cache(maxsize=1)
def _file_error(source: bytes, language: Language) -> ParseError | None:
    return first_error(source, language, True)


@lru_cache(maxsize=1)
def _is_beyond_grammar(source: bytes, language: Language) -> bool:
    return bool(language.first_doubt(source, True)) and not _file_error(source, language)


def _unclosed(task: Task, text: bytes) -> ParseError | None:
    code = task.kept + text
    for opens, closes, closer in find_nesting(Syntax(code, task.language)).pairs:
        if opens >= len(task.kept) and not code.startswith(closer, closes):
            return ParseError(opens, f"{chr(code[opens])} is never closed")
    return None
