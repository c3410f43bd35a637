"""Runs the versions on the same calls, and finds the question that tells them apart."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from falter.evidence.runner import Bench, Calls
from falter.verbs.stress.variants import Variant
from falter_anchors.behaviour import Call, CouldNotRun, Outcome
from falter_anchors.calls.inputs import domain_test
from falter_anchors.calls.shrinking import size
from falter_anchors.evidence import Behaviour, Trial, Witness, differ
from falter_anchors.risk.from_execution import ordinary_inputs
from falter_anchors.trace.draft import Draft


@dataclass(frozen=True)
class Answer:
    outcome: Outcome
    versions: int  # how many of them give it


@dataclass(frozen=True)
class Question:
    call: Call
    answers: tuple[Answer, Answer]


class Comparison:
    def __init__(self, bench: Bench, clean: Draft, calls: Calls, own: Behaviour) -> None:
        assert clean.function
        self._bench, self._clean, self._calls = bench, clean, calls
        self.trial = Trial(calls.examples, calls.inputs, own)
        self._seen: dict[bytes, Behaviour | CouldNotRun] = {clean.text: own}
        self._is_valid = domain_test(clean.source, clean.function.head.start, calls.examples)

    @classmethod
    def of(
        cls, bench: Bench, clean: Draft, seed: int, path: Path | None
    ) -> "Comparison | CouldNotRun":
        assert clean.function
        try:
            calls = Calls.of(clean.source, clean.function.head.start, seed, path)
        except Exception as error:  # odd code must not cost the user what has been written
            return CouldNotRun(f"making its inputs failed ({type(error).__name__})")
        own = bench.observe(clean, calls)
        return own if isinstance(own, CouldNotRun) else cls(bench, clean, calls, own)

    def observe(self, draft: Draft) -> Behaviour | None:
        if draft.text not in self._seen:
            self._seen[draft.text] = self._bench.observe(draft, self._calls)
        seen = self._seen[draft.text]
        return None if isinstance(seen, CouldNotRun) else seen

    def outcome(self, draft: Draft, call: Call) -> Outcome | None:
        seen = self._bench.observe(draft, Calls((call,), ()))
        return None if isinstance(seen, CouldNotRun) else seen.examples[0]

    def tried(self, variant: Variant) -> Variant:
        own = self.trial.own
        if variant.verdict == "same":
            return replace(variant, behaviour=own)
        theirs = self.observe(variant.restored) if variant.verdict != "unfinished" else None
        witness = self._witness(own, theirs) if theirs else None
        if theirs and (witness or own.is_like(theirs)):
            return replace(variant, behaviour=theirs, witness=witness)
        return variant

    def _witness(self, own: Behaviour, other: Behaviour) -> Witness | None:
        """An ordinary call before an edge case, and two results before a crash."""
        ordinary = ordinary_inputs(self.trial)
        made_up = [
            (n not in ordinary, Witness(self._calls.inputs[n].call, own.inputs[n], other.inputs[n]))
            for n in own.differences(other)
        ]
        shown = map(Witness, self._calls.examples, own.examples, other.examples)
        found = made_up + [(False, e) for e in shown if e.other and differ(e.own, e.other)]

        def rank(pair: tuple[bool, Witness]) -> tuple[bool, bool, tuple[int, ...]]:
            is_edge, each = pair
            return is_edge, each.own.kind != (each.other or each.own).kind, size(each.call)

        return min(found, key=rank)[1] if found else None

    def shrunk(self, variant: Variant) -> Variant:
        assert variant.witness
        return replace(variant, witness=self._small(variant.witness, self._clean, variant.restored))

    def _small(self, witness: Witness, own: Draft, other: Draft) -> Witness:
        if witness.call.expected is not None:  # the user's own example
            return witness
        return self._bench.smallest(witness, own, other, self._is_valid)

    def is_settled(self, variant: Variant) -> bool:
        own, theirs = self.trial.own, variant.behaviour
        return bool(theirs and theirs.failed and own.passed and not own.failed)

    def question(self, variants: Sequence[Variant], causes: Sequence[Variant]) -> Question | None:
        """On two behaviours that no example has ruled out; if it can be, about a finding's call."""
        everything = [(self._clean, self.trial.own)]
        everything += [(each.restored, each.behaviour) for each in variants if each.behaviour]
        versions = [each for each in everything if _is_credible(each[1])]
        shown = (e.witness for e in causes if e.behaviour and _is_credible(e.behaviour))
        witness = next(shown, None) if _is_credible(self.trial.own) else None
        witness = witness or self._between_commonest(versions)
        if witness is None or witness.other is None:
            return None
        drafts = {draft.text: draft for draft, _ in versions}
        results = {text: self.outcome(draft, witness.call) for text, draft in drafts.items()}

        def answer(outcome: Outcome) -> Answer:
            given = (results[draft.text] for draft, _ in versions)
            return Answer(outcome, max(sum(bool(e and e.key == outcome.key) for e in given), 1))

        return Question(witness.call, (answer(witness.own), answer(witness.other)))

    def _between_commonest(self, versions: list[tuple[Draft, Behaviour]]) -> Witness | None:
        ranked = sorted(versions, key=lambda e: -sum(e[1].is_like(seen) for _, seen in versions))
        for draft, seen in ranked[1:]:
            if witness := self._witness(ranked[0][1], seen):
                return self._small(witness, ranked[0][0], draft)
        return None


def _is_credible(seen: Behaviour) -> bool:
    return not seen.failed and any(each.kind == "value" for each in seen.examples + seen.inputs)
