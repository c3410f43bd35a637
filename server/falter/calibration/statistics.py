"""Estimates with 95% intervals, and tests of significance, for calibration and every study.

Bootstraps are seeded, so a table can be made again to the digit.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binomtest, chi2_contingency, wilcoxon

RESAMPLES = 2000
NOTHING = "none to count"
_LEAST_EXPECTED = 5  # in each cell: the usual rule for the chi-squared approximation
Sample = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __format__(self, form: str) -> str:
        if np.isnan(self.value):
            return NOTHING
        form = form or ".2f"
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


_UNKNOWN = Estimate(np.nan, np.nan, np.nan)


def wilson(count: int, total: int) -> Estimate:
    return Estimate(count / total, *binomtest(count, total).proportion_ci(method="wilson"))


def wilson_of(cases: Iterable[object]) -> Estimate:
    found = [bool(each) for each in cases]
    return wilson(sum(found), len(found)) if found else _UNKNOWN


def share(count: int, total: int) -> str:
    return f"{count}/{total} = {wilson(count, total):.1%}" if total else NOTHING


def share_of(cases: Iterable[object]) -> str:
    """The share of the cases that are true."""
    found = [bool(each) for each in cases]
    return share(sum(found), len(found))


def estimate(statistic: Callable[..., float], *paired: ArrayLike, form: str = ".2f") -> str:
    """The statistic of the samples, with a bootstrap interval over their paired items."""
    samples = [np.asarray(each, float) for each in paired]
    picks = np.random.default_rng(0).integers(len(samples[0]), size=(RESAMPLES, len(samples[0])))
    values = [statistic(*(sample[pick] for sample in samples)) for pick in picks]
    return format(Estimate(statistic(*samples), *np.nanpercentile(values, [2.5, 97.5])), form)


def mean(values: ArrayLike, form: str = ".2f") -> str:
    return estimate(np.mean, values, form=form)


def ratio(above: ArrayLike, below: ArrayLike, form: str = ".2f") -> str:
    """The ratio of the totals."""
    return estimate(lambda a, b: float(a.sum() / b.sum()), above, below, form=form)


def ratio_of_pairs(pairs: Sequence[tuple[float, float]], form: str = ".2f") -> str:
    return ratio([pair[0] for pair in pairs], [pair[1] for pair in pairs], form)


class ProblemBootstrap:
    """Measures how well scores tell wrong cases from right. It resamples whole problems."""

    def __init__(self, problems: Sequence[str], is_wrong: ArrayLike) -> None:
        names, groups = np.unique(problems, return_inverse=True)
        self.is_wrong = np.asarray(is_wrong, bool)
        self._members = (groups == np.arange(len(names))[:, None]).astype(float)  # [problem, case]
        size = max(len(names), 1)
        draws = np.random.default_rng(0).multinomial(len(names), np.full(size, 1 / size), RESAMPLES)
        # How often each resample holds each problem. The first is the sample itself.
        self._counts = np.vstack([np.ones(size), draws])[:, : len(names)]

    @classmethod
    def of_cases(cls, is_wrong: Sequence[bool]) -> "ProblemBootstrap":
        """For cases that are each a problem of their own."""
        return cls([str(n) for n in range(len(is_wrong))], is_wrong)

    def __len__(self) -> int:
        return len(self.is_wrong)

    def _wins(self, scores: ArrayLike, strata: ArrayLike = 0) -> tuple[Sample, Sample]:
        """Counts the pairs won, and all pairs, by the wrong case's problem and the right one's."""
        values, kinds = np.asarray(scores, float), np.broadcast_to(strata, len(self))
        paired = kinds[self.is_wrong, None] == kinds[~self.is_wrong]
        won = (np.sign(values[self.is_wrong, None] - values[~self.is_wrong]) + 1) / 2
        wrong, right = self._members[:, self.is_wrong], self._members[:, ~self.is_wrong]
        return wrong @ (won * paired) @ right.T, wrong @ paired @ right.T

    def auroc(self, scores: ArrayLike, strata: ArrayLike = 0) -> Estimate:
        """With `strata`, a case is compared only with those of its own."""
        return _ratio(*map(self._over_pairs, self._wins(scores, strata)))

    def auroc_gain(self, scores: ArrayLike, baseline: ArrayLike) -> Estimate:
        """The AUROC of `scores` less that of `baseline`, on the same resamples."""
        (won, pairs), (before, _) = self._wins(scores), self._wins(baseline)
        return _ratio(self._over_pairs(won - before), self._over_pairs(pairs))

    def _over_pairs(self, values: Sample) -> Sample:
        totals: Sample = ((self._counts @ values) * self._counts).sum(axis=1)
        return totals

    def auroc_within(self, scores: ArrayLike) -> Estimate:
        """The AUROC over the pairs of a wrong and a right case of one problem."""
        won, pairs = (self._counts @ each.diagonal() for each in self._wins(scores))
        return _ratio(won, pairs)

    @property
    def pairs_within(self) -> tuple[int, int]:
        """How many pairs lie within a problem, and how many problems have any."""
        pairs = self._wins(np.zeros(len(self)))[1].diagonal()
        return int(pairs.sum()), int(np.count_nonzero(pairs))

    def mean(self, values: ArrayLike, among: ArrayLike = True) -> Estimate:
        return _ratio(*self._sum_and_count(values, among))

    def difference(self, values: ArrayLike, first: ArrayLike, second: ArrayLike) -> Estimate:
        """The mean among the first cases, less that among the second."""
        (a, m), (b, n) = (self._sum_and_count(values, each) for each in (first, second))
        return _ratio(a * n - b * m, m * n)

    def _sum_and_count(self, values: ArrayLike, among: ArrayLike) -> tuple[Sample, Sample]:
        chosen = np.broadcast_to(np.asarray(among, float), self.is_wrong.shape)
        return self._total(np.asarray(values, float) * chosen), self._total(chosen)

    def brier_skill(self, chances: ArrayLike) -> Estimate:
        """The Brier skill against always answering the base rate of these very cases."""
        count, wrong = self._total(np.ones(len(self))), self._total(self.is_wrong.astype(float))
        error = self._total((np.asarray(chances, float) - self.is_wrong) ** 2)
        plain = wrong * (1 - wrong / np.maximum(count, 1))
        return _ratio(plain - error, plain)

    def _total(self, values: Sample) -> Sample:
        totals: Sample = self._counts @ (self._members @ values)
        return totals


def _ratio(above: Sample, below: Sample) -> Estimate:
    if not below[0]:
        return _UNKNOWN
    values = above[below > 0] / below[below > 0]
    return Estimate(float(values[0]), *map(float, np.percentile(values, [2.5, 97.5])))


def signed_rank(differences: Sequence[float]) -> str:
    """Wilcoxon's test, with the effect size r = |z| / sqrt(pairs that differ)."""
    apart = [each for each in differences if abs(each) > 1e-9]
    if not apart:
        return "no pair differs"
    z = wilcoxon(apart, method="approx").zstatistic
    return (
        f"p = {wilcoxon(apart).pvalue:.3f}, r = {abs(z) / math.sqrt(len(apart)):.2f}; "
        f"{len(apart)} of {len(differences)} pairs differ"
    )


def association(pairs: Sequence[tuple[Hashable, bool]]) -> str:
    """Cramér's V between a class and an outcome, with the chi-squared test."""
    counts = Counter(pairs)
    classes, outcomes = (list(dict.fromkeys(pair[n] for pair in pairs)) for n in (0, 1))
    if len(classes) < 2 or len(outcomes) < 2:
        return NOTHING
    cells = [[counts[name, bool(outcome)] for outcome in outcomes] for name in classes]
    chi2, p, _, expected = chi2_contingency(cells, correction=False)
    doubt = "; too few for this test" if expected.min() < _LEAST_EXPECTED else ""
    return f"V = {math.sqrt(chi2 / len(pairs)):.3f}, p = {p:.2g}, n = {len(pairs)}{doubt}"


def chi_squared(groups: Sequence[Sequence[bool]]) -> str:
    counts = [[sum(each), len(each) - sum(each)] for each in groups]
    if not all(map(any, zip(*counts, strict=True))):
        return "no test: every pair came out alike"
    found = chi2_contingency(counts, correction=False)
    is_rough = found.expected_freq.min() < _LEAST_EXPECTED
    caveat = f" (rough: an expected count is below {_LEAST_EXPECTED})" * bool(is_rough)
    return f"χ²({found.dof}) = {found.statistic:.2f}, p = {found.pvalue:.3f}{caveat}"


def mcnemar(first: Sequence[bool], second: Sequence[bool]) -> tuple[int, int, float]:
    """How many hold only in the first, how many only in the second, and the exact two-sided p."""
    pairs = list(zip(first, second, strict=True))
    above, below = pairs.count((True, False)), pairs.count((False, True))
    return above, below, float(binomtest(above, above + below).pvalue) if above + below else 1.0


def holm(chances: Sequence[float]) -> list[float]:
    """The p-values, adjusted for their number."""
    adjusted, highest = list(chances), 0.0
    for rank, index in enumerate(sorted(range(len(chances)), key=chances.__getitem__)):
        highest = max(highest, (len(chances) - rank) * chances[index])
        adjusted[index] = min(highest, 1.0)
    return adjusted
