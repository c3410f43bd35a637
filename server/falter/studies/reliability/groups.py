"""Scores each case as Falter would and by simple baselines, and groups the cases for figures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

import numpy as np

from falter.calibration.corpus.cases import Case
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.fitting.rows import CaseRow, row_of
from falter.calibration.statistics import Estimate, ProblemBootstrap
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


Score = Callable[[ScoredCase], float]
LineScores = Callable[[ScoredCase], Sequence[float]]


class CaseGroups:
    def __init__(self, answers: Sequence[ScoredCase]) -> None:
        self.answers = answers  # first answers and distinct samples
        self.first = [each for each in answers if each.row.kind == GREEDY]
        self.lined = [each for each in answers if each.row.wrong_lines]
        self.repaired = [each for each in self.lined if each.row.is_wrong]

    @cached_property
    def of_first(self) -> ProblemBootstrap:
        return _of_functions(self.first)

    @cached_property
    def of_answers(self) -> ProblemBootstrap:
        return _of_functions(self.answers)

    @cached_property
    def of_lines(self) -> ProblemBootstrap:
        problems = [each.row.problem for each in self.lined for _ in each.row.wrong_lines or ()]
        return ProblemBootstrap(
            problems, [w for each in self.lined for w in each.row.wrong_lines or ()]
        )

    def pooled(self, score: Score) -> Estimate:
        return self.of_first.auroc([score(each) for each in self.first])

    def within(self, score: Score) -> Estimate:
        return self.of_answers.auroc_within([score(each) for each in self.answers])

    def within_samples(self, score: Score) -> Estimate:
        """The AUROC within problems, less the first answers, which are more often right."""
        samples = [each for each in self.answers if each.row.kind != GREEDY]
        return _of_functions(samples).auroc_within([score(each) for each in samples])

    def within_functions(self, scores: LineScores) -> Estimate:
        """The AUROC of lines within wrong functions. The interval resamples functions."""
        names = [str(n) for n, e in enumerate(self.repaired) for _ in e.row.wrong_lines or ()]
        is_wrong = [each for case in self.repaired for each in case.row.wrong_lines or ()]
        values = [score for each in self.repaired for score in scores(each)]
        return ProblemBootstrap(names, is_wrong).auroc_within(values)

    def brier_skill(self, score: Score) -> Estimate:
        return self.of_first.brier_skill([score(each) for each in self.first])

    def line_auroc(self, scores: LineScores) -> Estimate:
        return self.of_lines.auroc([score for each in self.lined for score in scores(each)])

    def top_line(self, scores: LineScores, source: str | None = None) -> Estimate:
        """How often the riskiest of several lines is a wrong one. Ties share the hit."""
        cases = [each for each in self.repaired if source in (None, each.repair)]
        cases = [each for each in cases if len(each.row.features.lines) > 1]
        hits = []
        for each in cases:
            values = np.array(scores(each))
            hits.append(np.array(each.row.wrong_lines)[values == values.max()].mean())
        return _of_functions(cases).mean(hits)


def _of_functions(cases: Sequence[ScoredCase]) -> ProblemBootstrap:
    return ProblemBootstrap(
        [each.row.problem for each in cases], [each.row.is_wrong for each in cases]
    )
