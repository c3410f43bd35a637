"""The saved form. Later releases must keep reading it, so a new field needs a default.

Places are as in reports: lines and columns count from 1, columns in code points, and ends are
exclusive. Steps count from 0, over the reasoning and then the code.
"""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from falter.inspection import Inspection, Plot
from falter.report.schema import FunctionReport
from falter_anchors.positions import Range

FORMAT = "falter-recording"
VERSION = 1

Probability = Annotated[float, Field(ge=0, le=1)]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class RecordedToken(_Record):
    text: str  # empty for the end of the model's turn
    place: Range | None  # without white space; none in the reasoning
    probability: Probability
    entropy: float
    instability: float
    others: tuple[tuple[str, Probability], ...]  # the likeliest alternatives


class RecordedAnchor(_Record):
    kind: str
    first_step: int
    last_step: int


class RecordedRun(_Record):
    """A function's lines, and the trace that wrote or read them."""

    first_line: int
    lines: tuple[str, ...]
    tokens: tuple[RecordedToken, ...]
    anchors: tuple[RecordedAnchor, ...]
    spikes: tuple[int, ...]

    @model_validator(mode="after")
    def _steps_exist(self) -> Self:
        ends = (step for each in self.anchors for step in (each.first_step, each.last_step))
        if not all(0 <= step < len(self.tokens) for step in (*self.spikes, *ends)):
            raise ValueError("an anchor or a spike lies outside the trace")
        return self


class RecordedShift(_Record):
    how: Literal["changed", "moved", "appeared", "vanished"]
    before: Range | None  # in the clean run
    after: Range | None


class RecordedVariant(_Record):
    run: RecordedRun
    old_words: tuple[Range, ...]  # in the clean run
    new_words: tuple[Range, ...]
    shifts: tuple[RecordedShift, ...]


class RecordedFunction(_Record):
    report: FunctionReport
    calibrated: bool = False
    is_generated: bool = False  # or else the code is the file's own
    run: RecordedRun | None = None  # none if it was skipped
    clean: RecordedRun | None = None  # what the variants are compared with
    variants: tuple[RecordedVariant, ...] = ()  # one for each in the report
    not_stressed: str | None = None

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        stress = self.report.stress
        if len(self.variants) != len(stress.variants if stress else ()):
            raise ValueError("the variants are not those of its report")
        if (self.clean is None) != (stress is None):
            raise ValueError("a stress test needs both its report and its clean run")
        return self


class RecordedInspection(_Record):
    """What is shown of either kind of `Inspection`, under the same names."""

    function: str
    line: int
    question: str
    answer: str
    notes: tuple[str, ...]
    plots: tuple[Plot, ...]
    prompt: str | None = None
    truth: int | None = None
    probe_digits: tuple[int | None, ...] = ()
    decoded_digits: tuple[int, ...] = ()
    original: str | None = None
    reworded: str | None = None


class Recording(_Record):
    format: Literal["falter-recording"] = "falter-recording"
    version: Literal[1] = 1
    model: str
    path: str
    language: str
    functions: tuple[RecordedFunction, ...]
    inspections: tuple[RecordedInspection, ...] = ()

    def with_inspections(self, inspections: Iterable[Inspection]) -> Self:
        more = (RecordedInspection.model_validate(each.model_dump()) for each in inspections)
        return self.model_copy(update={"inspections": (*self.inspections, *more)})
