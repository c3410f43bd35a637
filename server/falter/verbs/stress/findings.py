"""Chooses the variants that get a finding, and places those findings in the shown text."""

from collections.abc import Sequence
from dataclasses import replace

from falter.evidence.failures import shows_no_failure
from falter.evidence.runner import VersionRunner
from falter.result import Question, Result, is_fragile
from falter.text import counted
from falter.verbs.stress.comparing import is_settled
from falter.verbs.stress.variants import Variant
from falter_anchors.evidence import Evidence, OpenQuestion
from falter_anchors.findings.choosing import MOST_FINDINGS, Candidate
from falter_anchors.findings.finding import Finding, Fix, Sentence, quote, result
from falter_anchors.findings.ignoring import is_ignored, may_ignore
from falter_anchors.findings.registry import find_at
from falter_anchors.findings.rewording_effect import RewordingEffect
from falter_anchors.findings.rule import RuleContext
from falter_anchors.positions import Edit
from falter_anchors.rewording.alignment import is_same_code
from falter_anchors.rewording.answers import add_doctest, doctest_of
from falter_anchors.risk.estimate import Risk
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.draft import Draft


def _not_silenced(variants: Sequence[Variant], runner: VersionRunner, own: Draft) -> list[Variant]:
    """Drops each variant whose finding a comment silences, so that it takes no other's place."""
    if not may_ignore(own.source):
        return [*variants]
    is_alike = _is_alike(runner, own)
    return [
        each
        for each in variants
        if each.verdict not in ("differs", "unknown")
        or not is_ignored(_finding(_effect(each, own, is_alike), 0.0), own.syntax)
    ]


def _effect(cause: Variant, shown: Draft, is_alike: bool) -> RewordingEffect:
    is_alike = is_alike or _is_models(cause, shown)
    drafts = cause.clean.draft, shown
    return RewordingEffect(cause.perturbation, cause.deformation, *drafts, is_alike, cause.witness)


def _finding(effect: RewordingEffect, risk: float) -> Finding:
    context = RuleContext(effect.shown, risk=Risk(risk, False, ()), effect=effect)
    return next(find_at("rewording", context))


def _is_models(cause: Variant, shown: Draft) -> bool:
    return shown is cause.clean.draft or is_same_code(cause.clean.draft, shown)


def choose_causes(
    everything: Sequence[Variant], runner: VersionRunner, own: Draft
) -> list[Variant]:
    """The simplest variant for each behaviour and anchor.

    If none was seen to differ, there is one at most, and only where the wording is fragile.
    """
    variants = _not_silenced(everything, runner, own)

    def rank(variant: Variant) -> tuple[bool, bool, int, int]:
        own, witness = variant.behaviour, variant.witness
        crashes = bool(witness and witness.other and witness.other.kind != "value")
        alike = sum(bool(own and e.behaviour and own.is_like(e.behaviour)) for e in variants)
        return is_settled(runner, variant), crashes, len(variant.perturbation.changes), -alike

    def repeats(variant: Variant, other: Variant) -> bool:
        own, theirs = variant.behaviour, other.behaviour
        return variant.place == other.place or bool(own and theirs and own.is_like(theirs))

    chosen: list[Variant] = []
    for variant in sorted((each for each in variants if each.verdict == "differs"), key=rank):
        if not any(repeats(variant, other) for other in chosen):
            chosen.append(variant)
    if chosen or not is_fragile(each.verdict for each in everything):
        return chosen[:MOST_FINDINGS]
    return sorted((each for each in variants if each.verdict == "unknown"), key=rank)[:1]


def place_findings(
    base: Result,
    shown: Draft,
    runner: VersionRunner,
    variants: Sequence[Variant],
    causes: Sequence[Variant],
    asked: Sequence[Finding],
) -> Result:
    """Adds a finding for each cause, in `shown`. Of the result's own, only seen failures stay."""
    assert shown.function and shown.task.function
    is_users = not shown.task.function.is_stub
    is_alike = bool(causes) and is_users and _is_alike(runner, shown)
    is_rare = not is_fragile(each.verdict for each in variants)
    found: list[Finding] = []
    for cause in causes:
        effect = _effect(cause, shown, is_alike)
        effect = replace(effect, is_settled=is_settled(runner, cause), is_rare=is_rare)
        finding = _finding(effect, base.assessment.risk)
        notes = [*finding.evidence, _tally(variants, cause)]
        if not (_is_models(cause, shown) or shown.function.is_stub):
            own = runner.outcome(shown, cause.witness.call) if cause.witness else None
            yours = (" Yours ", *result(own), ".") if own else ()
            notes.append(("Both versions are the model's, and your code is neither.", *yours))
        finding = replace(
            finding,
            evidence=tuple(notes),
            fixes=_taking(cause, shown, runner),
            rewording=cause.perturbation.replacements,
        )
        if not (any(finding.span == e.span for e in found) or is_ignored(finding, shown.syntax)):
            found.append(finding)
    errors = [each for each in base.assessment.findings if each.severity == "error"]
    kept = [*found, *errors][: MOST_FINDINGS - len(asked)]
    findings = sorted([*kept, *asked], key=lambda each: each.span)
    candidates = tuple(map(Candidate, findings))
    assessment = replace(base.assessment, findings=tuple(findings), candidates=candidates)
    return replace(base, assessment=assessment)


def _taking(cause: Variant, shown: Draft, runner: VersionRunner) -> tuple[Fix, ...]:
    """The fix that puts the variant's code in, unless that is seen to fail."""
    if not shows_no_failure(runner, cause.restored):
        return ()
    return (Fix(("Take the other version",), Edit(shown.span, cause.restored.text)),)


def asking(own: Draft, question: OpenQuestion | None, risk: float) -> list[Finding]:
    """The question as a finding. Its answers are edits of the user's text, even for a stub."""
    context = RuleContext(own, Evidence(question=question), Risk(risk, False, ()))
    return [each for each in find_at("note", context) if not is_ignored(each, own.syntax)]


def _is_alike(runner: VersionRunner, own: Draft) -> bool:
    """Whether the user's code behaves as the model's clean code does."""
    clean = runner.behaviour(runner.original)
    return bool(clean and (theirs := runner.behaviour(own)) and theirs.is_like(clean))


def _tally(variants: Sequence[Variant], cause: Variant) -> Sentence:
    wanted = ("differs",) if cause.witness else ("differs", "alike", "unknown")
    count = sum(each.verdict in wanted for each in variants)
    what = f"change{'s' * (count == 1)} the {'behaviour' if cause.witness else 'code'}"
    return (f"{count} of {counted(len(variants), 'rewording')} {what}.",)


def with_doctests(question: Question, syntax: Syntax, function: Definition) -> Question:
    """Gives each answer the edit that adds it to this function's docstring."""
    task, answers = body_task(syntax, function), []
    for answer in question.answers:
        lines = doctest_of(task, question.call, answer.outcome)
        title = ("Add a doctest: ", quote(question.call.code), " ", *result(answer.outcome))
        fix = Fix(title, add_doctest(task, lines)) if lines else None
        answers.append(replace(answer, doctest=fix))
    return replace(question, answers=tuple(answers))
