"""What keeps a part of a file from being read: a syntax error, or a limit of Falter's own."""

from collections.abc import Iterator, Set

from pydantic import BaseModel, ConfigDict

from falter.project.notebook import opening, without_magics
from falter.project.notebook_file import Part, is_foreign, part_at, parts_of
from falter.project.source_file import SourceFile
from falter.report.convert import report_finding
from falter.report.schema import FindingReport
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.findings.rules import syntax_error
from falter_anchors.positions import Lines, Span
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.tree import Syntax


class Fault(BaseModel):
    model_config = ConfigDict(frozen=True)

    part: int  # its number in `parts_of`
    line: int  # in that part, from 1
    reason: str  # why code is left unread, for when no finding says so
    is_error: bool = False
    finding: FindingReport | None = None  # of an error that no comment silences


def find_faults(file: SourceFile, syntax: Syntax, in_functions: Set[int]) -> Iterator[Fault]:
    """At most one for each part. `in_functions` holds lines of `syntax`, counted from 0."""
    lost: dict[int, int] = {}
    for row in sorted({*_lost_rows(syntax)} - in_functions):
        lost.setdefault(part_at(file, row + 1), row + 1)
    for number, part in enumerate(parts_of(file)):
        if is_foreign(part):
            if b"def " in part.source:
                yield Fault(part=number, line=1, reason="This cell is not run as plain Python.")
        elif error := _error(number, part, file.language):
            yield error
        elif number in lost:
            line = min(lost[number] - part.above, len(Lines(part.source)))
            reason = "Falter cannot parse this line, so a function here may be left out."
            yield Fault(part=number, line=line, reason=reason)


def _error(number: int, part: Part, language: Language) -> Fault | None:
    head, code = b"", part.source
    if part.cell:
        head, code = opening(code), without_magics(code)
    error = language.first_error(head + code, True)
    if error is None:
        return None
    # One at the very end belongs to the last line that shows something.
    lines = Lines(part.source)
    line = lines.around(max(min(error.offset - len(head), len(code.rstrip())), 0))
    text = line.of(part.source)
    start = line.end - len(text.lstrip())
    finding = syntax_error.at(Span(start, start + len(text.strip())), error, language)
    report = report_finding(finding, lines)
    return Fault(
        part=number,
        line=report.line,
        reason="It does not parse, and no further syntax error is looked for.",
        is_error=True,
        finding=None if is_ignored(finding, Syntax(code, language)) else report,
    )


def _lost_rows(syntax: Syntax) -> Iterator[int]:
    """Those that were blanked out, and where the grammar gave up."""
    lines = syntax.lines
    if syntax.parsed != syntax.source:
        spans = enumerate(map(lines.span, range(len(lines))))
        yield from (n for n, each in spans if each.of(syntax.source) != each.of(syntax.parsed))
    pending = [syntax.root]
    while pending:
        node = pending.pop()
        if node.is_error:
            yield lines.line_of(node.start_byte)
        pending += [each for each in node.children if each.has_error]
