"""The evidence on each first answer, and its label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from falter.calibration.cluster import Worker
from falter.calibration.projects.answers import Answered, FirstAnswers, job_in, writer_of
from falter.calibration.projects.judging import Verdicts, judge
from falter.calibration.projects.tasks import ProjectTask
from falter.errors import FalterError
from falter.evidence.resolving import with_facts
from falter.evidence.runner import VersionRunner
from falter_anchors.evidence import Evidence, Trial
from falter_anchors.facts import Flaw
from falter_anchors.trace.draft import Draft

# Raise a stage's number with any change in what it would give.
_FACTS, _RUNS = "facts-1", "runs-2"


@dataclass(frozen=True)
class _LookedUp:
    prompt_tokens: int
    flaws: tuple[Flaw, ...]


@dataclass(frozen=True)
class _Ran:
    trial: Trial | None


@dataclass(frozen=True)
class ProjectCase:
    task: ProjectTask
    draft: Draft
    verdicts: Verdicts
    prompt_tokens: int
    facts: Evidence  # all that there is without running anything
    execution: Evidence  # with the shown tests


def _look_up(worker: Worker, item: Answered) -> _LookedUp:
    with job_in(worker, item.task) as job:
        prompt = writer_of(job, item.task, item.arm).prompt
        found = with_facts(job, item.draft(), Evidence())
    if found.not_resolved:
        raise FalterError(f"Cannot look up the names of {item.id}: {found.not_resolved}.")
    return _LookedUp(worker.backend.count_tokens(prompt), found.flaws)


def _run(worker: Worker, item: Answered) -> _Ran:
    if not (draft := item.draft()).is_whole:
        return _Ran(None)
    with job_in(worker, item.task, evidence="execution") as job:
        return _Ran(VersionRunner.of(job, draft).try_out(Evidence()).trial)


def _judge(worker: Worker, item: Answered) -> Verdicts:
    return judge(item.task, item.draft().text)


def project_cases(
    answers: FirstAnswers, tasks: Sequence[ProjectTask], runs: bool = True
) -> list[ProjectCase]:
    """Writes and observes whatever is not yet kept. No samples are written."""
    labels = answers.map("Running all tests", _judge, tasks, "labels", Verdicts)
    known = answers.map("Looking up names", _look_up, tasks, _FACTS, _LookedUp)
    ran = [_Ran(None)] * len(tasks)
    if runs:
        ran = answers.map("Running the shown tests", _run, tasks, _RUNS, _Ran)
    cases = []
    for task, label, own, run in zip(tasks, labels, known, ran, strict=True):
        draft, facts = answers.answered(task).draft(), Evidence(flaws=own.flaws)
        execution = replace(facts, trial=run.trial)
        cases.append(ProjectCase(task, draft, label, own.prompt_tokens, facts, execution))
    return cases
