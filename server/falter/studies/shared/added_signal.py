"""Whether one more signal would improve the risk model, on the first answers of the corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import typer

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem
from falter.calibration.fitting.regression import held_out_risks
from falter.calibration.statistics import ProblemBootstrap
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter_anchors.evidence import Evidence
from falter_anchors.risk.estimate import FUNCTION, measure_features
from falter_anchors.risk.features import usable
from falter_anchors.trace.draft import Draft

RiskProblems = Annotated[
    int,
    typer.Option(
        min=0,
        help="Test the signal in the risk model, on so many problems of MBPP+. Runs the model's "
        "solutions, in a sandbox; 0 leaves that out.",
    ),
]
_FEWEST = 5  # right answers, and wrong ones


@dataclass(frozen=True)
class FirstAnswer:
    problem: Problem
    draft: Draft
    is_wrong: bool


def first_answers(workers: Workers, problems: Sequence[Problem]) -> list[FirstAnswer]:
    """The first answers that parse and are complete, of problems whose tests can be passed."""
    corpus = Corpus(workers, "mbppplus", problems).build(observes=False)
    return [
        FirstAnswer(each, corpus.drafts(each)[GREEDY], not corpus.passes(each))
        for each in problems
        if (labels := corpus.labels(each)).is_sound and GREEDY in labels.labels
    ]


def describe_gain(
    name: str, everything: Sequence[FirstAnswer], riskiness: Mapping[str, float]
) -> str:
    """Compares the risk model with and without a signal, which is by problem; more is riskier."""
    answers = [each for each in everything if each.problem.id in riskiness]
    problems, labels = [e.problem.id for e in answers], np.array([e.is_wrong for e in answers])
    opening = (
        f"## Does {name} improve the risk model?\n\nIt could be measured for {len(answers)} of "
        f"{len(everything)} complete first answers to MBPP+, of which {labels.sum()} are wrong."
    )
    if min(labels.sum(), len(labels) - labels.sum()) < _FEWEST:
        return f"{opening} That is too few to tell."
    known = usable(FUNCTION, "trace", has_states=False)
    cases = [
        measure_features(each.draft, Evidence())[0] | {name: riskiness[each.problem.id]}
        for each in answers
    ]
    without, added = (
        held_out_risks(names, cases, labels.tolist(), problems) for names in (known, [*known, name])
    )
    outcomes = ProblemBootstrap(problems, labels)
    rows = [
        ("The signal alone", outcomes.auroc([each[name] for each in cases]), ""),
        ("The trace's features", outcomes.auroc(without), outcomes.brier_skill(without)),
        ("Those and the signal", outcomes.auroc(added), outcomes.brier_skill(added)),
        ("Gain", f"{outcomes.auroc_gain(added, without):+.3f}", ""),
    ]
    words = f"{opening} Risks are from five-fold cross-validation."
    return f"{words}\n\n{table(['Predictor of a wrong answer', 'AUROC', 'Brier skill'], rows)}"
