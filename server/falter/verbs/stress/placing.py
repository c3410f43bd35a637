"""Which variants get a finding, and where in a text those go."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from falter.result import Written
from falter.verbs.stress.comparing import Comparison, Question
from falter.verbs.stress.variants import Variant
from falter_anchors.behaviour import Outcome
from falter_anchors.findings import deformed_anchor, fragile_wording
from falter_anchors.findings.choosing import MOST_FINDINGS
from falter_anchors.findings.finding import Finding, Fix, Sentence, quote, result
from falter_anchors.findings.hinge import Hinge
from falter_anchors.findings.ignoring import is_ignored, may_ignore
from falter_anchors.rewording.answers import add_doctest, doctest_of
from falter_anchors.rewording.deformations.marks import is_same_code
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.draft import Draft


def not_silenced(
    variants: Sequence[Variant], comparison: Comparison | None, own: Draft
) -> list[Variant]:
    """Before causes are chosen, so that one which a comment silences takes no other's place."""
    if not may_ignore(own.source):
        return [*variants]
    theirs = comparison.observe(own) if comparison else None
    is_alike = bool(comparison and theirs and theirs.is_like(comparison.trial.own))
    return [
        each
        for each in variants
        if each.verdict not in ("differs", "unknown")
        or not is_ignored(_finding(each, own, is_alike, False, 0.0), own.syntax)
    ]


def _finding(
    cause: Variant, shown: Draft, is_alike: bool, is_settled: bool, risk: float
) -> Finding:
    is_alike = is_alike or _is_models(cause, shown)
    hinge = Hinge(cause.perturbation, cause.deformation, cause.clean.draft, shown, is_alike)
    if cause.witness:
        return fragile_wording.find(hinge, cause.witness, is_settled, risk)
    return deformed_anchor.find(hinge, risk)


def _is_models(cause: Variant, shown: Draft) -> bool:
    return shown is cause.clean.draft or is_same_code(cause.clean.draft, shown)


def choose_causes(variants: Sequence[Variant], comparison: Comparison | None) -> list[Variant]:
    """One for each behaviour and anchor, with the fewest changes. Of those not run, only one."""

    def rank(variant: Variant) -> tuple[bool, bool, int, int]:
        is_settled = bool(comparison and comparison.is_settled(variant))
        own, witness = variant.behaviour, variant.witness
        crashes = bool(witness and witness.other and witness.other.kind != "value")
        alike = sum(bool(own and e.behaviour and own.is_like(e.behaviour)) for e in variants)
        return is_settled, crashes, len(variant.perturbation.changes), -alike

    def repeats(variant: Variant, other: Variant) -> bool:
        places = [
            each.deformation.main and each.deformation.main.place for each in (variant, other)
        ]
        is_alike = (
            variant.behaviour and other.behaviour and variant.behaviour.is_like(other.behaviour)
        )
        return places[0] == places[1] or bool(is_alike)

    chosen: list[Variant] = []
    for variant in sorted((each for each in variants if each.verdict == "differs"), key=rank):
        if not any(repeats(variant, other) for other in chosen):
            chosen.append(variant)
    unknown = sorted((each for each in variants if each.verdict == "unknown"), key=rank)
    return chosen[:MOST_FINDINGS] or unknown[:1]


@dataclass(frozen=True)
class Observations:
    """All that findings need of the sandbox, so that they can be placed after it has closed."""

    variants: Sequence[Variant]
    causes: Sequence[Variant]
    settled: Sequence[bool]  # for each cause
    question: Question | None = None
    is_own_alike: bool = False  # the user's code behaves as the model's clean code does
    own_results: Sequence[Outcome | None] = ()  # the user's code, on each cause's witness

    @classmethod
    def of(
        cls,
        comparison: Comparison | None,
        variants: Sequence[Variant],
        causes: Sequence[Variant],
        own: Draft | None,
    ) -> "Observations":
        if comparison is None:
            return cls(variants, causes, [False] * len(causes), own_results=[None] * len(causes))
        causes = [comparison.shrunk(each) if each.witness else each for each in causes]
        theirs = comparison.observe(own) if own and causes else None
        return cls(
            variants,
            causes,
            [comparison.is_settled(each) for each in causes],
            comparison.question(variants, causes),
            bool(theirs and theirs.is_like(comparison.trial.own)),
            [
                comparison.outcome(own, e.witness.call) if own and e.witness else None
                for e in causes
            ],
        )


def place_findings(
    base: Written, shown: Draft, seen: Observations
) -> tuple[Written, dict[Finding, Variant]]:
    """`shown` is the text that `base` is about. Of its own findings, only seen failures stay."""
    assert shown.function
    risk = base.assessment.risk
    found: dict[Finding, Variant] = {}
    for cause, is_settled, own in zip(seen.causes, seen.settled, seen.own_results, strict=True):
        finding = _finding(cause, shown, seen.is_own_alike, is_settled, risk)
        notes = [*finding.evidence, _tally(seen.variants, cause)]
        if not (_is_models(cause, shown) or shown.function.is_stub):
            yours = (" Yours ", *result(own), ".") if own else ()
            notes.append(("Both versions are the model's, and your code is neither.", *yours))
        fixes = answer_fixes(shown, seen.question) if seen.question and not found else []
        finding = replace(finding, evidence=tuple(notes), fixes=tuple(filter(None, fixes)))
        is_repeat = any(finding.span == other.span for other in found)
        if not (is_repeat or is_ignored(finding, shown.syntax)):
            found[finding] = cause
    errors = [each for each in base.assessment.findings if each.severity == "error"]
    findings = sorted([*found, *errors][:MOST_FINDINGS], key=lambda each: each.span)
    return replace(base, assessment=replace(base.assessment, findings=tuple(findings))), found


def _tally(variants: Sequence[Variant], cause: Variant) -> Sentence:
    wanted = ("differs",) if cause.witness else ("differs", "alike", "unknown")
    count = sum(each.verdict in wanted for each in variants)
    what = f"change{'s' * (count == 1)} the {'behaviour' if cause.witness else 'code'}"
    return (f"{count} of {len(variants)} rewording{'s' * (len(variants) != 1)} {what}.",)


def answer_fixes(shown: Draft, question: Question) -> list[Fix | None]:
    """One for each answer; none where it cannot be written as a doctest."""
    assert shown.function
    task, fixes = body_task(shown.syntax, shown.function), list[Fix | None]()
    for answer in question.answers:
        lines = doctest_of(question.call, answer.outcome)
        title = ("Add a doctest: ", quote(question.call.code), " ", *result(answer.outcome))
        fixes.append(Fix(title, *add_doctest(task, lines)) if lines else None)
    return fixes
