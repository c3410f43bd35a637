"""What jobs hand to front ends."""

from dataclasses import dataclass

from falter.models.backend import Monitor
from falter_anchors.assessment import Assessment
from falter_anchors.positions import Span
from falter_anchors.trace import Trace


@dataclass(frozen=True)
class Edit:
    span: Span  # in the text before the edit
    text: bytes

    @property
    def new_span(self) -> Span:
        return Span(self.span.start, self.span.start + len(self.text))

    def apply(self, source: bytes) -> bytes:
        return source[: self.span.start] + self.text + source[self.span.end :]


@dataclass(frozen=True)
class Written:
    """Code for one task. All offsets but the edit's are in the text after the edit."""

    name: str
    edit: Edit
    span: Span  # the whole function
    head: Span | None  # its signature
    assessment: Assessment
    calibrated: bool
    trace: Trace
    reasoning: Trace | None = None
    plan: str = ""  # the reasoning, as words
    summary: str = ""  # for a regeneration: how it differs
    grounds: tuple[str, ...] = ()  # for a regeneration or a healing: what speaks for it, or against
    is_better: bool = True  # for a regeneration: than the code that it would replace
    follows_hint: bool = False  # for a regeneration: written for the hint, not seen to be better


@dataclass(frozen=True)
class Skipped:
    name: str
    span: Span
    reason: str


class JobMonitor(Monitor):
    def streamed(self, text: bytes) -> None:
        """The whole replacement so far."""

    def assessed(self, written: Written) -> None:
        """The code is final. Its findings may change, since more evidence is coming."""
