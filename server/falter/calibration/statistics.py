"""How well scores tell wrong from right, with 95% bootstrap intervals over problems."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from falter.calibration.tables import RESAMPLES, Sample


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __format__(self, form: str) -> str:
        if np.isnan(self.value):
            return "none to count"
        form = form or ".2f"
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


class ProblemBootstrap:
    """Which cases are wrong, and which problem each belongs to."""

    def __init__(self, problems: Sequence[str], is_wrong: ArrayLike) -> None:
        names, groups = np.unique(problems, return_inverse=True)
        self.is_wrong = np.asarray(is_wrong, bool)
        self._members = (groups == np.arange(len(names))[:, None]).astype(float)  # [problem, case]
        size = max(len(names), 1)
        draws = np.random.default_rng(0).multinomial(len(names), np.full(size, 1 / size), RESAMPLES)
        # How often each resample holds each problem. The first is the sample itself.
        self._counts = np.vstack([np.ones(size), draws])[:, : len(names)]

    def __len__(self) -> int:
        return len(self.is_wrong)

    def _wins(self, scores: ArrayLike) -> tuple[Sample, Sample]:
        """By problem of the wrong case and problem of the right one: pairs won, and all pairs."""
        values = np.asarray(scores, float)
        won = (np.sign(values[self.is_wrong, None] - values[~self.is_wrong]) + 1) / 2
        wrong, right = self._members[:, self.is_wrong], self._members[:, ~self.is_wrong]
        return wrong @ won @ right.T, np.outer(wrong.sum(axis=1), right.sum(axis=1))

    def auroc(self, scores: ArrayLike) -> Estimate:
        return _ratio(*map(self._over_pairs, self._wins(scores)))

    def auroc_gain(self, scores: ArrayLike, baseline: ArrayLike) -> Estimate:
        """Both on the same resamples."""
        (won, pairs), (before, _) = self._wins(scores), self._wins(baseline)
        return _ratio(self._over_pairs(won - before), self._over_pairs(pairs))

    def _over_pairs(self, values: Sample) -> Sample:
        totals: Sample = ((self._counts @ values) * self._counts).sum(axis=1)
        return totals

    def auroc_within(self, scores: ArrayLike) -> Estimate:
        """Over the pairs of a wrong and a right case of one problem."""
        won, pairs = (self._counts @ each.diagonal() for each in self._wins(scores))
        return _ratio(won, pairs)

    @property
    def pairs_within(self) -> tuple[int, int]:
        """Those pairs, and the problems that have any."""
        pairs = self._wins(np.zeros(len(self)))[1].diagonal()
        return int(pairs.sum()), int(np.count_nonzero(pairs))

    def mean(self, values: ArrayLike, among: ArrayLike = True) -> Estimate:
        chosen = np.broadcast_to(np.asarray(among, float), self.is_wrong.shape)
        return _ratio(self._total(np.asarray(values, float) * chosen), self._total(chosen))

    def brier_skill(self, chances: ArrayLike) -> Estimate:
        """Against always answering the base rate of these very cases."""
        count, wrong = self._total(np.ones(len(self))), self._total(self.is_wrong.astype(float))
        error = self._total((np.asarray(chances, float) - self.is_wrong) ** 2)
        plain = wrong * (1 - wrong / np.maximum(count, 1))
        return _ratio(plain - error, plain)

    def _total(self, values: Sample) -> Sample:
        totals: Sample = self._counts @ (self._members @ values)
        return totals


def _ratio(above: Sample, below: Sample) -> Estimate:
    if not below[0]:
        return Estimate(np.nan, np.nan, np.nan)
    values = above[below > 0] / below[below > 0]
    return Estimate(float(values[0]), *map(float, np.percentile(values, [2.5, 97.5])))
