"""What a paper says, and whether our interval bears it out."""

import math
from dataclasses import dataclass

from falter.calibration.statistics import Estimate

Range = tuple[float, float]
POSITIVE: Range = (0, math.inf)
ABOVE_CHANCE: Range = (0.5, math.inf)  # for an AUROC
RULE = (
    "A claim reproduces if our whole interval bears it out, and does not if all of it goes "
    "against the claim. The size is the paper's, or one that we took for it before measuring. "
    'Where the interval rules that size out, the claim "reproduces at another size" if it is borne '
    'out, and is "not at that size" if a smaller effect is left open.'
)


@dataclass(frozen=True)
class Claim:
    words: str
    measure: str
    ours: Estimate
    form: str
    holds: Range  # the figures that bear the claim out
    size: Range  # the paper's
    paper: str
    is_of_no_effect: bool = False  # so any effect that is seen refutes it

    @property
    def verdict(self) -> str:
        low, high = self.ours.low, self.ours.high
        if not low < high:  # nothing was counted, or too little for a resample to differ
            return "Cannot tell"
        is_apart = high < self.size[0] or low > self.size[1]
        if is_apart and self.is_of_no_effect:
            return "Does not"
        if self.holds[0] < low and high < self.holds[1]:
            return "Reproduces, at another size" if is_apart else "Reproduces"
        if high <= self.holds[0] or low >= self.holds[1]:
            return "Does not"
        return "Not at that size" if is_apart else "Cannot tell"
