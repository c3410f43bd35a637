"""The statistics of arXiv 2604.12214."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
from scipy.stats import chi2_contingency, wilcoxon

from falter.calibration.tables import Sample, estimate

NOTHING = "none to count"
_FEWEST_EXPECTED = 5  # in each cell, for the chi-squared test to be trusted


def pass_at(k: int, passes: Sequence[bool]) -> float:
    return 1 - math.comb(len(passes) - sum(passes), k) / math.comb(len(passes), k)


def relative_degradation(clean: Sequence[float], perturbed: Sequence[float]) -> str:
    def lost(before: Sample, after: Sample) -> float:
        return float(1 - after.sum() / before.sum()) if before.sum() else np.nan

    return estimate(lost, clean, perturbed, form=".0%") if any(clean) else NOTHING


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
    doubt = "; too few for this test" if expected.min() < _FEWEST_EXPECTED else ""
    return f"V = {math.sqrt(chi2 / len(pairs)):.3f}, p = {p:.2g}, n = {len(pairs)}{doubt}"
