"""changed-behaviour: on one call, the function does something else than in the earlier revision."""

from collections.abc import Iterator

from falter_anchors.behaviour import Call
from falter_anchors.calls.variations import sets_fields
from falter_anchors.evidence import Change, crashes
from falter_anchors.findings.finding import (
    Finding,
    Sentence,
    quote,
    quote_call,
    results,
    whole_call,
)
from falter_anchors.findings.hunks import hunk_behind
from falter_anchors.findings.rule import Rule, RuleContext
from falter_anchors.trace.anchors import anchor_at, code_anchors

RULE = Rule(
    "changed-behaviour",
    "warning",
    stage="note",
    order=1,
    voided_by="function",
    advice="If you meant that, add a test of the call.",
)
_PAST = {"gives ": "gave ", "raises ": "raised "}


def find(context: RuleContext) -> Iterator[Finding]:
    draft, change = context.draft, context.evidence.change
    witness = change.separation.witness if change else None
    if change is None or witness is None or witness.other is None:
        return
    now, before = results(witness.own, witness.other)
    was = (_PAST.get(each, each) if isinstance(each, str) else each for each in before)
    span, cause = hunk_behind(draft, change.before, witness)
    is_crash = witness.own.kind == "raised" and crashes(witness.own) and not crashes(witness.other)
    # A function that had to be stopped may only be slower, and one from elsewhere another one.
    is_sure = witness.own.kind != "stopped" and not {"name", "file"} & {*change.also}
    is_sure &= not (witness.is_private or sets_fields(witness.call))
    title = "This change alters " + ("a private field" if witness.is_private else "a result")
    anchor = anchor_at(code_anchors(draft), span)
    yield Finding(
        code=RULE.code,
        severity="warning" if is_sure and (is_crash or not change.also) else "information",
        span=span,
        risk=context.risk.function,
        title="This change makes it crash" if is_crash else title,
        reason=(quote_call(witness.call), " ", *was, ", and now ", *now, *cause, "."),
        anchor=anchor.kind if anchor else None,
        evidence=(*_caller(witness.call), _what_else(change), *whole_call(witness.call)),
    )


def _caller(call: Call) -> tuple[Sentence, ...]:
    if call.test is None:
        return ()
    if not call.setup:
        return ((quote(call.test.name), " makes this call, and passes either way."),)
    doubt = " Perhaps no caller can bring that state about." * sets_fields(call)
    return (
        ("Apart from that change, the arguments are those of ", quote(call.test.name), f".{doubt}"),
    )


def _what_else(change: Change) -> Sentence:
    if not change.also:
        return ("Its signature, docstring and tests did not change.",)
    *others, last = change.also
    return (f"Its {', '.join(others)}{' and ' * bool(others)}{last} changed too.",)
