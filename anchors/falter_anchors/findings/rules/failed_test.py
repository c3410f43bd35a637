"""failed-test: one of the project's own tests fails with this code."""

from collections.abc import Iterator

from falter_anchors.behaviour import Outcome
from falter_anchors.evidence import fails
from falter_anchors.findings.cause import find_cause, find_repair
from falter_anchors.findings.finding import Finding, Sentence, quote, quote_apart, result
from falter_anchors.findings.rule import Rule, RuleContext

# It comes before the warnings of names, which would otherwise hide an Error on their line.
RULE = Rule(
    "failed-test",
    "error",
    stage="fact",
    order=25,
    voided_by="function",
    advice="Correct the code or the test, or regenerate from here.",
)


def find(context: RuleContext) -> Iterator[Finding]:
    trial = context.evidence.trial
    tests = trial.tests if trial and context.draft.is_whole else []
    failed = [(call.test, outcome) for call, outcome in tests if call.test and not outcome.meets]
    if not failed:
        return
    test, outcome = min(failed, key=lambda each: (not fails(each[1]), len(each[0].source)))
    cause = find_repair(context, "tests") or find_cause(context, outcome)
    line = outcome.assertion.line if outcome.assertion else test.line
    notes = [*cause.notes, ("The test is at ", quote(f"{test.path}:{line + 1}"), ".")]
    if len(tests) > 1:
        verb = "fails" if len(failed) == 1 else "fail"
        notes.append((f"{len(failed)} of the {len(tests)} tests that reach this function {verb}.",))
    yield Finding(
        code=RULE.code,
        severity=RULE.severity if fails(outcome) else "warning",  # it may only be slow
        span=cause.span,
        risk=cause.risk,
        title="A test fails" if fails(outcome) else "A test does not end",
        reason=(quote(test.name), " ", *how_it_fails(outcome), "."),
        anchor=cause.anchor,
        evidence=tuple(notes),
        fixes=cause.fixes,
    )


def how_it_fails(outcome: Outcome) -> Sentence:
    """What a test did, as the words after its name."""
    assertion = outcome.assertion
    if outcome.kind == "stopped":
        return result(outcome)
    at: Sentence = (" at ", quote(assertion.source)) if assertion else ()
    if outcome.kind == "raised":
        return ("raises ", quote(outcome.text), *at)
    if assertion and assertion.actual and assertion.expected:
        got, expected = quote_apart(assertion.actual, assertion.expected)
        return ("fails", *at, ": it got ", got, ", and expected ", expected)
    return ("fails", *at, ": ", quote(outcome.text))
