"""Makes a model's profile for code in a project, with its solutions to MBPP beside it."""

from collections.abc import Sequence
from dataclasses import replace

from falter.calibration.corpus.behaviours import View
from falter.calibration.corpus.cases import Case
from falter.calibration.corpus.labels import Label, small_repair
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem
from falter.calibration.fitting.regression import FOLDS
from falter.calibration.fitting.rows import CaseRow, row_of
from falter.calibration.fitting.tiers import fit_profile
from falter.calibration.generating import fit_rows, require_direct
from falter.calibration.projects.answers import FirstAnswers
from falter.calibration.projects.observing import ProjectCase, project_cases
from falter.calibration.projects.tasks import ProjectTask, reference_text
from falter.calibration.statistics import share_of
from falter.calibration.tables import table
from falter_anchors.evidence import Behaviour, Evidence
from falter_anchors.risk.estimate import FUNCTION, LINE
from falter_anchors.risk.profile import Profile, Subject
from falter_anchors.trace.draft import given_draft

# No samples are written for the tasks, so what these would say of such code is not known.
_SAMPLED = {
    *(name for name, feature in (*FUNCTION.items(), *LINE.items()) if feature.tier == "agreement"),
    *("better_lacks", "branch_differs"),
    *("edge_crashes", "others_fail", "others_differ", "unchecked_others_differ", "outvoted"),
}


def rows_for_projects(
    answers: FirstAnswers, tasks: Sequence[ProjectTask], problems: Sequence[Problem]
) -> tuple[list[CaseRow], str]:
    """The rows of the tasks and of the problems beside them, and a summary of the tasks."""
    require_direct(answers.workers.settings)
    cases = project_cases(answers, tasks)
    beside = [replace(row, is_beside=True) for row in fit_rows(answers.workers, problems)[1]]
    figures = {
        "Left out: the answer is cut off, empty or does not parse": share_of(
            not each.draft.is_whole for each in cases
        ),
        "Answers that pass all their tests": share_of(each.verdicts.passes for each in cases),
    }
    summary = table([f"{len(tasks)} functions", "Result (95% interval)"], figures.items())
    return [*project_rows(cases), *beside], summary


def fit_for_projects(rows: Sequence[CaseRow], subject: Subject, fitted_on: str) -> Profile:
    """Samples have no weight, so they change neither a risk nor a warning."""
    profile = fit_profile(rows, replace(subject, activity="project"), fitted_on, _SAMPLED)
    for tiers in (profile.tiers, *([profile.probes.tiers] if profile.probes else [])):
        tiers["agreement"] = tiers["trace"]
    return profile


def project_rows(cases: Sequence[ProjectCase]) -> list[CaseRow]:
    """The whole answers. Where there are enough projects, each is held out whole."""
    is_many = len({each.task.project for each in cases}) >= 2 * FOLDS
    rows = []
    for case in (each for each in cases if each.draft.is_whole):
        task, draft, passes = case.task, case.draft, case.verdicts.passes
        reference = given_draft(draft.task, reference_text(task))
        repair = None if passes else small_repair(draft, [("reference", reference)])
        label, group = Label(passes=passes, repair=repair), task.project if is_many else task.id
        views: dict[View, Evidence] = {"shown": case.execution}
        views["withheld"] = without_tests(case.execution)
        rows.append(row_of(Case(group, GREEDY, draft, label, case.facts, views)))
    return rows


def without_tests(evidence: Evidence) -> Evidence:
    """What running would have shown with the docstring's examples and the made-up inputs alone."""
    if (trial := evidence.trial) is None:
        return evidence
    pairs = trial.docstring_examples
    own = Behaviour(tuple(outcome for _, outcome in pairs), trial.own.inputs)
    if not any(each.is_evidence for each in (*own.examples, *own.inputs)):
        return replace(evidence, trial=None)
    return replace(evidence, trial=replace(trial, examples=tuple(c for c, _ in pairs), own=own))
