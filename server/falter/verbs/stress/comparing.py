"""Compares variants by their runs, and finds the question that tells them apart."""

from collections.abc import Sequence
from dataclasses import replace

from falter.evidence.job import Job
from falter.evidence.questions import question_on
from falter.evidence.runner import VersionRunner
from falter.result import Answer, Question
from falter.verbs.stress.variants import Variant
from falter_anchors.behaviour import Outcome
from falter_anchors.calls.shrinking import size
from falter_anchors.evidence import Behaviour, OpenQuestion, Trial, Witness, differ
from falter_anchors.risk.from_execution import ordinary_inputs
from falter_anchors.trace.draft import Draft


def with_run(runner: VersionRunner, variant: Variant) -> Variant:
    """Adds how the variant behaves, if the clean code could be run."""
    own = runner.behaviour(runner.original)
    if own is None:
        return variant
    if variant.verdict == "same":
        return replace(variant, behaviour=own)
    theirs = runner.behaviour(variant.restored) if variant.verdict != "unfinished" else None
    witness = _witness(runner, own, theirs) if theirs else None
    if theirs and (witness or own.is_like(theirs)):
        return replace(variant, behaviour=theirs, witness=witness)
    return variant


def _witness(runner: VersionRunner, own: Behaviour, other: Behaviour) -> Witness | None:
    """The best call that tells two behaviours apart: ordinary, with two results, and small."""
    ordinary = ordinary_inputs(Trial(runner.calls.examples, runner.calls.inputs, own))
    made_up = [
        (n not in ordinary, Witness(runner.calls.inputs[n].call, own.inputs[n], other.inputs[n]))
        for n in own.differences(other)
    ]
    examples = map(Witness, runner.calls.examples, own.examples, other.examples)
    shown = (each for each in examples if not each.call.test)  # a test is no call to ask about
    found = made_up + [(False, e) for e in shown if e.other and differ(e.own, e.other)]

    def rank(pair: tuple[bool, Witness]) -> tuple[bool, bool, tuple[int, ...]]:
        is_edge, each = pair
        return is_edge, each.own.kind != (each.other or each.own).kind, size(each.call)

    return min(found, key=rank)[1] if found else None


def shrunk(runner: VersionRunner, variant: Variant) -> Variant:
    if variant.witness is None:
        return variant
    return replace(
        variant, witness=_small(runner, variant.witness, runner.original, variant.restored)
    )


def _small(runner: VersionRunner, witness: Witness, own: Draft, other: Draft) -> Witness:
    if witness.call.expected is not None:  # the user's own example
        return witness
    return runner.smallest(witness, own, other)


def is_settled(runner: VersionRunner, variant: Variant) -> bool:
    """Whether the examples side with the clean code."""
    own, theirs = runner.behaviour(runner.original), variant.behaviour
    return bool(own and theirs and theirs.failed and own.passed and not own.failed)


def find_question(
    job: Job, runner: VersionRunner, variants: Sequence[Variant], causes: Sequence[Variant]
) -> tuple[Question, OpenQuestion] | None:
    """A call on which two versions differ that pass the examples; a finding's, if possible."""
    if (own := runner.behaviour(runner.original)) is None:
        return None
    everything = [(runner.original, own)]
    everything += [(each.restored, each.behaviour) for each in variants if each.behaviour]
    versions = [each for each in everything if _is_credible(each[1])]
    shown = (e.witness for e in causes if e.behaviour and _is_credible(e.behaviour))
    witness = next(shown, None) if _is_credible(own) else None
    witness = witness or _between_commonest(runner, versions)
    if witness is None or witness.other is None:
        return None
    drafts = {draft.text: draft for draft, _ in versions}
    results = {text: runner.outcome(draft, witness.call) for text, draft in drafts.items()}

    def answer(outcome: Outcome) -> Answer:
        given = (results[draft.text] for draft, _ in versions)
        # Its rows are left out, since they would not move with the result's spans.
        outcome = replace(outcome, line=None, visited=frozenset())
        return Answer(outcome, max(sum(bool(e and e.key == outcome.key) for e in given), 1))

    def giving(outcome: Outcome) -> Draft:
        texts = (text for text, got in results.items() if got and got.key == outcome.key)
        return drafts[next(texts, runner.original.text)]

    outcomes = witness.own, witness.other
    asked = question_on(job, runner, witness, None, [*map(giving, outcomes)])
    return Question(witness.call, tuple(map(answer, outcomes))), asked


def _between_commonest(
    runner: VersionRunner, versions: list[tuple[Draft, Behaviour]]
) -> Witness | None:
    ranked = sorted(versions, key=lambda e: -sum(e[1].is_like(seen) for _, seen in versions))
    for draft, seen in ranked[1:]:
        if witness := _witness(runner, ranked[0][1], seen):
            return _small(runner, witness, ranked[0][0], draft)
    return None


def _is_credible(seen: Behaviour) -> bool:
    return not seen.failed and any(each.kind == "value" for each in seen.examples + seen.inputs)
