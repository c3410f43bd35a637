"""Linear probes on hidden states, by ridge regression, which suits more features than cases."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from falter.calibration.fitting.regression import FOLDS
from falter.calibration.statistics import Sample
from falter_anchors.risk.profile import Probe, States

_PENALTIES = (0.5, 2.0, 8.0, 32.0)  # for each feature, once they are standardised


@dataclass(frozen=True)
class FittedProbe:
    probe: Probe
    held_out: list[Probe]  # for each fold, the probe that never saw it


def fit_probe(states: States, is_wrong: Sample, folds: NDArray[np.int_]) -> FittedProbe:
    """Fits a probe, at the depth and the penalty that do best on held-out problems."""
    trials = [
        trial
        for depth in range(states.shape[1])
        for trial in _trials(states[:, depth], depth, is_wrong, folds)
    ]
    return max(trials, key=lambda trial: trial[0])[1]


def _trials(
    states: States, depth: int, is_wrong: Sample, folds: NDArray[np.int_]
) -> list[tuple[float, FittedProbe]]:
    centre, spread = states.mean(axis=0), states.std(axis=0) + 1e-6
    inputs = (states - centre) / spread
    products = inputs @ inputs.T

    def fit(kept: NDArray[np.bool_], penalty: float) -> Probe:
        base = is_wrong[kept].mean() if kept.any() else 0.0
        system = products[np.ix_(kept, kept)]
        system[np.diag_indices_from(system)] += penalty * len(centre)
        shares = np.linalg.solve(system, (is_wrong[kept] - base).astype(np.float32))
        weights = inputs[kept].T @ shares / spread
        return Probe(depth, float(base - weights @ centre), tuple(weights.tolist()))

    trials = []
    for penalty in _PENALTIES:
        held_out = [fit(folds != fold, penalty) for fold in range(FOLDS)]
        scores = np.array(
            [states @ np.array(each.weights, np.float32) + each.bias for each in held_out]
        )
        own = scores[folds, np.arange(len(folds))]
        quality = np.mean((own - own.mean()) * is_wrong) / (own.std() + 1e-9)
        trials.append((float(quality), FittedProbe(fit(folds >= 0, penalty), held_out)))
    return trials
