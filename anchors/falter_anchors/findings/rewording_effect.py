"""A rewording and what it did to the code, in words. Both findings of `stress` share this."""

from dataclasses import dataclass

from falter_anchors.evidence import Witness
from falter_anchors.findings.finding import Quoted, Related, Sentence, quote
from falter_anchors.positions import Span, shared_start
from falter_anchors.rewording.changes import Perturbation, WordChange
from falter_anchors.rewording.deformations import Deformation, Shift, counterpart
from falter_anchors.trace.draft import Draft

_MOST_NAMED = 3
_CONTEXT = 4  # characters before a difference, at least
_NOUNS = {
    "signature": "definition",
    "binding": "value",
    "branch": "condition",
    "recursion": "recursive call",
    "return": "result",
    "exception": "error handling",
}


@dataclass(frozen=True)
class RewordingEffect:
    perturbation: Perturbation
    deformation: Deformation
    clean: Draft
    shown: Draft  # the text that the finding goes in: the clean draft, or the user's own
    is_alike: bool  # whether what holds for the clean draft is known to hold for that one
    witness: Witness | None  # a call that tells the two versions apart
    is_settled: bool = False  # the docstring's examples already side with the clean draft
    is_rare: bool = False  # most other rewordings change nothing

    @property
    def anchor_span(self) -> Span | None:
        """The deformed anchor, if the shown code has it."""
        shift = self.deformation.main
        if not (self.is_alike and shift and shift.place):
            return None
        mark = counterpart(shift.place, self.clean, self.shown)
        return mark.anchor.span if mark else None

    @property
    def span(self) -> Span:
        return self.anchor_span or self.related[0].span

    @property
    def anchor(self) -> str | None:
        shift = self.deformation.main
        return shift.place.anchor.kind if shift and shift.place else None

    @property
    def related(self) -> tuple[Related, ...]:
        changes = self.perturbation.changes
        return tuple(Related(self._placed(e), ("Reworded: ", *_named(e))) for e in changes)

    def _placed(self, change: WordChange) -> Span:
        span = moved(change.span, self.shown)
        if span.start == span.end:  # words were added, so the one beside them is marked
            source = self.shown.source
            if source[span.start : span.start + 1].isalnum():
                return Span(span.start, span.start + len(source[span.start :].split(None, 1)[0]))
            return Span(span.end - len(source[: span.end].rsplit(None, 1)[-1]), span.end)
        return self.shown.visible(span)

    @property
    def opening(self) -> Sentence:
        """The opening of a sentence, such as: With `big` for `large`, this loop vanishes"""
        shift = self.deformation.main
        what = self._shifted(shift) if shift else ("the model writes other code",)
        return ("With ", *describe(self.perturbation), ", ", *what)

    def _shifted(self, shift: Shift) -> Sentence:
        assert shift.place
        noun = _NOUNS.get(shift.place.anchor.kind, shift.place.anchor.kind)
        other = shift.perturbed or shift.near
        if shift.how == "appeared":
            old, new = quote(shift.place.text), quote(other.text if other else "")
        else:
            old, new = contrast(shift.place.text, other.text if other else "")
        own: Sentence = (f"this {noun}",) if self.anchor_span else ("the model's ", old)
        if shift.how == "appeared":
            return (new, " appears beside ", *own)
        if shift.how == "moved":
            return (*own, " moves")
        return (*own, " becomes ", new) if other else (*own, " vanishes")


def contrast(old: str, new: str) -> tuple[Quoted, Quoted]:
    """Quotes both. Where they must be shortened, their difference stays in view."""
    old, new = " ".join(old.split("\n")), " ".join(new.split("\n"))
    start = old.rfind(" ", 0, max(shared_start(old, new) - _CONTEXT, 0)) + 1
    if start and any(quote(each).text.endswith("…") for each in (old, new)):
        old, new = f"…{old[start:]}", f"…{new[start:]}"
    return quote(old), quote(new)


def moved(span: Span, shown: Draft) -> Span:
    """Where a span of the task lies in `shown`. A docstring on the head's line has moved."""
    before, after = shown.task.function, shown.function
    if not (before and after and before.docstring and after.docstring):
        return span
    distance = (after.docstring.start - before.docstring.start) * before.docstring.covers(span)
    return span.shifted(distance)


def describe(perturbation: Perturbation) -> Sentence:
    changes = perturbation.changes
    words = [part for each in changes[:_MOST_NAMED] for part in (" and ", *_named(each))][1:]
    more = len(changes) - _MOST_NAMED
    return (*words, f" and {more} more") if more > 0 else tuple(words)


def _named(change: WordChange) -> Sentence:
    if change.old and change.new:
        return (quote(change.new), " for ", quote(change.old))
    return (quote(change.new), " added") if change.new else (quote(change.old), " left out")
