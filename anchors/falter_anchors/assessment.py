"""All that a draft's trace and its evidence say about it, as plain data."""

from dataclasses import dataclass

from falter_anchors.evidence import Evidence, Tier
from falter_anchors.findings import collect
from falter_anchors.findings.choosing import Candidate, choose, without
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.positions import Span
from falter_anchors.risk import Risk
from falter_anchors.trace import Trace
from falter_anchors.trace.anchors import (
    Alignment,
    Anchor,
    align_spikes,
    code_anchors,
    reasoning_anchors,
)
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.signals import Summary, measure, summarise


@dataclass(frozen=True)
class ScoredToken:
    span: Span  # without white space
    probability: float


@dataclass(frozen=True)
class Assessment:
    risk: float
    lines: dict[int, float]  # the risk of each line of code, counted from 0
    tier: Tier  # the last one that gave evidence
    not_compared: str
    not_run: str
    findings: tuple[Finding, ...]
    tokens: tuple[ScoredToken, ...]
    summary: Summary  # over the reasoning and the code
    anchors: tuple[Anchor, ...]
    spikes: tuple[Alignment, ...]
    candidates: tuple[Candidate[Finding], ...] = ()  # all that no comment silences


def assess(
    draft: Draft, evidence: Evidence, risk: Risk, reasoning: Trace | None = None
) -> Assessment:
    """Needs a draft with at least one token."""
    thoughts = reasoning.steps if reasoning else ()
    signals = measure(thoughts) + [token.signal for token in draft.tokens]
    anchors = reasoning_anchors(reasoning, draft) if reasoning else []
    anchors += code_anchors(draft, len(thoughts))
    candidates = without(collect(draft, evidence, risk), lambda e: is_ignored(e, draft.syntax))
    findings = sorted(choose(candidates), key=lambda each: each.span)
    lines = {each.line.row: each.risk for each in risk.lines}
    for finding in findings:
        if (row := draft.syntax.lines.line_of(finding.span.start)) in lines:
            lines[row] = max(lines[row], finding.risk)
    tokens = []
    for token in draft.tokens:
        span = draft.visible(token.span)
        if span.start == span.end:
            span = Span(token.span.start, token.span.start)
        tokens.append(ScoredToken(span, token.step.chosen.probability))
    return Assessment(
        risk=max([risk.function, *(finding.risk for finding in findings)]),
        lines=lines,
        tier=evidence.tier,
        not_compared=evidence.not_compared,
        not_run=evidence.not_run,
        findings=tuple(findings),
        tokens=tuple(tokens),
        summary=summarise(signals),
        anchors=tuple(anchors),
        spikes=tuple(align_spikes(signals, anchors)),
        candidates=tuple(candidates),
    )
