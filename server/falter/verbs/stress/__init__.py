"""Rewords a function's task, has it written again, and points at the words that it hinges on."""

from collections.abc import Iterator
from dataclasses import replace

from falter.errors import Slip
from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.result import Result, final, skipped
from falter.targets import outer_functions
from falter.verbs.check import check
from falter.verbs.stress.blaming import with_blame
from falter.verbs.stress.comparing import find_question, shrunk, with_run
from falter.verbs.stress.describing import describe_stress
from falter.verbs.stress.findings import (
    asking,
    choose_causes,
    place_findings,
    with_doctests,
)
from falter.verbs.stress.narrowing import Narrowing
from falter.verbs.stress.variants import Variant, VariantWriter
from falter_anchors.assessment import Assessment
from falter_anchors.behaviour import CouldNotRun
from falter_anchors.evidence import Evidence, Trial, Version
from falter_anchors.positions import Edit
from falter_anchors.syntax.definitions import Definition, around
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.draft import Draft, given_draft

VARIANTS = 8


def stressable(syntax: Syntax) -> list[Definition]:
    """The functions that can be stressed, or an error for a language that cannot."""
    if syntax.language.name != PYTHON.name:
        raise Slip(
            f"Stress rewords Python docstrings, and this is {syntax.language.title}. "
            "Use check to find the doubtful lines of this file."
        )
    return outer_functions(syntax)


def require_function(syntax: Syntax, offset: int) -> Definition:
    functions = stressable(syntax)
    if found := around(functions, syntax, offset):
        return found[-1]
    lines = ", ".join(str(syntax.lines.line_of(each.head.start) + 1) for each in functions[:12])
    remedy = f"There is one at line {lines}." if lines else "Write a signature and a docstring."
    line = syntax.lines.line_of(offset) + 1
    raise Slip(f"Line {line} is not in a function that can be stressed. {remedy}")


def stress(
    job: Job, function: Definition, count: int = VARIANTS, fills_stub: bool = True
) -> Iterator[Result]:
    """Has the function written from `count` rewordings, and compares the versions.

    With `fills_stub`, a stub's result is about the model's code, which its edit puts in.
    Raises `NothingWritten` and `TaskTooLong` as `generate` does.
    """
    variant_writer = VariantWriter(job, function)
    if not variant_writer.usable:
        why = ", and ".join(dict.fromkeys(variant_writer.left_out.values()))
        reason = f"There is nothing to reword: {why}. Describe the function in a sentence."
        yield skipped(function.name, function.code_span, reason)
        return
    writer, clean, variants = variant_writer.write(count)
    if not clean.draft.is_whole:
        yield skipped(function.name, function.code_span, _why_unfinished(clean.draft))
        return

    task = writer.task
    if job.may_run:
        job.monitor.status("writing", f"Running {task.name}")
    own, runner = given_draft(task, task.span.of(task.source)), VersionRunner.of(job, clean.draft)
    variants = [with_blame(runner, with_run(runner, each)) for each in variants]
    narrowing = Narrowing(variant_writer, runner)
    chosen = choose_causes(variants, runner, own)
    causes = [with_blame(runner, shrunk(runner, narrowing.narrow(each))) for each in chosen]

    result, shown = _weighed(writer, runner, variants), clean.draft
    if not (function.is_stub and fills_stub):
        result, shown = result if own.text == shown.text else _as_it_stands(job, result, own), own
    assert shown.function
    question, asked = find_question(job, runner, variants, causes) or (None, None)
    question = question and with_doctests(question, shown.syntax, shown.function)
    notes = asking(own, asked, result.assessment.risk)
    everything = [*variants, *(each for each in causes if each.is_narrowed)]
    yield replace(
        place_findings(result, shown, runner, variants, causes, notes),
        stress=describe_stress(clean, everything, shown, variant_writer.left_out, question),
    )


def _why_unfinished(draft: Draft) -> str:
    fault = "does not parse" if draft.ending == "complete" else "is cut off"
    remedy = "Raise max_tokens" if draft.ending == "out of tokens" else "Say more in the docstring"
    return (
        f"Even from the words as they stand, the model's code {fault}, so there is nothing to "
        f"compare with. {remedy}, or choose a larger model."
    )


def _weighed(writer: Writer, runner: VersionRunner, variants: list[Variant]) -> Result:
    """Weighs the clean code. Variants that were run stand in for samples, so it is uncalibrated."""
    draft, ladder = runner.original, Ladder(writer)
    if isinstance(own := runner.run(draft), CouldNotRun):
        return ladder.result(draft, Evidence(not_run=own.reason))
    versions = tuple(
        Version(each.generation.draft, behaviour=each.behaviour)
        for each in variants
        if each.generation.draft.tokens
    )
    trial = Trial(runner.calls.examples, runner.calls.inputs, own)
    return replace(ladder.result(draft, Evidence(versions, trial)), calibrated=False)


def _as_it_stands(job: Job, model: Result, own: Draft) -> Result:
    """The result for the user's own code: its risk if it can be read, or else the model's."""
    function, known = own.task.function, model.assessment
    assert function
    if not function.is_stub and job.backend.capabilities.scores_text:
        read = final(check(job.with_settings(evidence="trace"), function, is_read=True))
        if not read.skipped:
            assessment = replace(read.assessment, tier=known.tier, not_run=known.not_run)
            return replace(read, assessment=assessment)
    return replace(
        model,
        edit=Edit(own.task.span, own.text),
        span=function.code_span,
        head=function.head,
        assessment=Assessment(
            known.risk, tier=known.tier, not_run=known.not_run, summary=known.summary
        ),
        calibrated=model.calibrated and function.is_stub,
    )
