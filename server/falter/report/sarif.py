"""A report as SARIF 2.1.0."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from falter.project.keys import digest
from falter.project.source_file import NotebookCell
from falter.report.schema import FileReport, FindingReport, FixReport, RelatedReport, Report
from falter.text import split_lines, squeezed, unlinked
from falter.version import __version__
from falter_anchors.findings.registry import RULES

_Object = dict[str, Any]
_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"error": "error", "warning": "warning", "information": "note"}


def to_sarif(report: Report) -> _Object:
    seen = Counter[str]()
    results = [result for file in report.files for result in _results(file, seen)]
    codes = sorted({result["ruleId"] for result in results})
    driver = {"name": "falter", "version": __version__, "rules": [*map(_rule, codes)]}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "invocations": [
            {
                "executionSuccessful": report.complete,
                "toolExecutionNotifications": [*_notifications(report)],
            }
        ],
        "results": [result | {"ruleIndex": codes.index(result["ruleId"])} for result in results],
        "properties": {"model": report.model, "calibrated": report.calibrated},
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(code: str) -> _Object:
    rule = RULES[code]
    text, meaning = rule.page.read_text("utf-8"), rule.meaning
    # Links to other pages would lead nowhere from a viewer.
    text, meaning = (re.sub(r"\[([^]]+)\]\([^)]*\.md[^)]*\)", r"\1", e) for e in (text, meaning))
    return {
        "id": code,
        "shortDescription": {"text": _escaped(meaning.partition(". ")[0].rstrip(".") + ".")},
        "fullDescription": {"text": _escaped(meaning)},
        "help": {"text": text, "markdown": text},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
    }


def _results(file: FileReport, seen: Counter[str]) -> Iterator[_Object]:
    lines, cell = split_lines(file.text), file.cell
    for function in file.functions:
        for finding in function.findings:
            # Without a position, so that a finding stays the same one when its function moves.
            line = squeezed(lines[finding.line - 1])
            mark = digest(_uri(file.path), function.name, finding.code, line)
            seen[mark] += 1
            where = {"logicalLocations": [{"name": unlinked(function.name), "kind": "function"}]}
            lead = [f"Cell {cell.number}, line {finding.line}:"] if cell else []
            result = {
                "ruleId": finding.code,
                "level": _LEVELS[finding.severity],
                "message": _message(" ".join([*lead, finding.message, *finding.notes])),
                "locations": [_location(file.path, _region(finding, cell)) | where],
                "partialFingerprints": {"falterFinding/v1": f"{mark}:{seen[mark]}"},
                "rank": round(100 * finding.risk, 2),
                "properties": {"risk": finding.risk},
            }
            related = [
                _location(file.path, _region(each, cell))
                | {"id": n, "message": _message(each.message)}
                for n, each in enumerate(finding.related, 1)
            ]
            # In a notebook, an edit of the saved file would have to be one of JSON.
            fixes = [] if cell else [_fix(file.path, e) for e in finding.fixes if not e.test]
            extras = {"relatedLocations": related, "fixes": fixes}
            yield result | {name: value for name, value in extras.items() if value}


def _fix(path: str, fix: FixReport) -> _Object:
    replacement = {"deletedRegion": _region(fix), "insertedContent": {"text": fix.text}}
    change = {"artifactLocation": {"uri": _uri(path)}, "replacements": [replacement]}
    return {"description": _message(fix.title), "artifactChanges": [change]}


def _notifications(report: Report) -> Iterator[_Object]:
    places = [(each.reason, _location(each.path)) for each in report.skipped]
    places += [
        (
            function.skipped,
            _location(file.path, {"startLine": _line(function.start_line, file.cell)}),
        )
        for file in report.files
        for function in file.functions
        if function.skipped
    ]
    for reason, location in places:
        yield {"level": "note", "message": _message(f"Skipped: {reason}"), "locations": [location]}


def _location(path: str, region: _Object | None = None) -> _Object:
    physical = {"artifactLocation": {"uri": _uri(path)}}
    return {"physicalLocation": physical | ({"region": region} if region else {})}


def _line(line: int, cell: NotebookCell | None) -> int:
    return cell.file_line(line) if cell else line


def _region(
    place: FindingReport | RelatedReport | FixReport, cell: NotebookCell | None = None
) -> _Object:
    if cell:  # a viewer shows the JSON that is saved
        return {"startLine": cell.file_line(place.line), "endLine": cell.file_line(place.end_line)}
    return {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }


def _uri(name: str) -> str:
    path = Path(name)
    return path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))


def _message(text: str) -> _Object:
    return {"text": _escaped(unlinked(text))}


def _escaped(text: str) -> str:
    """Escapes square brackets and braces, which make links and placeholders in a message."""
    return re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))
