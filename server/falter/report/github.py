"""A finding as an annotation of GitHub Actions."""

from falter.project.results import place_name
from falter.project.source_file import NotebookCell
from falter.report.schema import FindingReport
from falter.text import log_line, unlinked

_COMMANDS = {"error": "error", "warning": "warning", "information": "notice"}


def annotation(path: str, finding: FindingReport, cell: NotebookCell | None = None) -> str:
    fields = _lines(finding.line, finding.end_line, cell)
    if finding.line == finding.end_line and not cell:  # GitHub refuses columns across lines
        fields |= {"col": finding.column, "endColumn": finding.end_column}
    # The log shows only the message, so that names the place too.
    place = f"{place_name(path, cell)}:{finding.line}:{finding.column}"
    lines = [f"{place}: {finding.message}", *finding.notes]
    return _command(_COMMANDS[finding.severity], finding.code, path, fields, lines)


def not_checked(path: str, reason: str, line: int = 0, cell: NotebookCell | None = None) -> str:
    """A notice of skipped code, so that a green check does not speak for what nobody read."""
    place = f"{place_name(path, cell)}:{line}" if line else path
    fields = _lines(line, line, cell) if line else {}
    return _command("notice", "not checked", path, fields, [f"{place}: {reason}"])


def _lines(first: int, last: int, cell: NotebookCell | None) -> dict[str, int]:
    """The lines as GitHub counts them, which shows a notebook as the JSON that is saved."""
    if cell:
        first, last = cell.file_line(first), cell.file_line(last)
    return {"line": first, "endLine": last}


def _command(name: str, title: str, path: str, place: dict[str, int], lines: list[str]) -> str:
    fields: dict[str, str | int] = {"title": f"Falter ({title})", "file": path, **place}
    properties = ",".join(f"{key}={_property(str(value))}" for key, value in fields.items())
    message = "%0A".join(unlinked(line).replace("%", "%25") for line in lines)
    return f"::{name} {properties}::{message}"


def _property(value: str) -> str:
    for character in "%\r\n:,":
        value = value.replace(character, f"%{ord(character):02X}")
    return log_line(value)
