"""The runs as tables, beside the paper's figures."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from scipy.stats import spearmanr

from falter.calibration.statistics import NOTHING, Estimate, ProblemBootstrap, Sample, share_of
from falter.calibration.tables import side_by_side
from falter.errors import FalterError
from falter.studies.instability.runs import KS, WEIGHTS, WINDOWS, RunRow
from falter.studies.shared.added_signal import Baseline
from falter_anchors.trace.signals import WINDOW, timing

Cell = tuple[str, object, str]  # the measure, our figure, and the paper's
_SWEEP = ((0.15, 0.4), (0.25, 0.5), (0.35, 0.65))  # early below, and late above


class RunMeasures:
    """Of the runs that ended, since one that was cut off is plainly wrong."""

    def __init__(self, runs: Sequence[RunRow]) -> None:
        self._all, self.runs = runs, [each for each in runs if not each.is_cut_off]
        self._problems = [each.problem for each in self.runs]
        self._outcomes = ProblemBootstrap(self._problems, [each.is_wrong for each in self.runs])
        self._wrong = self._outcomes.is_wrong
        self._strength = self._column(lambda each: each.strength)
        self._position = self._column(lambda each: each.position)

    def _column(self, value: Callable[[RunRow], float]) -> Sample:
        return np.array([value(each) for each in self.runs], float)

    def auc(self, value: Callable[[RunRow], float]) -> Estimate:
        return self._outcomes.auroc(self._column(value))

    def _aucs(self, values: Callable[[RunRow], Sequence[float]]) -> list[Estimate]:
        return [self._outcomes.auroc(each) for each in zip(*map(values, self.runs), strict=True)]

    def _accuracy(self, among: np.ndarray) -> str:
        return share_of(~self._wrong[among])

    @property
    def gain(self) -> Estimate:
        """What S adds to the AUC of a formula of entropy and length, in cross-validation."""
        cases = [
            {"highest": e.highest_entropy, "mean": e.mean_entropy, "length": np.log(e.length)}
            | {"S": e.strength}
            for e in self.runs
        ]
        known = ["highest", "mean", "length"]
        return Baseline(known, cases, self._wrong.tolist(), self._problems).gain(["S"])

    @property
    def early_lead(self) -> Estimate:
        """The accuracy after an early peak, less that after a late one."""
        timings = np.array([timing(each) for each in self._position], str)
        return self._outcomes.difference(~self._wrong, timings == "early", timings == "late")

    def strength(self) -> list[Cell]:
        with warnings.catch_warnings(action="ignore"):  # where all runs are wrong
            rho, p = spearmanr(self._strength, ~self._wrong)
        spearman = NOTHING if np.isnan(rho) else f"{rho:.2f} (p = {p:.2g})"
        divergence = np.median(self._column(lambda each: each.divergence))
        papers = {50: "0.605 and 0.665, on two models"}
        windowed = zip(WINDOWS, self._aucs(lambda each: each.windowed), strict=True)
        return [
            ("Unfinished, and so left out", share_of(each.is_cut_off for each in self._all), ""),
            ("Right answers", share_of(~self._wrong), ""),
            ("AUC of S", self.auc(lambda each: each.strength), "0.66 to 0.74 on GSM8K"),
            *((f"AUC of S_{w}", auc, papers.get(w, "")) for w, auc in windowed),
            ("AUC of the highest entropy", self.auc(lambda each: each.highest_entropy), ""),
            ("AUC of the mean entropy", self.auc(lambda each: each.mean_entropy), ""),
            ("AUC of length", self.auc(lambda each: each.length), ""),
            ("Spearman, S with being right", spearman, "negative"),
            ("Median D_t, whose ceiling is 0.693", f"{divergence:.3f}", ""),
        ]

    def buckets(self) -> list[Cell]:
        groups = np.array_split(np.argsort(self._strength, kind="stable"), 5)
        return [
            (f"Accuracy in fifth {n} by S", self._accuracy(group), "falls" if n > 1 else "highest")
            for n, group in enumerate(groups, 1)
        ]

    def timing(self) -> list[Cell]:
        whole, opening = self._position, self._column(lambda each: each.opening_position)
        cells: list[Cell] = []
        for early, late in _SWEEP:
            before, after = ("46%", "14%") if early == 0.25 else ("", "")
            cells.append((f"Accuracy, peak before {early}", self._accuracy(whole < early), before))
            cells.append((f"Accuracy, peak after {late}", self._accuracy(whole > late), after))
        within = f"Within the first {WINDOW} steps"
        cells.append((f"{within}, before 0.25", self._accuracy(opening < 0.25), "higher"))
        cells.append((f"{within}, after 0.5", self._accuracy(opening > 0.5), "lower"))
        return cells

    def at_the_peak(self) -> list[Cell]:
        """The margin's drop and the turnover at the peak, unless that is the first step."""
        later = self._column(lambda each: each.peak) > 0
        drops, turnover = self._column(lambda e: e.margin_drop), self._column(lambda e: e.turnover)
        mean, right, wrong = self._outcomes.mean, later & ~self._wrong, later & self._wrong
        return [
            ("Margin drop, right", mean(drops, right), "larger"),
            ("Margin drop, wrong", mean(drops, wrong), "smaller"),
            ("Turnover, right", mean(turnover, right), "smaller"),
            ("Turnover, wrong", mean(turnover, wrong), "larger"),
        ]

    def ablations(self) -> list[Cell]:
        names = [*(f"AUC with λ = {each}" for each in WEIGHTS), *(f"AUC with k = {k}" for k in KS)]
        papers = ["about 0.52", "", "", "weaker", "weaker", "", "as with 50"]
        aucs = self._aucs(lambda each: each.weighted + each.narrowed)
        return list(zip(names, aucs, papers, strict=True))

    def failure_classes(self) -> list[Cell]:
        early = self._column(lambda each: each.windowed[WINDOWS.index(20)])
        is_stable = self._strength <= np.quantile(self._strength, 0.2)
        collapses = ~is_stable & (early >= np.quantile(early, 0.8))
        classes = {
            "Stable but wrong": is_stable,
            "Early collapse": collapses,
            "Dynamically unstable": ~is_stable & ~collapses,
        }
        return [(n, share_of(each[self._wrong]), "") for n, each in classes.items()]


_SECTIONS = {
    "Strength": RunMeasures.strength,
    "Five buckets": RunMeasures.buckets,
    "Early and late peaks": RunMeasures.timing,
    "At the peak": RunMeasures.at_the_peak,
    "Ablations": RunMeasures.ablations,
    "Classes of wrong answers": RunMeasures.failure_classes,
}


def describe_runs(runs: Sequence[RunRow]) -> str:
    decodings = {
        name: RunMeasures([each for each in runs if each.is_sampled == is_sampled])
        for name, is_sampled in (("Greedy", False), ("Sampled", True))
    }
    if not (measured := {name: each for name, each in decodings.items() if each.runs}):
        raise FalterError("No answer was complete. Raise --problems or --max-tokens.")
    header = ["Measure", *measured, "The paper"]
    return "\n\n".join(
        f"## {title}\n\n{side_by_side(header, map(section, measured.values()))}"
        for title, section in _SECTIONS.items()
    )
