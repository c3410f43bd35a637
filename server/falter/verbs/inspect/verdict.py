"""How likely the model's answer is to be right, where the code was not run."""

import math

import numpy as np
from pydantic import BaseModel, ConfigDict, field_validator

from falter.models.local.runner import Floats
from falter.verbs.inspect.brewing import DIGITS, Brewing
from falter_anchors.risk.features import Values
from falter_anchors.risk.profile import Formula

DOUBTS = (
    "unsure",
    "unsure in other words",
    "no number",
    "probes differ",
    "long code",
    "a length",
    "no truth value",
)
_SINGLE = {*map(str, range(DIGITS))}


class Judge(BaseModel):
    """A formula for the odds of a wrong answer, and its record on other functions."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    formula: Formula
    count: int
    accuracy: float  # of a yes wherever the chance is over one half

    @field_validator("formula")
    @classmethod
    def _is_known(cls, formula: Formula) -> Formula:
        if unknown := formula.terms.keys() - DOUBTS:
            raise ValueError(f"there is no feature {min(unknown)!r}")
        return formula

    def chance_right(self, doubts: Values) -> float:
        return round(1 - self.formula.probability(doubts), 4)


def can_judge(digit: str, says_number: bool) -> bool:
    """Whether the answer gets a chance. For a value of unknown type, `cat` may well be right."""
    return says_number or digit != "value"


def is_clear(chance: float) -> bool:
    """Whether the answer is a yes or no, and not "cannot tell"."""
    return not 0.35 < chance < 0.65


def doubts_about(code: str, digit: str, said: str, support: Floats, brewing: Brewing) -> Values:
    """Each of `DOUBTS` grows with the odds that `said`, which had that `support`, is wrong."""
    own, *others = np.log((1.01 - support) / (support + 0.01))
    # Of a longer number, the probes know nothing either way.
    probed = brewing.probed[brewing.tail, int(said)].mean() if said in _SINGLE else 0.5
    values = (
        own,
        np.mean(others),
        not said.isdecimal(),
        1 - probed,
        math.log(len(code)),
        digit == "length",
        digit != "truth value",
    )
    return dict(zip(DOUBTS, map(float, values), strict=True))
