"""Sets each sensitivity by the precision that it gives on held-out problems."""

import numpy as np
from numpy.typing import NDArray

from falter.calibration.statistics import Sample
from falter_anchors.evidence import Tier
from falter_anchors.risk.profile import Sensitivity, Threshold

PRECISION: dict[Sensitivity, float] = {"quiet": 0.9, "balanced": 0.8, "thorough": 0.65}
# A weak model is mostly wrong, so warning of everything would be precise. These forbid that.
_FALSE_ALARMS: dict[Tier, float] = {"trace": 0.15, "agreement": 0.12, "execution": 0.05}
_LENIENCE: dict[Sensitivity, float] = {"quiet": 1 / 3, "balanced": 1, "thorough": 3}
_STEPS = np.arange(0.3, 1.001, 0.005).round(3)


def set_thresholds(
    tier: Tier, risks: Sample, is_wrong: NDArray[np.bool_], is_seen: NDArray[np.bool_]
) -> dict[Sensitivity, Threshold]:
    """The lowest risk that meets each goal, or comes nearest. Seen failures count at any risk."""

    def measured(least: float) -> Threshold:
        warned = is_seen | (risks >= least)
        hits, false = int((warned & is_wrong).sum()), int((warned & ~is_wrong).sum())
        precision = hits / (hits + false) if hits + false else None
        return Threshold(
            least,
            precision,
            hits / max(int(is_wrong.sum()), 1),
            false / max(int((~is_wrong).sum()), 1),
        )

    options = [measured(float(each)) for each in _STEPS]

    def lowest(name: Sensitivity) -> Threshold:
        most = _FALSE_ALARMS[tier] * _LENIENCE[name]
        allowed = [each for each in options if each.false_alarms <= most] or options[-1:]
        best = max(allowed, key=lambda each: min(each.precision or 0, PRECISION[name]))
        # False alarms that come with no further hit are not worth having.
        alike = (each for each in allowed if each.recall == best.recall)
        return min(alike, key=lambda each: each.false_alarms)

    return {name: lowest(name) for name in PRECISION}
