"""Asks what a call should return, from the signature and the docstring alone."""

import textwrap
from contextlib import suppress
from dataclasses import replace
from typing import Any, NoReturn

from falter.errors import as_users_error
from falter.evidence.job import Job
from falter.evidence.strategies.solving import solve
from falter.evidence.strategies.topics import CALLS, Strategy, call_question
from falter.sandbox.box import Sandbox
from falter.sandbox.guest.expectation import meets_value
from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls import literals
from falter_anchors.evidence import Evidence, Opinion, Trial
from falter_anchors.positions import Span, readable
from falter_anchors.risk.from_execution import ordinary_inputs
from falter_anchors.trace.draft import Draft

MOST_CALLS = 2
_LONGEST_CALL = 100  # characters
_HOW: dict[Strategy, str] = {
    "direct": "directly",
    "cot": "after reasoning in words",
    "pal": "with a program",
    "sbsc": "with a program for each step",
}


def with_opinions(job: Job, draft: Draft, evidence: Evidence) -> Evidence:
    """Adds what the model expects of a few calls that were run, or why it could not be asked."""
    trial, strategy = evidence.trial, job.settings.second_opinion
    if trial is None or draft.function is None or strategy == "none":
        return evidence
    job.monitor.status("writing", f"Asking for a second opinion on {draft.function.name}")
    seen = [(trial.inputs[n].call, trial.own.inputs[n]) for n in worth_asking(draft, trial)]
    questions = [question_on(draft, call) for call, _ in seen]
    try:
        with Sandbox() as sandbox:  # these programs have no use for the user's project
            solutions = dict(solve(job.backend, strategy, CALLS, questions, job.monitor, sandbox))
    except Exception as error:  # a failure here must not cost the code that has been written
        if (reason := as_users_error(error)) is None:
            raise
        gap = evidence.not_compared or f"{str(reason).rstrip('.')} (for a second opinion)"
        return replace(evidence, not_compared=gap)
    opinions = (
        Opinion(call, own, solutions[n].answer, agrees(solutions[n].answer, own), _HOW[strategy])
        for n, (call, own) in enumerate(seen)
    )
    return replace(evidence, opinions=tuple(opinions))


def worth_asking(draft: Draft, trial: Trial) -> list[int]:
    """Short, ordinary inputs with a plain result that the docstring does not already show.

    A method's result hangs on code that the model would not see.
    """
    function = draft.function
    if function is None or function.docstring is None or function.parents:
        return []
    return [
        index
        for index in ordinary_inputs(trial)
        if (each := trial.inputs[index]).origin != "example"
        if not each.call.setup and len(each.call.code) <= _LONGEST_CALL
        if _returned(trial.own.inputs[index]) is not None
    ][:MOST_CALLS]


def question_on(draft: Draft, call: Call) -> str:
    assert draft.function
    function = draft.function
    start = draft.syntax.lines.around(function.head.start).start
    stub = Span(start, (function.docstring or function.head).end).of(draft.source)
    return call_question(textwrap.dedent(readable(stub)), call.code)


def agrees(answer: str, outcome: Outcome) -> bool | None:
    """By value, as a docstring's example is compared. None where that cannot be told."""
    value = _returned(outcome)
    if value is None or not answer or "..." in answer:
        return None
    answer = answer.removesuffix(".").strip("`")
    with suppress(RecursionError, OverflowError):
        return meets_value(answer, value, "", [], _refuse)
    return None


def _returned(outcome: Outcome) -> Any:
    """None unless it is a literal. A function that returns None works by its effects."""
    text = outcome.text.removeprefix("yields ")
    node = literals.parse_expression(text) if outcome.kind == "value" else None
    return literals.read(node) if node and literals.is_literal(node) else None


def _refuse(expression: object) -> NoReturn:
    raise ValueError("a model's answer is never evaluated")
