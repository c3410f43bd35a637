"""What is known of a draft beyond its own trace: other versions, and how all of them behave."""

from dataclasses import dataclass
from typing import Literal

from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.inputs import Input
from falter_anchors.calls.new_tests import NewTest
from falter_anchors.facts import Flaw
from falter_anchors.trace.doubt import Doubt
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.swaps import Swap

Tier = Literal["trace", "agreement", "execution"]
TIERS: tuple[Tier, ...] = ("trace", "agreement", "execution")


@dataclass(frozen=True)
class Behaviour:
    """An outcome for each of a trial's examples, and for each of its inputs."""

    examples: tuple[Outcome, ...]
    inputs: tuple[Outcome, ...]

    @property
    def failed(self) -> list[int]:
        return [index for index, outcome in enumerate(self.examples) if fails(outcome)]

    @property
    def passed(self) -> int:
        return sum(outcome.meets is True for outcome in self.examples)

    def differences(self, other: "Behaviour") -> list[int]:
        """The inputs that tell the two apart."""
        pairs = zip(self.inputs, other.inputs, strict=True)
        return [index for index, pair in enumerate(pairs) if differ(*pair)]

    def is_like(self, other: "Behaviour") -> bool:
        """Whether they were seen to behave alike. Two that only ever raise were not."""
        pairs = list(zip(self.examples + self.inputs, other.examples + other.inputs, strict=True))
        is_seen = any(own.kind == theirs.kind == "value" for own, theirs in pairs)
        return is_seen and not any(differ(*pair) for pair in pairs)


def fails(outcome: Outcome) -> bool:
    """Whether an example failed. Code that was stopped may only be slow."""
    return outcome.meets is False and outcome.kind in ("value", "raised")


def crashes(outcome: Outcome) -> bool:
    return outcome.kind == "stopped" or (outcome.kind == "raised" and not outcome.is_deliberate)


def differ(own: Outcome, other: Outcome) -> bool:
    """Whether two outcomes differ. Two ways of giving no result count as the same."""
    is_evidence = own.is_evidence and other.is_evidence and "value" in (own.kind, other.kind)
    return is_evidence and own.key != other.key


@dataclass(frozen=True)
class Witness:
    """The smallest call found that shows something."""

    call: Call
    own: Outcome
    other: Outcome | None = None

    @property
    def is_private(self) -> bool:
        """Whether the two outcomes differ in private fields alone."""
        return bool(self.other and self.own.public and self.own.public == self.other.public)

    @property
    def looks_alike(self) -> bool:
        """Whether the two outcomes' texts are cut before they differ."""
        return bool(self.other and self.own.text == self.other.text)


@dataclass(frozen=True)
class Separation:
    """What came of the search for a call that tells two versions apart."""

    witness: Witness | None = None
    calls: int = 0  # that both answered, alike or with a difference
    left_out: int = 0  # the others that the first answered
    visited: frozenset[int] = frozenset()  # the first one's rows that ran
    takes_other_paths: bool = False  # on some call they ran other rows, and still agreed


@dataclass(frozen=True)
class Change:
    """A function against its earlier revision."""

    before: Draft
    separation: Separation
    also: tuple[str, ...]  # which of its name, file, signature, docstring and tests changed too


@dataclass(frozen=True)
class OpenQuestion:
    witness: Witness
    swap: Swap | None  # makes the other version of the draft; none if the draft is neither
    tests: tuple[NewTest | None, ...]  # for each of the witness's outcomes


@dataclass(frozen=True)
class Version:
    """Another sample, or with `doubt`, the branch that took that rival."""

    draft: Draft
    doubt: Doubt | None = None
    behaviour: Behaviour | None = None  # none unless it was run
    witness: Witness | None = None  # tells it from the draft
    flaws: tuple[Flaw, ...] = ()  # those that the draft does not have


@dataclass(frozen=True)
class Trial:
    examples: tuple[Call, ...]  # the docstring's, and then the project's tests
    inputs: tuple[Input, ...]
    own: Behaviour
    crash: Witness | None = None
    # The draft was chosen for passing the examples, which therefore do not vouch for it.
    was_chosen: bool = False

    @property
    def docstring_examples(self) -> list[tuple[Call, Outcome]]:
        return [e for e in zip(self.examples, self.own.examples, strict=True) if not e[0].test]

    @property
    def tests(self) -> list[tuple[Call, Outcome]]:
        """The project's tests that passed or failed."""
        pairs = zip(self.examples, self.own.examples, strict=True)
        return [(call, got) for call, got in pairs if call.test and got.meets is not None]


@dataclass(frozen=True)
class ReadingEvidence:
    """The other versions of code that the model only read: changes of one line."""

    swaps: tuple[Swap, ...]
    is_compared: bool = False  # the model has finished the doubtful lines in its own way
    again: Draft | None = None  # its second reading


@dataclass(frozen=True)
class Opinion:
    """What the model expects of a call, from the signature and the docstring alone."""

    call: Call
    own: Outcome
    answer: str
    agrees: bool | None  # none if there is no answer, or it cannot be compared
    how: str  # completes "The model answered ..."


@dataclass(frozen=True)
class Evidence:
    versions: tuple[Version, ...] = ()
    trial: Trial | None = None
    # Why a tier that was asked for gave nothing.
    not_compared: str = ""
    not_run: str = ""
    not_tested: str = ""  # with the project's tests
    not_resolved: str = ""  # by the analyser
    not_diffed: str = ""  # against the earlier revision
    flaws: tuple[Flaw, ...] = ()  # facts, which every tier has
    reading: ReadingEvidence | None = None
    # Branches that end with their line. They word a finding, and are no evidence on the risk.
    near_misses: tuple[Version, ...] = ()
    opinions: tuple[Opinion, ...] = ()  # nor are these
    change: Change | None = None
    question: OpenQuestion | None = None

    @property
    def tier(self) -> Tier:
        is_compared = self.versions or (self.reading and self.reading.is_compared)
        return "execution" if self.trial else "agreement" if is_compared else "trace"

    @property
    def samples(self) -> list[Version]:
        return [each for each in self.versions if each.doubt is None]

    def peers_of(self, draft: Draft) -> list[Draft]:
        """The samples. Without any, a draft is compared with itself."""
        return [each.draft for each in self.samples] or [draft]

    @property
    def branches(self) -> dict[Doubt, Version]:
        return {each.doubt: each for each in (*self.near_misses, *self.versions) if each.doubt}

    @property
    def settled(self) -> set[int]:
        """The steps whose rival was run, and behaves alike or is the one that is wrong."""
        own = self.trial.own if self.trial else None
        return {
            doubt.step
            for doubt, branch in self.branches.items()
            if own and branch.behaviour
            if own.is_like(branch.behaviour) or (branch.behaviour.failed and not own.failed)
        }
