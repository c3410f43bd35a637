"""How well the risk and the warnings tell wrong first answers from right ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from falter.calibration.cluster import Worker
from falter.calibration.projects import ProjectTask, reference_text
from falter.calibration.projects.answers import Answered, FirstAnswers, job_in
from falter.calibration.projects.observing import ProjectCase, project_cases
from falter.calibration.statistics import ProblemBootstrap, share_of
from falter.calibration.tables import table
from falter_anchors.assessment import Assessment, assess
from falter_anchors.behaviour import CouldNotRun
from falter_anchors.evidence import Evidence, fails
from falter_anchors.risk.estimate import estimate_risk
from falter_anchors.risk.profile import Profile, Sensitivity
from falter_anchors.trace.draft import Draft, given_draft

_DEFAULT, _TESTED = "Default settings", "With the shown tests"
_BASELINES = ("Length", "The five highest entropies")


@dataclass(frozen=True)
class Weighed:
    risk: float
    codes: tuple[str, ...]  # of its errors and warnings


@dataclass(frozen=True)
class TrueBody:
    """How the shown tests fare in Falter's sandbox, on the body that is known to pass them."""

    passed: int
    failed: int


@dataclass(frozen=True)
class WarningRow:
    project: str
    is_wrong: bool
    true_body: TrueBody
    weighed: dict[str, Weighed]  # empty unless the answer is whole


def warnings_of(assessment: Assessment) -> tuple[str, ...]:
    return tuple(each.code for each in assessment.findings if each.severity != "information")


def _weigh(
    draft: Draft, evidence: Evidence, profile: Profile, sensitivity: Sensitivity = "balanced"
) -> Weighed:
    assessment = assess(draft, evidence, estimate_risk(draft, evidence, profile, sensitivity))
    return Weighed(round(assessment.risk, 4), warnings_of(assessment))


def _weighed(case: ProjectCase, profiles: dict[str, Profile]) -> dict[str, Weighed]:
    draft, own = case.draft, profiles["own"]
    entropies = sorted(token.signal.entropy for token in draft.tokens)
    baselines = (len(entropies), round(fmean(entropies[-5:]), 4))
    return {
        _DEFAULT: _weigh(draft, case.facts, own),
        _TESTED: _weigh(draft, case.execution, own),
        "Quiet": _weigh(draft, case.facts, own, "quiet"),
        "Thorough": _weigh(draft, case.facts, own, "thorough"),
        "The profile for exercises": _weigh(draft, case.facts, profiles["exercises"]),
    } | {name: Weighed(value, ()) for name, value in zip(_BASELINES, baselines, strict=True)}


def _try_true_body(worker: Worker, item: Answered) -> TrueBody:
    draft = given_draft(item.task.blanked()[1], reference_text(item.task))
    assert draft.function
    with job_in(worker, item.task, evidence="execution") as job:
        place, wait = (draft.source, draft.function.head.start), job.monitor.checkpoint
        tests = job.suite.reaching(*place, wait)
        seen = tests if isinstance(tests, CouldNotRun) else job.suite.run(*place, tests, wait)
    outcomes = [] if isinstance(seen, CouldNotRun) else seen
    return TrueBody(sum(each.meets is True for each in outcomes), sum(map(fails, outcomes)))


def judged(
    answers: FirstAnswers, tasks: Sequence[ProjectTask], profiles: dict[str, Profile]
) -> list[WarningRow]:
    cases = project_cases(answers, tasks)
    true = answers.map("Testing the true bodies", _try_true_body, tasks, "true-1", TrueBody)
    return [
        WarningRow(
            case.task.project,
            not case.verdicts.passes,
            body,
            _weighed(case, profiles) if case.draft.is_whole else {},
        )
        for case, body in zip(cases, true, strict=True)
    ]


def describe(rows: Sequence[WarningRow], profile: Profile) -> str:
    whole = [each for each in rows if each.weighed]
    is_wrong = [each.is_wrong for each in whole]
    by_task = ProblemBootstrap.of_cases(is_wrong)
    by_project = ProblemBootstrap([each.project for each in whole], is_wrong)

    def figures(name: str) -> list[object]:
        risks = [each.weighed[name].risk for each in whole]
        ranks = [name, by_task.auroc(risks), by_project.auroc_within(risks)]
        if name in _BASELINES:
            return [*ranks, "", "", "", ""]
        pairs = [(bool(each.weighed[name].codes), each.is_wrong) for each in whole]
        return [
            *ranks,
            by_task.brier_skill(risks),
            share_of(warned for warned, wrong in pairs if wrong),
            share_of(warned for warned, wrong in pairs if not wrong),
            share_of(wrong for warned, wrong in pairs if warned),
        ]

    def counts(name: str) -> str:
        found = Counter((c, e.is_wrong) for e in whole for c in set(e.weighed[name].codes))
        codes = sorted({code for code, _ in found})
        return "; ".join(f"`{c}` {found[c, True]} and {found[c, False]}" for c in codes) or "none"

    header = ["Risk", "AUROC", "Within projects", "Brier skill", "Wrong ones warned of"]
    header += ["Right ones warned of", "Warnings that are right"]
    bodies = [each.true_body for each in rows]
    parts = [
        "## Warnings",
        f"The profile was fitted on {profile.fitted_on}. Of {len(whole)} whole answers, "
        f"{sum(is_wrong)} are wrong. The other {len(rows) - len(whole)} are left out: they are "
        "unfinished or do not parse, which always gives a finding.",
        table(header, map(figures, whole[0].weighed if whole else ())),
        f"Wrong and right functions with each finding, at default settings: {counts(_DEFAULT)}. "
        f"With the shown tests: {counts(_TESTED)}.",
        "Tasks whose shown tests run in the sandbox, and pass on the true body: "
        f"{share_of(each.passed and not each.failed for each in bodies)}. "
        f"One of them fails there in {sum(bool(each.failed) for each in bodies)}.",
    ]
    return "\n\n".join(parts)
