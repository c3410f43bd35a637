"""The first syntax error of a file. Parsing recovers from it, so no verb would report it."""

from falter.project.notebook import is_python, opening, without_magics
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.rules import syntax_error
from falter_anchors.positions import Lines, Span
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.mistakes import first_error


def first_syntax_error(source: bytes, language: Language, is_cell: bool) -> Finding | None:
    """A finding on the error's line. With `is_cell`, the source is a notebook's cell."""
    if is_cell and not is_python(source):
        return None
    head, code = (opening(source), without_magics(source)) if is_cell else (b"", source)
    error = first_error(head + code, language, True)
    if error is None:
        return None
    # One at the very end belongs to the last line that shows something.
    line = Lines(source).around(max(min(error.offset - len(head), len(code.rstrip())), 0))
    text = line.of(source)
    start = line.end - len(text.lstrip())
    return syntax_error.at(Span(start, start + len(text.strip())), error, language)
