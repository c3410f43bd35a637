"""open-question: another version passes every test too, and one call tells the two apart."""

from collections.abc import Iterator

from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.new_tests import NewTest
from falter_anchors.findings.finding import Finding, Fix, Sentence, quote_call, results, whole_call
from falter_anchors.findings.near_miss import show_swap
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.positions import Edit, Span, joined
from falter_anchors.rewording.answers import add_doctest, doctest_of
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.anchors import anchor_at, code_anchors
from falter_anchors.trace.draft import Draft

RULE = Rule(
    "open-question",
    "information",
    stage="note",
    order=5,
    voided_by="function",
    advice="Choose the right result, and keep it in a test.",
    gives_way_to=("failed-example", "failed-test"),
)


def find(context: RuleContext) -> Iterator[Finding]:
    draft, question = context.draft, context.evidence.question
    if question is None or draft.function is None or question.witness.other is None:
        return
    call, outcomes = question.witness.call, (question.witness.own, question.witness.other)
    own, other = results(*outcomes)
    span, edit, deeds = draft.function.name_span, None, list[Sentence]([(), ()])
    rival: Sentence = (" in one of the model's versions, and ", *other, " in another")
    if question.swap:
        shown, edit = show_swap(draft, question.swap), question.swap.edit
        span, rival = shown.span, (", and with ", *shown.version, " it ", *other)
        deeds = [("keep the code, and ",), (*shown.deed, ", and ")]
    answers = zip(outcomes, (own, other), deeds, (None, edit), question.tests, strict=True)
    anchor = anchor_at(code_anchors(draft), span)
    yield Finding(
        code=RULE.code,
        severity=RULE.severity,
        span=span,
        risk=context.risk.function,
        title="No test decides this",
        reason=(quote_call(call), " ", *own, *rival, ". Which is right?"),
        anchor=anchor.kind if anchor else None,
        evidence=whole_call(call),
        fixes=tuple(filter(None, (_answer(draft, call, *each) for each in answers))),
    )


def _answer(
    draft: Draft,
    call: Call,
    outcome: Outcome,
    words: Sentence,
    deed: Sentence,
    edit: Edit | None,
    test: NewTest | None,
) -> Fix | None:
    """Mends or keeps the code, and pins the result: in the tests, or else in the docstring."""
    assert draft.function
    start, title = draft.function.head.start, ("It ", *words, ": ", *deed)
    if test:
        return Fix((*title, "add a test"), edit or Edit(Span(start, start), b""), test)
    if lines := doctest_of(task := body_task(draft.syntax, draft.function), call, outcome):
        doctest = add_doctest(task, lines)
        return Fix(
            (*title, "add a doctest"), joined(draft.source, [*filter(None, (doctest, edit))])
        )
    return Fix(title[:-1], edit) if edit else None
