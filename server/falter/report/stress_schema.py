"""What `stress` adds to a function's report. Positions are as in findings."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

# "same": the same code, up to renaming. "alike" and "differs": other code, which was run.
# "unknown": other code, whose behaviour was not seen. "unfinished": cut off, empty or broken.
Verdict = Literal["same", "alike", "differs", "unknown", "unfinished"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class ReplacementReport(_Record):
    line: int
    column: int
    end_line: int
    end_column: int
    text: str


class ChangeReport(_Record):
    old: str
    new: str
    replacements: list[ReplacementReport]  # several for a renaming


class ShiftReport(_Record):
    how: Literal["changed", "moved", "appeared", "vanished"]
    anchor: str
    before: str | None
    after: str | None


class VariantReport(_Record):
    operator: str
    family: str
    changes: list[ChangeReport]
    narrowed: bool  # a part of another variant's changes, which is enough for its effect
    code: str
    verdict: Verdict
    deformation: str
    anchors: list[ShiftReport]
    reasoning_deformation: str | None
    reasoning_anchors: list[ShiftReport]


class LeftOutReport(_Record):
    operators: list[str]
    reason: str


class AnswerReport(_Record):
    result: str
    raises: bool
    versions: int  # how many of them give it
    doctest: ReplacementReport | None  # none if the result cannot be written as one


class QuestionReport(_Record):
    call: str
    setup: list[str]
    answers: list[AnswerReport]


class StressReport(_Record):
    code: str  # the body that the model writes from the docstring as it stands
    is_shown: bool  # whether the file's `text` holds that body, up to renaming
    variants: list[VariantReport]
    skipped: list[LeftOutReport]
    question: QuestionReport | None
