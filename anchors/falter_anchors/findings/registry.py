"""Findings: one file for each code, and here the order among them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from falter_anchors.evidence import Evidence, ReadingEvidence
from falter_anchors.findings.choosing import Candidate
from falter_anchors.findings.finding import Finding, counted_most
from falter_anchors.findings.rules import (
    crash,
    cut_off,
    failed_example,
    instability_spike,
    risky_line,
    syntax_error,
    uncertain_approach,
    undefined_name,
    unexpected_code,
)
from falter_anchors.risk.estimate import LineRisk, Risk
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.draft import Draft

FIRST_BLAME = 0.3  # below this, no line stands out, and the warning is about the function
FURTHER_BLAME = 0.6


def collect(draft: Draft, evidence: Evidence, risk: Risk) -> list[Candidate[Finding]]:
    """All that could be shown, the gravest first. Doubts give way to seen failures."""
    found: list[Candidate[Finding]] = []

    def add(findings: Iterable[Finding], behind: Iterable[int] = ()) -> range:
        start, behind = len(found), {*behind}
        for each in findings:
            repeats = {n for n, other in enumerate(found) if each.span.overlaps(other.finding.span)}
            found.append(Candidate(each, tuple(sorted(behind | repeats))))
        return range(start, len(found))

    unfinished = add([*syntax_error.find(draft), *cut_off.find(draft)])
    add(undefined_name.find(draft))
    if draft.is_whole:
        examples = add(failed_example.find(draft, evidence, risk))
        add(crash.find(draft, evidence, risk), behind=examples)
    if unfinished or not risk.warns:
        return found
    if evidence.reading:
        for doubt in _oddest_lines(draft, evidence.reading, risk):
            add([doubt], behind=range(len(found)))
    else:
        doubts = [*_suspect_lines(draft, evidence, risk)] or uncertain_approach.find(draft, risk)
        noted = (replace(each, evidence=(*each.evidence, *counted_most(risk))) for each in doubts)
        add(noted, behind=range(len(found)))
    return found


def _oddest_lines(draft: Draft, reading: ReadingEvidence, risk: Risk) -> Iterator[Finding]:
    """The oddest, then the one that would be warned of without it, and so on.

    Someone else's function that is odd all over is only unusual.
    """
    while risk.warns and risk.lines:
        line = max(risk.lines, key=lambda each: each.blame)
        if line.blame < FIRST_BLAME:
            return
        if not _is_about_undefined_name(draft, reading, line):
            yield unexpected_code.find(draft, reading.swaps, line) or risky_line.find(draft, line)
        if risk.without is None:
            return
        risk = risk.without(line.line)


def _is_about_undefined_name(draft: Draft, reading: ReadingEvidence, line: LineRisk) -> bool:
    """Then the doubt says the same again, and who silences the one has answered the other."""
    own = (each for each in open_surprises(draft, reading.swaps) if each.row == line.line.row)
    if (strongest := next(own, None)) is None:
        return False
    token, goes_on = draft.tokens[strongest.step].span, re.match(rb"\w", strongest.rival.text)
    return any(
        span_of(name).overlaps(token) or (goes_on and name.end_byte == token.start)
        for name in draft.names.undefined(line.line.span)
    )


def _suspect_lines(draft: Draft, evidence: Evidence, risk: Risk) -> Iterator[Finding]:
    # Code outside a function has no name that could carry the warning.
    least = FIRST_BLAME if draft.function else 0
    for line in sorted(risk.lines, key=lambda each: -each.blame):
        if line.blame < least:
            return
        doubt = instability_spike.doubt_on(draft, line.line.row)
        if doubt is None:
            yield risky_line.find(draft, line)
        elif spike := instability_spike.find(draft, evidence, line, doubt):
            yield spike
        else:
            continue
        least = FURTHER_BLAME
