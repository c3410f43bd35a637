"""What the templates ask about a recording."""

import re
from collections.abc import Iterator

from falter.report.page.listing import Highlights
from falter.report.recording.records import RecordedFunction, RecordedRun, RecordedVariant
from falter.report.schema import FindingReport, RelatedReport
from falter.text import printable, whole_characters
from falter_anchors.findings.finding import percent
from falter_anchors.positions import Range, shared_start

_QUOTED = re.compile(r"`([^`]+)`")
_RISK_ABOVE = (0.1, 0.25, 0.5)
_VERDICT_ORDER = ("differs", "unknown", "alike", "unfinished", "same")


def visible(text: str) -> str:
    """Replaces what could reorder or hide other text. Each character keeps its column."""
    return "\t".join(map(printable, whole_characters(text).split("\t")))


def quotations(text: str) -> Iterator[tuple[str, bool]]:
    """The parts of a sentence, and whether backticks mark each as code."""
    return ((part, number % 2 == 1) for number, part in enumerate(_QUOTED.split(text)))


def risk_words(risk: float, calibrated: bool) -> str:
    return percent(risk) if calibrated else f"{risk:.2f}"


def risk_level(risk: float) -> int:
    return sum(risk >= bound for bound in _RISK_ABOVE)


def line_risks(function: RecordedFunction) -> dict[int, float]:
    return {each.line: each.risk for each in function.report.lines}


def finding_highlights(function: RecordedFunction) -> Highlights:
    for finding in function.report.findings:
        yield _place(finding), f"found {finding.severity}"
        yield from ((_place(each), "reworded") for each in finding.related)


def _place(at: FindingReport | RelatedReport) -> Range:
    return Range(at.line, at.column, at.end_line, at.end_column)


def character_of(at: FindingReport | RelatedReport, run: RecordedRun) -> int:
    """The column as editors count it: from 0, in UTF-16 units."""
    row = at.line - run.first_line
    before = run.lines[row][: at.column - 1] if 0 <= row < len(run.lines) else ""
    return len(before) + sum(each > "\uffff" for each in before)


def variant_highlights(variant: RecordedVariant, is_clean: bool) -> Highlights:
    words = variant.old_words if is_clean else variant.new_words
    yield from ((each, "reworded") for each in words)
    for shift in variant.shifts:
        if place := shift.before if is_clean else shift.after:
            yield place, f"shifted {shift.how}"


def variant_shifts(variant: RecordedVariant, is_clean: bool) -> dict[int, str]:
    """What happened to the first shifted anchor of each line, for the margin."""
    places = ((each.before if is_clean else each.after, each.how) for each in variant.shifts)
    return dict(reversed([(place.line, how) for place, how in places if place]))


def variant_order(function: RecordedFunction) -> list[int]:
    """The variants' indices, with those that matter most first."""
    reports = function.report.stress.variants if function.report.stress else []
    return sorted(range(len(reports)), key=lambda n: _VERDICT_ORDER.index(reports[n].verdict))


def parting_step(clean: RecordedRun, other: RecordedRun) -> int:
    return shared_start(*([token.text for token in run.tokens] for run in (clean, other)))


def extent(*runs: RecordedRun) -> tuple[int, float]:
    """The most tokens and the highest instability, so that curves side by side share axes."""
    values = (token.instability for run in runs for token in run.tokens)
    return max(len(run.tokens) for run in runs), max(values, default=0.0)
