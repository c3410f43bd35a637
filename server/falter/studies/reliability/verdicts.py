"""What Falter says of each case, by the same code that users get, beside simple baselines."""

from dataclasses import dataclass
from statistics import fmean

from falter.calibration.corpus.cases import Case
from falter.calibration.corpus.solving import SAMPLE
from falter.calibration.fitting.rows import CaseRow, row_of
from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence
from falter_anchors.risk.estimate import estimate_risk
from falter_anchors.risk.features import Values
from falter_anchors.risk.profile import Profile, Sensitivity
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.signals import summarise

WITHHELD = "execution, examples withheld"
COLUMNS = ("trace", "agreement", "execution", WITHHELD)
SENSITIVITIES: tuple[Sensitivity, ...] = ("quiet", "balanced", "thorough")


@dataclass(frozen=True)
class TierScores:
    risk: float
    lines: list[float]
    findings: dict[Sensitivity, list[tuple[str, int | None]]]  # code, and which line it is on


@dataclass(frozen=True)
class ScoredCase:
    row: CaseRow
    repair: str | None
    verdicts: dict[str, TierScores]
    baselines: Values
    line_baselines: list[Values]


def score_case(case: Case, profile: Profile) -> ScoredCase:
    shown = case.execution.get("shown", case.agreement)
    evidence = (Evidence(), case.agreement, shown, case.execution.get("withheld", shown))
    verdicts = {
        name: _verdict(case, each, profile) for name, each in zip(COLUMNS, evidence, strict=True)
    }
    tokens, repair = case.draft.tokens, case.label.repair
    entropy = [token.signal.entropy for token in tokens]
    logprobs = [token.step.chosen.logprob for token in tokens]
    baselines = {
        "Being a sample": float(case.kind == SAMPLE),
        "Length": len(tokens),
        "S alone": summarise([token.signal for token in tokens]).strength,
        "Mean log-probability": -fmean(logprobs),
        "Mean entropy": fmean(entropy),
        "The five highest entropies": fmean(sorted(entropy)[-5:]),
    }
    line_baselines = [
        {
            "A random line": 0.0,
            "Length": len(line.steps),
            "S alone": max(tokens[step].signal.instability for step in line.steps),
            "Mean log-probability": -fmean(logprobs[step] for step in line.steps),
            "Mean entropy": fmean(entropy[step] for step in line.steps),
        }
        for line in code_lines(case.draft)
    ]
    return ScoredCase(
        row_of(case), repair.source if repair else None, verdicts, baselines, line_baselines
    )


def _verdict(case: Case, evidence: Evidence, profile: Profile) -> TierScores:
    draft = case.draft
    numbers = {line.row: number for number, line in enumerate(code_lines(draft))}
    findings = {}
    for sensitivity in SENSITIVITIES:
        assessment = assess(draft, evidence, estimate_risk(draft, evidence, profile, sensitivity))
        findings[sensitivity] = [
            (each.code, numbers.get(draft.syntax.lines.line_of(each.span.start)))
            for each in assessment.findings
            if each.severity != "information"
        ]
    risks = assessment.risk_by_row(draft.syntax.lines)
    return TierScores(assessment.risk, [risks[row] for row in numbers], findings)
