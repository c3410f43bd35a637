"""Has each task written as it stands, from rewordings and after a plan, and measures the code."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from falter.calibration.cluster import Worker
from falter.calibration.projects import ProjectTask, judge
from falter.calibration.projects.answers import job_in
from falter.calibration.projects.fitting import without_tests
from falter.evidence.job import Job
from falter.evidence.prompts import make_prompter
from falter.evidence.queue import RequestQueue
from falter.evidence.resolving import with_facts
from falter.evidence.runner import VersionRunner
from falter.evidence.strategies.opinions import with_opinions
from falter.evidence.writer import NothingWritten, Writer
from falter.result import Verdict
from falter.studies.shared.rewordings import deformation_values, in_groups
from falter.verbs.stress import VARIANTS
from falter.verbs.stress.comparing import with_run
from falter.verbs.stress.variants import Generation, VariantWriter
from falter_anchors.evidence import Evidence, Version
from falter_anchors.rewording.alignment import is_same_code
from falter_anchors.risk.estimate import measure_features
from falter_anchors.risk.features import Values
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.signals import measure, summarise

OPINIONS = "Second opinions"


@dataclass(frozen=True)
class SignalRow:
    """With the defaults, it is the row of an answer that is cut off, empty or does not parse."""

    project: str
    is_wrong: bool = True
    reasoned_passes: bool = False
    known: Values = field(default_factory=dict)  # what a profile can weigh, less the tests
    added: dict[str, Values] = field(default_factory=dict)  # by signal
    read: tuple[Verdict, ...] = ()  # of each variant, without execution
    run: tuple[Verdict, ...] = ()


class _Order:
    """One task's requests, in a queue that it shares with others."""

    def __init__(self, job: Job, task: ProjectTask, queue: RequestQueue) -> None:
        self.job, self.task, blanked = job, task, task.blanked()[1]
        assert blanked.function
        queue.write(job, make_prompter(job, blanked, reasons=True), self._keep)  # the longest
        self._variants = VariantWriter(job, blanked.function, queue)
        self._variants.order(VARIANTS)

    def _keep(self, writer: Writer, draft: Draft) -> None:
        self._reasoned = Generation.of(writer, draft)

    def row(self) -> SignalRow:
        job, task = self.job, self.task
        planned = self._reasoned.draft
        reasoned_passes = planned.is_whole and judge(task, planned.text).passes
        try:
            _, clean, variants = self._variants.written()
        except NothingWritten:
            return SignalRow(task.project, reasoned_passes=reasoned_passes)
        if not (draft := clean.draft).is_whole:
            return SignalRow(task.project, reasoned_passes=reasoned_passes)
        runner = VersionRunner.of(job, draft)
        evidence = without_tests(runner.try_out(with_facts(job, draft, Evidence())))
        added = {
            "Peak timing": _timing(draft),
            "Deformations": deformation_values(draft, variants),
            "Reasoning mode": _against_reasoning(draft, self._reasoned),
            OPINIONS: _disputes(with_opinions(job, draft, evidence)),
        }
        return SignalRow(
            task.project,
            not judge(task, draft.text).passes,
            reasoned_passes,
            _rounded(measure_features(draft, evidence)[0]),
            {name: _rounded(each) for name, each in added.items()},
            tuple(each.verdict for each in variants),
            tuple(with_run(runner, each).verdict for each in variants),
        )


def _timing(draft: Draft) -> Values:
    """A formula weighs nothing against its meaning, and here the sign is the question."""
    position = summarise([token.signal for token in draft.tokens]).peak_position
    return {"late peak": position, "early peak": -position}


def _against_reasoning(draft: Draft, reasoned: Generation) -> Values:
    other, plan = reasoned.draft, reasoned.reasoning.steps if reasoned.reasoning else ()
    versions = Evidence((Version(other),))
    return {
        "other code after a plan": not (other.is_whole and is_same_code(draft, other)),
        "distance to it": measure_features(draft, versions)[0]["distance"] if other.tokens else 1,
        "its entropy": fmean(sorted(token.signal.entropy for token in other.tokens)[-5:] or [0]),
        "the plan's entropy": fmean([each.entropy for each in measure(plan)] or [0]),
    }


def _disputes(evidence: Evidence) -> Values:
    """Empty where no call could be asked about."""
    opinions = evidence.opinions
    return {"disputed": fmean(each.agrees is False for each in opinions)} if opinions else {}


def _rounded(values: Values) -> Values:
    return {name: round(float(value), 4) for name, value in values.items()}


@contextmanager
def _ordered(
    worker: Worker, task: ProjectTask, queue: RequestQueue
) -> Iterator[Callable[[], SignalRow]]:
    with (
        TemporaryDirectory() as root,  # each task needs its own copy of the project
        job_in(worker, task, Path(root), evidence="execution", second_opinion="cot") as job,
    ):
        yield _Order(job, task, queue).row


measured = in_groups(_ordered)
