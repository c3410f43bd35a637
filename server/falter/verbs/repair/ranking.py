"""Ranks versions by examples and tests, then agreement in behaviour, then risk, and says why."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from falter.evidence.failures import failed_examples, is_sound, is_tailored
from falter.evidence.runner import VersionRunner
from falter.evidence.testing import what_it_passes
from falter.text import counted
from falter.verbs.repair.search import RepairMethod, RepairVersion
from falter_anchors.calls.shrinking import size
from falter_anchors.evidence import Behaviour, Trial
from falter_anchors.findings.finding import plain, quote_call, results
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace.doubt import fingerprint
from falter_anchors.trace.draft import Draft

_METHODS: dict[RepairMethod, str] = {
    "name": "It avoids the name that does not exist.",
    "told": "The model was told of the failing example.",
    "tests": "The model was shown the tests.",
    "feedback": "The model was shown the tests, and how another version had failed.",
    "statement": "The model was shown how another version failed, and wrote part of it again.",
    "import": "Falter added the missing import.",
    "renamed": "Falter mended a use that could not work, such as a misspelled name.",
    "expected": "Falter copied what a test expects into the code, so read it with care.",
    "edit": "Falter found it by trying small edits, so read it with care.",
}


@dataclass(frozen=True)
class RankedVersion:
    version: RepairVersion
    behaviour: Behaviour | None
    is_sound: bool
    failed: frozenset[int]  # the numbers of examples
    alike: int  # other versions that are written differently, and behave the same
    risk: float

    @property
    def draft(self) -> Draft:
        return self.version.draft

    @property
    def shows_no_failure(self) -> bool:
        return self.is_sound and not self.failed

    @property
    def rank(self) -> tuple[bool, int, int, float]:
        """Lowest is best."""
        return not self.is_sound, len(self.failed), -self.alike, self.risk

    def is_no_worse_than(self, other: "RankedVersion") -> bool:
        """Whether it fails nowhere that `other` holds. Never, if `other` does not parse."""
        is_as_sound = self.is_sound or not other.is_sound
        return other.draft.is_whole and is_as_sound and self.failed <= other.failed

    def is_better_than(self, other: "RankedVersion") -> bool:
        """Whether it repairs a failure that was seen in `other`, and breaks nothing.

        A model finds its own code less risky than another's, and its versions agree on their
        mistakes too. So risk and agreement order the candidates, and prove nothing.
        """
        # Where the file does not parse, the name may be defined in the part that was not read.
        was_read = bool(other.draft.tokens) and other.draft.task.is_sound
        mends_a_name = was_read and self.is_sound and not other.is_sound
        return self.is_no_worse_than(other) and (mends_a_name or self.failed < other.failed)

    def behaves_like(self, other: "RankedVersion") -> bool:
        return bool(self.behaviour and other.behaviour and self.behaviour.is_like(other.behaviour))


def rank(
    tried: Sequence[RepairVersion], runner: VersionRunner, risk_of: Callable[[Draft], Risk]
) -> tuple[RankedVersion, list[RankedVersion]]:
    """The original, and the other whole versions, best first. No two are the same code."""
    distinct = {_shape(tried[0].draft, runner): tried[0]}
    for each in tried[1:]:
        if each.draft.is_whole and not is_tailored(runner, each.draft):
            distinct.setdefault(_shape(each.draft, runner), each)
    seen = [runner.behaviour(each.draft) for each in distinct.values()]
    original, *others = (
        RankedVersion(
            each,
            own,
            is_sound(runner, each.draft),
            failed_examples(runner, each.draft),
            sum(bool(own and e and own.is_like(e)) for n, e in enumerate(seen) if n != index),
            _risk(each.unedited or each.draft, risk_of),
        )
        for index, (each, own) in enumerate(zip(distinct.values(), seen, strict=True))
    )
    return original, sorted(others, key=lambda each: each.rank)


def _risk(draft: Draft, risk_of: Callable[[Draft], Risk]) -> float:
    """The risk, or 1 for code that the model has neither written nor read."""
    return risk_of(draft).function if draft.tokens else 1.0


def behaving_differently(
    original: RankedVersion, ranked: Sequence[RankedVersion]
) -> list[RankedVersion]:
    """The best of each behaviour, other than the original's."""
    kept = [original]
    for candidate in ranked:
        if not any(candidate.behaves_like(each) for each in kept):
            kept.append(candidate)
    return kept[1:]


def _shape(draft: Draft, runner: VersionRunner) -> tuple[object, ...]:
    """A key for the same code. A fingerprint omits printed text, so failed examples count too."""
    code = draft.text if draft.error else fingerprint(draft, draft.span)
    return failed_examples(runner, draft), code


def grounds_of(
    candidate: RankedVersion,
    original: RankedVersion | None,
    runner: VersionRunner,
    beside: Sequence[RankedVersion] = (),
) -> tuple[str, ...]:
    """Sentences on how a candidate behaves, on the evidence for it, and on how it came about."""
    found = [*_difference(candidate, original, beside, runner)] if original else []
    if not candidate.is_sound:
        found.append("It uses something that does not exist.")
    if original and not original.draft.is_whole:
        found.append("The present code does not parse, so nothing could be compared with it.")
    elif original and candidate.is_sound and not original.is_sound:
        found.append("The present code uses something that does not exist, and this does not.")
    if own := candidate.behaviour:
        trial = Trial(runner.calls.examples, (), own)
        present = (
            replace(trial, own=original.behaviour) if original and original.behaviour else None
        )
        found += what_it_passes(candidate.draft, trial, present)
    if candidate.alike:
        behave = "behaves" if candidate.alike == 1 else "behave"
        found.append(f"{counted(candidate.alike, 'other version')} {behave} the same.")
    return (*found, *filter(None, [_METHODS.get(candidate.version.method)]))


def _difference(
    candidate: RankedVersion,
    original: RankedVersion,
    beside: Sequence[RankedVersion],
    runner: VersionRunner,
) -> Iterator[str]:
    """A call that tells it from the present code, and if possible from those `beside` it too."""
    own, old, inputs = candidate.behaviour, original.behaviour, runner.calls.inputs
    if own is None:
        yield "It was not run, so only its code is known to differ."
    elif old and (apart := own.differences(old)):
        others = [own.differences(each.behaviour) for each in beside if each.behaviour]
        index = min(apart, key=lambda n: (-sum(n in e for e in others), size(inputs[n].call)))
        new, now = results(own.inputs[index], old.inputs[index])
        call = quote_call(inputs[index].call)
        yield plain(("On ", call, " it ", *new, "; the present code ", *now, "."))
