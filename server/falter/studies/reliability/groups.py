"""The judged cases, in the groups over which figures are taken."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from falter.calibration.corpus.solving import GREEDY
from falter.calibration.statistics import Estimate, ProblemBootstrap
from falter.studies.reliability.verdicts import ScoredCase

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
        """Being the first answer is itself a sign of being right, and this leaves that out."""
        samples = [each for each in self.answers if each.row.kind != GREEDY]
        return _of_functions(samples).auroc_within([score(each) for each in samples])

    def within_functions(self, scores: LineScores) -> Estimate:
        """A function's own risk is no help here. The interval resamples functions."""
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
