"""Rewords a function's task, has it written again, and points at the words that it hinges on."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from falter.errors import FalterError
from falter.evidence.ladder import Judge
from falter.evidence.prompts import make_prompter
from falter.evidence.runner import Bench
from falter.evidence.writer import Writer
from falter.models.backend import Backend
from falter.result import Edit, JobMonitor, Skipped, Written
from falter.sandbox.box import Sandbox
from falter.settings import Settings
from falter.targets import find_stubs
from falter.verbs.check import check, functions_in
from falter.verbs.stress.batch import Batch
from falter.verbs.stress.comparing import Comparison, Question
from falter.verbs.stress.narrowing import Narrowing
from falter.verbs.stress.placing import Observations, choose_causes, not_silenced, place_findings
from falter.verbs.stress.rewording import Rewordings
from falter.verbs.stress.variants import Attempt, Variant
from falter_anchors.behaviour import CouldNotRun
from falter_anchors.evidence import Evidence, Version
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Span
from falter_anchors.rewording import Perturber
from falter_anchors.rewording.changes import Operator
from falter_anchors.syntax.definitions import Definition, around
from falter_anchors.syntax.python import PYTHON
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.draft import Draft, given_draft

VARIANTS = 8


@dataclass(frozen=True)
class Stressed:
    written: Written  # for a stub, its edit puts the clean code in; or else it is `in_place`
    in_place: Written  # its edit changes nothing, so its offsets are those of the user's text
    clean: Attempt
    variants: tuple[Variant, ...]  # those that narrowing found come last
    causes: dict[Finding, Variant]  # for the findings of both results
    left_out: dict[Operator, str]  # why each was
    question: Question | None


def stressable(syntax: Syntax) -> list[Definition]:
    """Stubs, and functions with code. One inside another is a part of that."""
    if syntax.language.name != PYTHON.name:
        raise FalterError(
            f"Stress rewords Python docstrings, and this is {syntax.language.title}. "
            "Use check to find the doubtful lines of this file."
        )
    stubs = [e for e in find_stubs(syntax) if not any(p.is_function for p in e.parents)]
    return sorted([*stubs, *functions_in(syntax)], key=lambda each: each.head.start)


def require_function(syntax: Syntax, offset: int) -> Definition:
    functions = stressable(syntax)
    if found := around(functions, syntax, offset):
        return found[-1]
    lines = ", ".join(str(syntax.lines.line_of(each.head.start) + 1) for each in functions[:12])
    remedy = f"There is one at line {lines}." if lines else "Write a signature and a docstring."
    line = syntax.lines.line_of(offset) + 1
    raise FalterError(f"Line {line} is not in a function that can be stressed. {remedy}")


def stress(
    backend: Backend,
    settings: Settings,
    monitor: JobMonitor,
    syntax: Syntax,
    function: Definition,
    path: Path | None = None,
    count: int = VARIANTS,
) -> Stressed | Skipped:
    """May raise `NothingWritten` and `TaskTooLong`, as `generate` does."""
    task, whole = body_task(syntax, function), Span(function.head.start, function.code_end)
    prompter = make_prompter(backend, settings, syntax, task, settings.mode == "reasoning")
    perturber, batch = Perturber(syntax, function, settings.seed), Batch(backend, settings, monitor)
    rewordings = Rewordings(batch, syntax, prompter, perturber)
    if not rewordings.plan(count):
        why = ", and ".join(dict.fromkeys(rewordings.left_out.values()))
        remedy = "Describe the function in a sentence."
        return Skipped(function.name, whole, f"There is nothing to reword: {why}. {remedy}")
    writer, clean, variants = rewordings.run()
    if not clean.draft.is_whole:
        return Skipped(function.name, whole, _why_unfinished(clean.draft))

    own = given_draft(task, task.span.of(task.source))
    with ExitStack() as stack:
        comparison, not_run = None, ""
        if settings.evidence == "execution":
            monitor.status("writing", f"Running {task.name}")
            sandbox = stack.enter_context(Sandbox(path, settings.interpreter))
            found = Comparison.of(
                Bench(sandbox, monitor.checkpoint), clean.draft, settings.seed, path
            )
            comparison, not_run = (
                (None, found.reason) if isinstance(found, CouldNotRun) else (found, "")
            )

        def tried(variant: Variant) -> Variant:
            return comparison.tried(variant) if comparison else variant

        variants = [tried(each) for each in variants]
        narrowing = Narrowing(batch, prompter, perturber.description, tried)
        wanted = not_silenced(variants, comparison, own)
        causes = [narrowing.narrow(each) for each in choose_causes(wanted, comparison)]
        seen = Observations.of(comparison, variants, causes, None if function.is_stub else own)

    model = _weighed(writer, clean.draft, variants, comparison, not_run)
    user = model if own.text == clean.draft.text else _as_it_stands(model, own, writer, syntax)
    in_place, found_there = place_findings(user, own, seen)
    written, found_in_draft = in_place, found_there
    if function.is_stub:
        written, found_in_draft = place_findings(model, clean.draft, seen)
    everything = (*variants, *(each for each in seen.causes if each.is_narrowed))
    links = found_there | found_in_draft
    return Stressed(written, in_place, clean, everything, links, rewordings.left_out, seen.question)


def _why_unfinished(draft: Draft) -> str:
    fault = "does not parse" if draft.ending == "complete" else "is cut off"
    remedy = "Raise max_tokens" if draft.ending == "out of tokens" else "Say more in the docstring"
    return (
        f"Even from the words as they stand, the model's code {fault}, so there is nothing to "
        f"compare with. {remedy}, or choose a larger model."
    )


def _weighed(
    writer: Writer,
    draft: Draft,
    variants: list[Variant],
    comparison: Comparison | None,
    not_run: str,
) -> Written:
    """Once they have been run, the variants stand in for samples. No profile was fitted on that."""
    if comparison is None:
        return Judge(writer).result(draft, Evidence(not_run=not_run))
    versions = tuple(
        Version(each.attempt.draft, behaviour=each.behaviour)
        for each in variants
        if each.attempt.draft.tokens
    )
    written = Judge(writer).result(draft, Evidence(versions, comparison.trial))
    return replace(written, calibrated=False)


def _as_it_stands(model: Written, own: Draft, writer: Writer, syntax: Syntax) -> Written:
    """The user's own code gets its own risk. Failing that, the risk is that of the model's."""
    function, backend = own.task.function, writer.backend
    assert function
    known = model.assessment
    if not function.is_stub and backend.capabilities.scores_text:
        settings = writer.settings.model_copy(update={"evidence": "trace"})
        read = check(backend, settings, writer.monitor, syntax, function)
        if isinstance(read, Written):
            assessment = replace(read.assessment, tier=known.tier, not_run=known.not_run)
            return replace(read, assessment=assessment)
    return replace(
        model,
        edit=Edit(own.task.span, own.text),
        span=Span(function.head.start, function.code_end),
        head=function.head,
        assessment=replace(known, lines={}, findings=(), tokens=(), anchors=(), spikes=()),
        calibrated=model.calibrated and function.is_stub,
    )
