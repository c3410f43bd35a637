"""How the probes fare on real code, and the formula that judges an answer there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from falter.calibration.digits.snippets import Snippet
from falter.calibration.digits.states import SnippetStates
from falter.calibration.fitting.regression import FOLDS, fit_formula, held_out_formulas
from falter.calibration.statistics import ProblemBootstrap, share_of, wilson_of
from falter.calibration.tables import table
from falter.verbs.inspect.brewing import DIGITS, Brewing
from falter.verbs.inspect.probes import Accuracy, ProbeWeights
from falter.verbs.inspect.verdict import DOUBTS, Judge, can_judge, doubts_about
from falter_anchors.risk.features import Values

_FEWEST = 10  # right answers, and wrong ones, for a formula


@dataclass(frozen=True)
class RealReading:
    """One question about real code, as probes see it that were not fitted on its function."""

    function: str
    kind: str
    truth: int
    is_right: bool  # the model's own answer
    is_read: bool  # by the late probes together
    index: float  # of resolution
    doubts: Values

    @property
    def is_judged(self) -> bool:
        return can_judge(self.kind, says_number=not self.doubts["no number"])

    @classmethod
    def of(cls, snippet: Snippet, read: SnippetStates, weights: ProbeWeights) -> "RealReading":
        brewing = Brewing(weights.read(read.states[-1]), read.decoded)
        doubts = doubts_about(snippet.code, snippet.family, read.answers[-1], read.support, brewing)
        return cls(
            snippet.function,
            snippet.family,
            snippet.answer,
            bool(read.are_right[-1]),
            brewing.probed_late == snippet.answer,
            round(brewing.resolution_index, 4),
            {name: round(value, 4) for name, value in doubts.items()},
        )


class Transfer:
    def __init__(self, readings: Sequence[RealReading]) -> None:
        self._readings, wrong = readings, [not each.is_right for each in readings]
        outcomes = ProblemBootstrap([each.function for each in readings], wrong)
        self.auroc = outcomes.auroc([-each.index for each in readings])

    def _digits(self, kinds: Sequence[str]) -> list[RealReading]:
        return [e for e in self._readings if e.kind in kinds and 0 <= e.truth < DIGITS]

    def accuracy(self, *kinds: str) -> Accuracy | None:
        if not (own := self._digits(kinds)):
            return None
        read, digits = wilson_of(e.is_read for e in own), Counter(each.truth for each in own)
        guessing = max(digits.values()) / len(own)
        return Accuracy(count=len(own), share=read.value, low=read.low, guessing=guessing)

    def judge(self) -> Judge | None:
        own = [each for each in self._readings if each.is_judged]
        wrong, cases = [not each.is_right for each in own], [each.doubts for each in own]
        if min(sum(wrong), len(wrong) - sum(wrong)) < _FEWEST:
            return None
        held_out = held_out_formulas(DOUBTS, cases, wrong, [each.function for each in own])
        risks = np.array([e.probability(case) for e, case in zip(held_out, cases, strict=True)])
        formula = fit_formula(DOUBTS, cases, wrong, [1.0] * len(cases))
        return Judge(formula=formula, count=len(cases), accuracy=((risks >= 0.5) == wrong).mean())

    def describe(self) -> str:
        rows = [
            [
                kind.capitalize(),
                share_of(each.is_read for each in self._digits([kind])),
                share_of(each.is_right for each in self._digits([kind])),
                f"{accuracy.guessing:.0%}",
            ]
            for kind in sorted({each.kind for each in self._readings})
            if (accuracy := self.accuracy(kind))
        ]
        header = ["Single digits", "The late probes read it", "The model answers it"]
        return (
            f"{table([*header, 'Commonest digit'], rows)}\n\nThe resolution index tells right "
            f"answers from wrong with AUROC {self.auroc}."
        )


def describe_judge(judge: Judge | None) -> str:
    if judge is None:
        return "Too few answers are right, or wrong, to fit a yes or no."
    return (
        f"Without running the code, a yes or no is right for {judge.accuracy:.0%} of the "
        f"{judge.count} that can get one, cross-validated in {FOLDS} folds of functions."
    )
