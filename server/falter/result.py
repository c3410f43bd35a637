"""What a verb found out about one function: plain data, in byte offsets.

It goes unchanged to every front end, across the worker's pipe, and into the cache.
"""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields, is_dataclass, replace
from statistics import fmean
from typing import Any, Literal, TypeVar, cast

from falter_anchors.assessment import Assessment, ScoredTrace
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.findings.finding import Fix
from falter_anchors.positions import Edit, Span
from falter_anchors.rewording.changes import Operator, Perturbation

_Value = TypeVar("_Value")

# "same": the same code, up to renaming. "alike" and "differs": other code, which was run.
# "unknown": other code, whose behaviour was not seen. "unfinished": cut off, empty or broken.
Verdict = Literal["same", "alike", "differs", "unknown", "unfinished"]
ShiftKind = Literal["changed", "moved", "appeared", "vanished"]
# For a field whose spans lie in another text than the file's, and so never move with it.
_ELSEWHERE = {"elsewhere": True}


def changed_share(verdicts: Iterable[Verdict]) -> float:
    """The share of the variants that are neither the same nor seen to behave alike."""
    return fmean([each not in ("same", "alike") for each in verdicts] or [0])


def is_fragile(verdicts: Iterable[Verdict]) -> bool:
    """Whether half have changed. A few do so for right code about as often as for wrong code."""
    return changed_share(verdicts) >= 0.5


@dataclass(frozen=True)
class Listing:
    """A function's lines, as one run of the model had them. Spans count within `text`."""

    text: bytes
    head: int  # where the signature starts
    trace: ScoredTrace


@dataclass(frozen=True)
class AnchorShift:
    """How an anchor differs between the clean code and a variant."""

    how: ShiftKind
    anchor: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Contrast:
    """Where a variant differs. Old spans lie in the clean listing, and new ones in `listing`."""

    listing: Listing
    words: tuple[tuple[Span, Span], ...]
    anchors: tuple[tuple[ShiftKind, Span | None, Span | None], ...]


@dataclass(frozen=True)
class Rewording:
    """One wording of the docstring, and what the model wrote from it."""

    perturbation: Perturbation
    is_narrowed: bool  # a part of another one's changes, which is enough for its effect
    code: str
    verdict: Verdict
    deformation: str
    shifts: tuple[AnchorShift, ...]  # the main one first
    reasoning_deformation: str | None
    reasoning_shifts: tuple[AnchorShift, ...]
    contrast: Contrast = field(metadata=_ELSEWHERE)


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    versions: int  # how many of them give it
    doctest: Fix | None = None  # none if it cannot be written as one


@dataclass(frozen=True)
class Question:
    """A call on which the model's versions disagree, for the user to decide."""

    call: Call
    answers: tuple[Answer, ...]


@dataclass(frozen=True)
class Stress:
    code: str  # the body that the model writes from the docstring as it stands
    is_shown: bool  # whether the result's text holds that body, up to renaming
    clean: Listing = field(metadata=_ELSEWHERE)
    rewordings: tuple[Rewording, ...]  # those that narrowing found come last
    left_out: dict[Operator, str]  # why each of these operators was not tried
    question: Question | None

    @property
    def verdicts(self) -> list[Verdict]:
        return [each.verdict for each in self.rewordings if not each.is_narrowed]


@dataclass(frozen=True)
class Result:
    """All offsets but the edit's own are in the text after the edit."""

    name: str
    span: Span  # the whole function
    edit: Edit  # where code was only read, it puts that same code back
    head: Span | None = None  # the signature
    assessment: Assessment = field(default_factory=Assessment)
    calibrated: bool = False
    is_final: bool = True  # or else the code is, but more evidence is coming
    skipped: str = ""  # why nothing was assessed
    is_read: bool = True  # false for a test, which gets only facts and runs
    has_failed: bool = False  # the verb raised an error, which `skipped` explains
    plan: str = ""  # the model's reasoning
    prompt: str = ""  # what the model saw before it wrote the code
    removed: str = ""  # the placeholder that generated code replaced
    grounds: tuple[str, ...] = ()  # what speaks for a regeneration or a healing, or against it
    stress: Stress | None = None
    not_stressed: str = ""  # why, where that was asked for
    # Of a regeneration: the versions on offer, best first, and the next three fields of each.
    candidates: tuple["Result", ...] = ()
    summary: str = ""  # how it differs from the code that it would replace
    is_better: bool = True  # than that code
    follows_hint: bool = False  # it was written for the hint, and was not seen to be better


def skipped(name: str, span: Span, reason: str) -> Result:
    return Result(name, span, Edit(Span(span.start, span.start), b""), skipped=reason)


def final(results: Iterable[Result]) -> Result:
    """Runs a verb to its end."""
    return deque(results, maxlen=1)[0]


def map_spans(value: _Value, move: Callable[[Span], Span]) -> _Value:
    """A copy of a result, or of any part of one, with each span of the file moved."""
    found: Any = value
    if isinstance(found, Span):
        found = move(found)
    elif isinstance(found, tuple):
        parts = (map_spans(each, move) for each in found)
        found = getattr(found, "_make", tuple)(parts)
    elif is_dataclass(found) and not isinstance(found, type):
        names = (each.name for each in fields(found) if each.metadata != _ELSEWHERE)
        found = replace(found, **{name: map_spans(getattr(found, name), move) for name in names})
    return cast(_Value, found)


def spans_of(value: object) -> list[Span]:
    """Each span of the file in a result, or in any part of one."""
    found: list[Span] = []

    def noted(span: Span) -> Span:
        found.append(span)
        return span

    map_spans(value, noted)
    return found


def moved(value: _Value, by: int) -> _Value:
    return map_spans(value, lambda span: span.shifted(by)) if by else value
