"""The figures of arXiv 2602.02863, for one set of runs."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy.stats import spearmanr

from falter.calibration.statistics import NOTHING, ProblemBootstrap, share_of
from falter.studies.instability.runs import MarkedRun
from falter_anchors.trace import Step
from falter_anchors.trace.signals import WINDOW, Signal, measure, summarise

Cell = tuple[str, str, str]  # the measure, our figure, and the paper's
_SWEEP = ((0.15, 0.4), (0.25, 0.5), (0.35, 0.65))  # early below, and late above


class RunMeasures:
    def __init__(self, runs: Sequence[MarkedRun]) -> None:
        self._runs = runs
        self._signals = [measure(run.steps) for run in runs]
        self._summaries = [summarise(each) for each in self._signals]
        self._outcomes = ProblemBootstrap(
            [run.problem for run in runs], [run.is_wrong for run in runs]
        )
        self._wrong = self._outcomes.is_wrong
        self._strength = np.array([each.strength for each in self._summaries])

    def _auc(self, scores: Sequence[float] | np.ndarray) -> str:
        return f"{self._outcomes.auroc(scores)}"

    def _accuracy(self, among: np.ndarray) -> str:
        return share_of(~self._wrong[among])

    def _windowed(self, window: int) -> np.ndarray:
        return np.array([summarise(each, window).window_strength for each in self._signals])

    def strength(self) -> list[Cell]:
        with warnings.catch_warnings(action="ignore"):  # where all runs are wrong
            rho, p = spearmanr(self._strength, ~self._wrong)
        divergence = np.median([each.divergence for run in self._signals for each in run])
        entropy = [max(each.entropy for each in run) for run in self._signals]
        spearman = NOTHING if np.isnan(rho) else f"{rho:.2f} (p = {p:.2g})"
        papers = {50: "0.605 and 0.665, on two models"}
        return [
            ("Right answers", share_of(~self._wrong), ""),
            ("Cut off", share_of(run.is_cut_off for run in self._runs), ""),
            ("AUC of S", self._auc(self._strength), "0.66 to 0.74 on GSM8K"),
            *(
                (f"AUC of S_{w}", self._auc(self._windowed(w)), papers.get(w, ""))
                for w in (10, 20, 50, 100)
            ),
            ("AUC of the highest entropy", self._auc(entropy), ""),
            ("AUC of length", self._auc([len(each) for each in self._signals]), ""),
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
        whole = np.array([each.peak_position for each in self._summaries])
        opening = np.array([summarise(each[:WINDOW]).peak_position for each in self._signals])
        cells = []
        for early, late in _SWEEP:
            before, after = ("46%", "14%") if early == 0.25 else ("", "")
            cells.append((f"Accuracy, peak before {early}", self._accuracy(whole < early), before))
            cells.append((f"Accuracy, peak after {late}", self._accuracy(whole > late), after))
        within = f"Within the first {WINDOW} steps"
        cells.append((f"{within}, before 0.25", self._accuracy(opening < 0.25), "higher"))
        cells.append((f"{within}, after 0.5", self._accuracy(opening > 0.5), "lower"))
        return cells

    def at_the_peak(self) -> list[Cell]:
        """A peak on the first step has no step before it, and is left out."""
        later = np.array([each.peak > 0 for each in self._summaries])
        drops = np.nan_to_num([each.margin_drop for each in self._summaries], posinf=0, neginf=0)
        turnover = [each.peak_turnover for each in self._summaries]
        mean, right, wrong = self._outcomes.mean, later & ~self._wrong, later & self._wrong
        return [
            ("Margin drop, right", f"{mean(drops, right)}", "larger"),
            ("Margin drop, wrong", f"{mean(drops, wrong)}", "smaller"),
            ("Turnover, right", f"{mean(turnover, right)}", "smaller"),
            ("Turnover, wrong", f"{mean(turnover, wrong)}", "larger"),
        ]

    def ablations(self) -> list[Cell]:
        def peaks(runs: Sequence[Sequence[Signal]], weight: float) -> list[float]:
            # At the ceiling, what is left of a difference is rounding.
            return [round(max(s.divergence + weight * s.entropy for s in e), 9) for e in runs]

        cells = [
            (f"AUC with λ = {weight}", self._auc(peaks(self._signals, weight)), paper)
            for weight, paper in ((0, "about 0.52"), (0.5, ""), (2, ""))
        ]
        for k, paper in ((2, "weaker"), (5, "weaker"), (10, ""), (20, "as with 50")):
            cut = [measure(Step(e.chosen, e.top[:k]) for e in run.steps) for run in self._runs]
            cells.append((f"AUC with k = {k}", self._auc(peaks(cut, 1)), paper))
        return cells

    def failure_classes(self) -> list[Cell]:
        early = self._windowed(20)
        is_stable = self._strength <= np.quantile(self._strength, 0.2)
        collapses = ~is_stable & (early >= np.quantile(early, 0.8))
        classes = {
            "Stable but wrong": is_stable,
            "Early collapse": collapses,
            "Dynamically unstable": ~is_stable & ~collapses,
        }
        return [(n, share_of(each[self._wrong]), "") for n, each in classes.items()]
