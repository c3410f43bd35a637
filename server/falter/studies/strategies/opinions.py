"""Whether a second opinion on a call is right, and whether it helps to tell wrong code."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.cases import Case
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem
from falter.calibration.fitting.regression import held_out_scores
from falter.calibration.fitting.tiers import SAMPLE_WEIGHT
from falter.calibration.statistics import ProblemBootstrap, Sample, share_of
from falter.calibration.tables import side_by_side
from falter.errors import FalterError
from falter.evidence.strategies.opinions import agrees, question_on, worth_asking
from falter.evidence.strategies.solving import Solution
from falter.evidence.strategies.topics import CALLS, Strategy
from falter.sandbox.box import Sandbox
from falter.studies.shared.rows import StudyRows
from falter.studies.strategies.answers import solutions_to
from falter.studies.strategies.topics import NAMES
from falter_anchors.behaviour import CouldNotRun, Outcome
from falter_anchors.evidence import Trial
from falter_anchors.risk.estimate import FUNCTION, measure_features
from falter_anchors.risk.features import Values, usable

_DISAGREEMENT = "disagreement"


@dataclass(frozen=True)
class _AskedCall:
    text: str
    index: int  # among the problem's inputs
    truth: Outcome | None  # the reference solution's


@dataclass(frozen=True)
class _ExecutedCase:
    case: Case
    trial: Trial
    features: Values


def measure_opinions(
    rows: StudyRows, strategies: Sequence[Strategy], problems: Sequence[Problem]
) -> str:
    """Measures each strategy's opinions. Samples are judged on their first answer's calls."""
    functions = [
        _ExecutedCase(case, evidence.trial, measure_features(case.draft, evidence)[0])
        for case in Corpus(rows.workers, "mbppplus", problems).build().cases()
        if (evidence := case.execution.get("shown")) and evidence.trial
    ]
    by_id = {problem.id: problem for problem in problems}
    with Sandbox() as sandbox:
        asked = {
            each.case.problem: _questions(each, by_id[each.case.problem], sandbox)
            for each in functions
            if each.case.kind == GREEDY
        }
    texts = [each.text for questions in asked.values() for each in questions]
    if not texts:
        raise FalterError("No first answer returned a value to ask about. Raise --problems.")
    solutions = solutions_to(rows, strategies, CALLS, texts)
    plain = _held_out(functions, None)
    columns = [_column(functions, asked, plain, found) for found in solutions.values()]
    measures = side_by_side(["Measure", *(NAMES[each] for each in solutions)], columns)
    facts = (
        f"{len(asked)} first answers could be run, and {sum(map(bool, asked.values()))} of them "
        f"returned a value to ask about. With their samples, there are {len(functions)} functions."
    )
    return f"{facts}\n\n{measures}"


def _questions(function: _ExecutedCase, problem: Problem, sandbox: Sandbox) -> list[_AskedCall]:
    draft, trial = function.case.draft, function.trial
    indices = worth_asking(draft, trial)
    if not indices or not draft.function:
        return []
    calls, source = [trial.inputs[index].call for index in indices], problem.solution.encode()
    offset = max(source.rfind(f"def {draft.function.name}".encode()), 0)
    truths = sandbox.run(source, offset, calls)
    return [
        _AskedCall(
            question_on(draft, call), index, None if isinstance(truths, CouldNotRun) else truths[n]
        )
        for n, (index, call) in enumerate(zip(indices, calls, strict=True))
    ]


def _held_out(functions: Sequence[_ExecutedCase], disagreement: Sequence[float] | None) -> Sample:
    """The execution tier's risk, without probes, from fits that never saw the problem."""
    names, values = usable(FUNCTION, "execution", False), [each.features for each in functions]
    if disagreement is not None:
        names = [*names, _DISAGREEMENT]
        values = [e | {_DISAGREEMENT: d} for e, d in zip(values, disagreement, strict=True)]
    cases = [each.case for each in functions]
    weights = [1.0 if case.kind == GREEDY else SAMPLE_WEIGHT for case in cases]
    wrong, problems = [not case.label.passes for case in cases], [case.problem for case in cases]
    return np.array(held_out_scores(names, values, wrong, problems, weights))


def _column(
    functions: Sequence[_ExecutedCase],
    asked: dict[str, list[_AskedCall]],
    plain: Sample,
    found: dict[str, Solution],
) -> list[tuple[str, str]]:
    def disagreement(function: _ExecutedCase) -> float:
        questions, own = asked.get(function.case.problem, []), function.trial.own.inputs
        return fmean(
            [agrees(found[e.text].answer, own[e.index]) is False for e in questions] or [0]
        )

    apart = np.array([disagreement(each) for each in functions])
    joined = _held_out(functions, list(apart))
    is_wrong = np.array([not each.case.label.passes for each in functions])
    is_first = np.array([each.case.kind == GREEDY for each in functions])
    has_failed = np.array([bool(each.trial.own.failed) for each in functions])
    was_asked = is_first & np.array([bool(asked.get(e.case.problem)) for e in functions])
    right = [
        agrees(found[each.text].answer, each.truth) is True
        for questions in asked.values()
        for each in questions
        if each.truth and each.truth.kind == "value"
    ]
    rows = [
        ("Answers that match the reference solution", share_of(right)),
        ("No answer", share_of(not each.answer for each in found.values())),
        ("Tokens written a call", f"{fmean(each.tokens for each in found.values()):.0f}"),
        ("Correct first answers that it disputes", share_of(apart[was_asked & ~is_wrong])),
        ("Wrong first answers that it disputes", share_of(apart[was_asked & is_wrong])),
        ("… of those that fail no example", share_of(apart[was_asked & is_wrong & ~has_failed])),
    ]
    for name, among in (("first answers", is_first), ("with samples", np.ones_like(is_first))):
        problems = [e.case.problem for e, kept in zip(functions, among, strict=True) if kept]
        outcomes = ProblemBootstrap(problems, is_wrong[among])
        rows += [
            (f"AUROC, {name}: disagreement alone", f"{outcomes.auroc(apart[among]):.3f}"),
            ("… execution tier", f"{outcomes.auroc(plain[among]):.3f}"),
            ("… execution tier and disagreement", f"{outcomes.auroc(joined[among]):.3f}"),
            ("… gain", f"{outcomes.auroc_gain(joined[among], plain[among]):+.3f}"),
        ]
    return rows
