"""Whether further signals would improve the risk model, by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import typer

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem
from falter.calibration.fitting.regression import FOLDS, held_out_scores
from falter.calibration.statistics import NOTHING, Estimate, ProblemBootstrap
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter_anchors.evidence import Evidence
from falter_anchors.risk.estimate import FUNCTION, measure_features
from falter_anchors.risk.features import Values, usable
from falter_anchors.trace.draft import Draft

RiskProblems = Annotated[
    int,
    typer.Option(
        min=0,
        help="Test the signal in the risk model, on so many problems of MBPP+. Runs the model's "
        "solutions, in a sandbox; 0 leaves that out.",
    ),
]
FEWEST = 5  # right answers, and wrong ones
HEADER = ["Signal", "AUROC alone", "The known features", "With the signal", "Gain"]


@dataclass(frozen=True)
class Baseline:
    """A formula of the known features. A case lacks those that could not be measured for it."""

    known: Sequence[str]
    cases: Sequence[Values]
    is_wrong: Sequence[bool]
    groups: Sequence[str]  # each is held out, and resampled, whole

    @cached_property
    def _outcomes(self) -> ProblemBootstrap:
        return ProblemBootstrap(self.groups, self.is_wrong)

    @cached_property
    def _plain(self) -> list[float]:
        return self._scores(self.known)

    def _scores(self, names: Sequence[str]) -> list[float]:
        cases = [{name: each.get(name, 0.0) for name in names} for each in self.cases]
        return held_out_scores(names, cases, self.is_wrong, self.groups)

    def gain(self, more: Sequence[str]) -> Estimate:
        return self._outcomes.auroc_gain(self._scores([*self.known, *more]), self._plain)

    def row(self, title: str, more: Sequence[str]) -> list[object]:
        """A row under `HEADER`."""
        if not more:
            return [title, NOTHING, "", "", ""]
        joined = self._scores([*self.known, *more])
        aurocs = map(self._outcomes.auroc, (self._scores(more), self._plain, joined))
        return [title, *aurocs, f"{self._outcomes.auroc_gain(joined, self._plain):+.3f}"]


@dataclass(frozen=True)
class Case:
    """A complete first answer to an exercise."""

    is_wrong: bool
    known: Values
    added: Values  # more is riskier; empty if the signal could not be measured

    @classmethod
    def of(cls, draft: Draft, is_wrong: bool, added: Values) -> "Case":
        return cls(is_wrong, measure_features(draft, Evidence())[0], added)


@dataclass(frozen=True)
class FirstAnswer:
    problem: Problem
    draft: Draft
    is_wrong: bool


def cases_of(answers: Sequence[FirstAnswer], added: Mapping[str, Values]) -> dict[str, Case]:
    return {
        each.problem.id: Case.of(each.draft, each.is_wrong, added.get(each.problem.id, {}))
        for each in answers
    }


def first_answers(workers: Workers, problems: Sequence[Problem]) -> list[FirstAnswer]:
    """The first answers that parse and are complete, of problems whose tests can be passed."""
    corpus = Corpus(workers, "mbppplus", problems, first_only=True).build(observes=False)
    return [
        FirstAnswer(each, corpus.drafts(each)[GREEDY], not corpus.passes(each))
        for each in problems
        if (labels := corpus.labels(each)).is_sound and GREEDY in labels.labels
    ]


def describe_gain(name: str, everything: Mapping[str, Case]) -> str:
    """Compares the risk model with and without a signal. The cases are by problem."""
    problems = [problem for problem, each in everything.items() if each.added]
    answers = [everything[each] for each in problems]
    wrong = [each.is_wrong for each in answers]
    opening = (
        f"## The risk model, with {name}\n\nThat could be measured for {len(answers)} of "
        f"{len(everything)} complete first answers to MBPP+, of which {sum(wrong)} are wrong."
    )
    if min(sum(wrong), len(wrong) - sum(wrong)) < FEWEST:
        return f"{opening} That is too few to tell."
    cases = [each.known | each.added for each in answers]
    baseline = Baseline(usable(FUNCTION, "trace", has_states=False), cases, wrong, problems)
    row = baseline.row(name[0].upper() + name[1:], list(answers[0].added))
    return f"{opening} Risks are cross-validated in {FOLDS} folds.\n\n{table(HEADER, [row])}"
