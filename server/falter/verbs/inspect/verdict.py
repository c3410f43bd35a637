"""How likely the model's answer is to be right, where the code was not run."""

import math
import re

from pydantic import BaseModel, ConfigDict, field_validator

from falter.verbs.inspect.brewing import DIGITS, Brewing
from falter_anchors.risk.features import Values
from falter_anchors.risk.profile import Formula

DOUBTS = ("unsure", "no digit", "unresolved", "probes differ", "late", "length", "loops")
_LOOP = re.compile(r"\b(?:for|while)\b")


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


def is_clear(chance: float) -> bool:
    """Whether the answer is a yes or no, and not "cannot tell"."""
    return not 0.35 < chance < 0.65


def doubts_about(code: str, said: str, sureness: float, brewing: Brewing) -> Values:
    """Each of `DOUBTS` grows with the odds that `said`, which had that probability, is wrong."""
    digit = int(said) if said in map(str, range(DIGITS)) else None
    values = (
        math.log((1.01 - sureness) / (sureness + 0.01)),
        digit is None,
        1 - brewing.resolution_index,
        1 if digit is None else 1 - brewing.probed[brewing.tail, digit].mean(),
        (brewing.decoded.argmax(axis=1) != digit).mean(),
        math.log(len(code)),
        bool(_LOOP.search(code)),
    )
    return dict(zip(DOUBTS, map(float, values), strict=True))
