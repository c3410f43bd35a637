"""A case as numbers, which is all that fitting needs."""

from dataclasses import dataclass

import numpy as np

from falter.calibration.corpus.behaviours import View
from falter.calibration.corpus.cases import Case
from falter_anchors.risk.estimate import measure_features
from falter_anchors.risk.features import Values
from falter_anchors.risk.profile import States, function_state, has_states, line_states
from falter_anchors.trace.code_lines import code_lines


@dataclass(frozen=True)
class CaseFeatures:
    function: Values
    lines: list[Values]


@dataclass(frozen=True)
class CaseStates:
    function: States
    others: States  # the mean over its samples
    lines: States


@dataclass(frozen=True)
class CaseRow:
    problem: str
    kind: str
    is_wrong: bool
    wrong_lines: list[bool] | None  # unknown for a wrong function without a small repair
    features: CaseFeatures  # without running it
    executed: dict[View, CaseFeatures]  # where it could be run
    states: CaseStates | None
    is_beside: bool = False  # of another kind of code than the profile is for


def row_of(case: Case) -> CaseRow:
    draft, repair = case.draft, case.label.repair
    executed = {
        view: CaseFeatures(*measure_features(draft, evidence))
        for view, evidence in case.execution.items()
        if evidence.trial
    }
    wrong_lines = [bool(repair and line.row in repair.rows) for line in code_lines(draft)]
    states = None
    if has_states(draft):
        samples = case.agreement.peers_of(draft)
        others = np.mean([function_state(each) for each in samples], axis=0)
        states = CaseStates(function_state(draft), others, line_states(draft))
    return CaseRow(
        problem=case.problem,
        kind=case.kind,
        is_wrong=not case.label.passes,
        wrong_lines=wrong_lines if case.label.passes or any(wrong_lines) else None,
        features=CaseFeatures(*measure_features(draft, case.agreement)),
        executed=executed,
        states=states,
    )
