"""What an inspection hands to front ends. Layers count from 0, and lines from 1.

Every string is plain text, in which backticks mark code. It may hold the user's or the model's
words, so a front end must escape it.
"""

import math
from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

BrewingOutcome = Literal["resolved", "overprocessed", "misresolved", "unresolved", "no brewing"]
# Which digit of a value is asked about.
Digit = Literal["value", "length", "last digit", "last digit of the length", "truth value"]
FlipClass = Literal["localized", "distributed", "entangled"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Series(_Record):
    model_config = ConfigDict(allow_inf_nan=False)  # a saved trace holds these too

    name: str
    values: tuple[float | None, ...]  # one for each layer; none where nothing was measured

    @classmethod
    def of(cls, name: str, values: Iterable[float]) -> "Series":
        """NaN stands for a gap."""
        kept = (None if math.isnan(each) else round(float(each), 4) for each in values)
        return cls(name=name, values=tuple(kept))


class PlotMark(_Record):
    layer: int
    label: str


class Plot(_Record):
    model_config = ConfigDict(allow_inf_nan=False)

    title: str
    x_label: str = "Layer"
    y_label: str
    y_range: tuple[float, float] | None = None
    series: tuple[Series, ...]
    marks: tuple[PlotMark, ...] = ()


class _Answer(_Record):
    model: str
    function: str  # or <module>
    line: int
    question: str
    answer: str  # a sentence or two
    notes: tuple[str, ...]  # what was asked, and how far to trust the answer
    plots: tuple[Plot, ...]


class ValueInspection(_Answer):
    """Whether the model follows a value."""

    kind: Literal["value"] = "value"
    prompt: str  # all that the model read
    digit: Digit
    truth: int | None  # known only where the code was run
    model_answer: str
    chance_right: float | None = None  # of that answer, where the code was not run
    outcome: BrewingOutcome | None  # needs the truth
    probes_transfer: bool  # whether the probes mostly read such a digit right in real code
    first_probe_layer: int | None
    first_joint_layer: int | None
    resolution_index: float
    probe_digits: tuple[int | None, ...]  # by layer; none where the probe is no better than chance
    decoded_digits: tuple[int, ...]


class FlipDiagnosis(_Answer):
    """Where the runs on a docstring and on its rewording part."""

    kind: Literal["flip"] = "flip"
    original: str  # the body that the model writes for each
    reworded: str
    original_line: str  # the line of each at which they part
    reworded_line: str
    first_divergence_layer: int | None
    amplification: float  # the Cascading Amplification Index
    restoring_layers: tuple[int, ...]  # patching one of these brings the original line back
    restores_body: bool  # the best of them brings the whole original body back
    attention_layers: tuple[int, ...]  # silencing one of these brings the original line back
    mlp_layers: tuple[int, ...]
    flip_class: FlipClass | None  # none where nothing brings it back


Inspection = Annotated[ValueInspection | FlipDiagnosis, Field(discriminator="kind")]
