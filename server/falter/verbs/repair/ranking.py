"""Ranks versions by what was seen of them: examples, then agreement in behaviour, then risk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from falter.verbs.repair.examiner import Examiner, is_sound
from falter.verbs.repair.search import Tried
from falter_anchors.evidence import Behaviour
from falter_anchors.risk import Risk
from falter_anchors.trace.doubt import fingerprint
from falter_anchors.trace.draft import Draft


@dataclass(frozen=True)
class Candidate:
    tried: Tried
    behaviour: Behaviour | None
    is_sound: bool
    failed: frozenset[int]  # the numbers of examples
    alike: int  # other versions that are written differently, and behave the same
    risk: float

    @property
    def draft(self) -> Draft:
        return self.tried.draft

    @property
    def will_do(self) -> bool:
        return self.is_sound and not self.failed

    @property
    def rank(self) -> tuple[bool, int, int, float]:
        """Lowest is best."""
        return not self.is_sound, len(self.failed), -self.alike, self.risk

    def is_no_worse_than(self, other: "Candidate") -> bool:
        """Nothing can be compared with code that does not parse."""
        is_as_sound = self.is_sound or not other.is_sound
        return other.draft.is_whole and is_as_sound and self.failed <= other.failed

    def is_better_than(self, other: "Candidate") -> bool:
        """Only by mending a seen failure.

        A model finds its own code less risky than another's, and its versions agree on their
        mistakes too. So risk and agreement order the candidates, and prove nothing.
        """
        # Where the file does not parse, the name may be defined in the part that was not read.
        was_read = bool(other.draft.tokens) and other.draft.task.is_sound
        mends_a_name = was_read and self.is_sound and not other.is_sound
        return self.is_no_worse_than(other) and (mends_a_name or self.failed < other.failed)

    def behaves_like(self, other: "Candidate") -> bool:
        return bool(self.behaviour and other.behaviour and self.behaviour.is_like(other.behaviour))


def rank(
    tried: Sequence[Tried], examiner: Examiner, risk_of: Callable[[Draft], Risk]
) -> tuple[Candidate, list[Candidate]]:
    """The original, and the other whole versions, best first. No two are the same code."""
    distinct = {_shape(tried[0].draft, examiner): tried[0]}
    for each in tried[1:]:
        if each.draft.is_whole and not examiner.is_tailored(each.draft):
            distinct.setdefault(_shape(each.draft, examiner), each)
    seen = [examiner.behaviour(each.draft) for each in distinct.values()]
    original, *others = (
        Candidate(
            each,
            own,
            is_sound(each.draft),
            examiner.failed(each.draft),
            sum(bool(own and e and own.is_like(e)) for n, e in enumerate(seen) if n != index),
            _risk(each.origin or each.draft, risk_of),
        )
        for index, (each, own) in enumerate(zip(distinct.values(), seen, strict=True))
    )
    return original, sorted(others, key=lambda each: each.rank)


def _risk(draft: Draft, risk_of: Callable[[Draft], Risk]) -> float:
    """Nothing vouches for code that the model has neither written nor read."""
    return risk_of(draft).function if draft.tokens else 1.0


def behaving_differently(original: Candidate, ranked: Sequence[Candidate]) -> list[Candidate]:
    """The best of each behaviour, other than the original's."""
    kept = [original]
    for candidate in ranked:
        if not any(candidate.behaves_like(each) for each in kept):
            kept.append(candidate)
    return kept[1:]


def _shape(draft: Draft, examiner: Examiner) -> tuple[object, ...]:
    """A fingerprint leaves out printed text, which an example may be about."""
    return examiner.failed(draft), draft.text if draft.error else fingerprint(draft, draft.span)
