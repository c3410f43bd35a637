"""Puts the open questions to a user at a terminal, and saves the answers."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from rich.prompt import Prompt
from rich.text import Text

from falter.cli.running import err, out
from falter.project.answers import save_answers
from falter.result import Result
from falter.text import printable
from falter_anchors.findings.finding import Finding, Fix, plain
from falter_anchors.positions import Lines

_NEITHER = "n"


class Asked(NamedTuple):
    path: Path
    source: bytes  # that the finding lies in
    finding: Finding


def questions_in(path: Path, source: bytes, results: Iterable[Result]) -> Iterator[Asked]:
    for each in (finding for result in results for finding in result.assessment.findings):
        if each.code == "open-question" and each.fixes:
            yield Asked(path, source, each)


def can_ask() -> bool:
    return sys.stdin.isatty() and out.is_terminal


def settle(questions: Iterable[Asked], write: bool) -> bool:
    """Returns whether any answer was saved."""
    by_file: dict[tuple[Path, bytes], list[Fix]] = {}
    for each in questions if can_ask() else ():
        if not write:
            err.print(Text("To answer a question and save its test, add --write.", "dim"))
            break
        if fix := _ask(each):
            by_file.setdefault((each.path, each.source), []).append(fix)
    for (path, source), fixes in by_file.items():
        for written in save_answers(path, source, fixes):
            err.print(Text(f"Wrote {printable(os.path.relpath(written))}."))
    return bool(by_file)


def _ask(asked: Asked) -> Fix | None:
    finding, fixes = asked.finding, {str(n): e for n, e in enumerate(asked.finding.fixes, 1)}
    place = f"{asked.path}:{Lines(asked.source).line_of(finding.span.start) + 1}"
    out.print(
        Text.assemble("\n", (f"{printable(place)} ", "dim"), printable(plain(finding.reason)))
    )
    for number, each in fixes.items():
        out.print(Text.assemble((f"  {number}  ", "bold"), printable(plain(each.title))))
    words, choices = f"Your answer, or {_NEITHER} for neither", [*fixes, _NEITHER]
    try:
        return fixes.get(Prompt.ask(words, console=out, choices=choices, default=_NEITHER))
    except EOFError:
        return None
