"""All that a draft's trace and its evidence say about it, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from falter_anchors.behaviour import Call, Outcome
from falter_anchors.evidence import Evidence, Tier
from falter_anchors.findings.choosing import Candidate, choose, without
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.findings.registry import RULES, collect
from falter_anchors.findings.rule import RuleContext
from falter_anchors.findings.withdrawing import Withdrawn
from falter_anchors.positions import Lines, Span
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace import Choice, Step, Trace
from falter_anchors.trace.anchors import Anchor, align_spikes, code_anchors, reasoning_anchors
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.signals import Signal, Summary, find_spikes, measure, summarise

_MOST_OTHERS = 7
_RAREST_OTHER = 0.001


class ScoredToken(NamedTuple):
    span: Span  # without white space; empty in the reasoning
    probability: float
    text: str  # a part of a character is spelled out as bytes
    entropy: float
    instability: float
    others: tuple[tuple[str, float], ...]  # the likeliest alternatives


class AnchorSteps(NamedTuple):
    kind: str
    first: int
    last: int


@dataclass(frozen=True)
class ScoredTrace:
    """What a heat map or a page shows of a trace. Steps count over the reasoning, then the code."""

    tokens: tuple[ScoredToken, ...] = ()
    anchors: tuple[AnchorSteps, ...] = ()
    peaks: tuple[int, ...] = ()  # the step of each spike
    code_start: int = 0  # the first step after the reasoning


class ScoredLine(NamedTuple):
    span: Span
    risk: float


@dataclass(frozen=True)
class Spike:
    position: float  # as a share of the trace
    anchor: str | None  # the kind of the nearest one
    family: str | None
    aligned: bool


@dataclass(frozen=True)
class Tally:
    """Of the tests, or the examples, that gave a verdict."""

    passed: int
    total: int

    @classmethod
    def of(cls, runs: Sequence[tuple[Call, Outcome]]) -> "Tally":
        verdicts = [outcome.meets for _, outcome in runs if outcome.meets is not None]
        return cls(sum(verdicts), len(verdicts))


@dataclass(frozen=True)
class Assessment:
    risk: float = 0.0
    lines: tuple[ScoredLine, ...] = ()  # each line of code
    tier: Tier | None = None  # the last one that gave evidence
    tests: Tally | None = None  # none unless it was run
    examples: Tally | None = None
    not_compared: str = ""
    not_run: str = ""
    not_tested: str = ""
    not_resolved: str = ""
    not_diffed: str = ""
    withdrawn: tuple[Withdrawn, ...] = ()
    findings: tuple[Finding, ...] = ()
    candidates: tuple[Candidate[Finding], ...] = ()  # all findings that no comment silences
    trace: ScoredTrace = ScoredTrace()
    summary: Summary | None = None
    spikes: tuple[Spike, ...] = ()

    def risk_by_row(self, lines: Lines) -> dict[int, float]:
        return {lines.line_of(each.span.start): each.risk for each in self.lines}


def assess(
    draft: Draft, evidence: Evidence, risk: Risk, reasoning: Trace | None = None
) -> Assessment:
    """Finds what is to be said of a draft, which must have at least one token."""
    signals, anchors = _measure(draft, reasoning)
    found = collect(RuleContext(draft, evidence, risk))
    candidates = without(found, lambda each: is_ignored(each, draft.syntax))
    weighed = [each for each in choose(candidates) if not _is_note(each)]
    total = max([risk.function, *(each.risk for each in weighed)])
    candidates = [
        replace(each, finding=replace(each.finding, risk=total)) if _is_note(each.finding) else each
        for each in candidates
    ]

    lines, risks = draft.syntax.lines, {each.line.row: each.risk for each in risk.lines}
    for finding in weighed:
        if (row := lines.line_of(finding.span.start)) in risks:
            risks[row] = max(risks[row], finding.risk)
    spikes = [
        Spike(
            (each.step + 1) / len(signals),
            each.anchor.kind if each.anchor else None,
            each.anchor.family if each.anchor else None,
            each.is_aligned,
        )
        for each in align_spikes(signals, anchors)
    ]
    return Assessment(
        risk=total,
        lines=tuple(ScoredLine(lines.span(row), each) for row, each in risks.items()),
        tier=evidence.tier,
        tests=Tally.of(evidence.trial.tests) if evidence.trial else None,
        examples=Tally.of(evidence.trial.docstring_examples) if evidence.trial else None,
        not_compared=evidence.not_compared,
        not_run=evidence.not_run,
        not_tested=evidence.not_tested,
        not_resolved=evidence.not_resolved,
        not_diffed=evidence.not_diffed,
        findings=tuple(sorted(choose(candidates), key=lambda each: each.span)),
        candidates=tuple(candidates),
        trace=_scored(draft, reasoning, signals, anchors),
        summary=summarise(signals),
        spikes=tuple(spikes),
    )


def _is_note(finding: Finding) -> bool:
    """Whether it only reports the function's risk, and raises none."""
    return RULES[finding.code].stage == "note"


def score_trace(draft: Draft, reasoning: Trace | None = None) -> ScoredTrace:
    return _scored(draft, reasoning, *_measure(draft, reasoning))


def _measure(draft: Draft, reasoning: Trace | None) -> tuple[list[Signal], list[Anchor]]:
    thoughts = reasoning.steps if reasoning else ()
    signals = measure(thoughts) + [token.signal for token in draft.tokens]
    anchors = reasoning_anchors(reasoning, draft) if reasoning else []
    return signals, anchors + code_anchors(draft, len(thoughts))


def _scored(
    draft: Draft, reasoning: Trace | None, signals: list[Signal], anchors: list[Anchor]
) -> ScoredTrace:
    thoughts = reasoning.steps if reasoning else ()
    placed = [(each, Span(draft.span.start, draft.span.start)) for each in thoughts]
    for token in draft.tokens:
        span = draft.visible(token.span)
        is_blank = span.start == span.end
        placed.append((token.step, Span(token.span.start, token.span.start) if is_blank else span))
    last = len(signals) - 1
    return ScoredTrace(
        tuple(_token(*each, signal) for each, signal in zip(placed, signals, strict=True)),
        tuple(
            AnchorSteps(each.kind, each.steps.start, min(each.steps[-1], last))
            for each in anchors
            if each.steps and each.steps.start <= last
        ),
        tuple(max(each, key=lambda n: signals[n].entropy) for each in find_spikes(signals)),
        len(thoughts),
    )


def _token(step: Step, span: Span, signal: Signal) -> ScoredToken:
    def spelled(choice: Choice) -> tuple[str, float]:
        text = choice.text.decode("utf-8", "backslashreplace")
        return text, min(round(choice.probability, 5), 1.0)

    others = [each for each in step.top[: _MOST_OTHERS + 1] if each.text != step.chosen.text]
    likely = others[:1] + [e for e in others[1:_MOST_OTHERS] if e.probability >= _RAREST_OTHER]
    text, probability = spelled(step.chosen)
    entropy, instability = round(signal.entropy, 3), round(signal.instability, 3)
    return ScoredToken(span, probability, text, entropy, instability, tuple(map(spelled, likely)))
