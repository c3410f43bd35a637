"""How likely a function and each of its lines are to be wrong, by a fitted profile."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from falter_anchors.evidence import Evidence
from falter_anchors.risk import from_agreement, from_execution, from_facts, from_reading, from_trace
from falter_anchors.risk.features import Feature, Values
from falter_anchors.risk.profile import (
    Formula,
    Probes,
    Profile,
    Sensitivity,
    TierModel,
    function_state,
    has_states,
    line_states,
)
from falter_anchors.trace.code_lines import CodeLine, code_lines
from falter_anchors.trace.draft import Draft

_MOST_REASONS = 2
_SLIGHT = 0.1  # in log-odds

# Every feature that a profile may weigh. Those declared here are computed from the profile, below.
PROBE = "probe"
_PROBED = Feature[Any]("the model's hidden states resemble those of wrong code", uses_states=True)
FUNCTION: dict[str, Feature[Any]] = {
    **from_trace.OF_FUNCTION,
    **from_facts.OF_FUNCTION,
    PROBE: _PROBED,
    **from_agreement.OF_FUNCTION,
    "others_probe": Feature("other samples look wrong too", tier="agreement", uses_states=True),
    **from_execution.OF_FUNCTION,
}
LINE: dict[str, Feature[Any]] = {
    **from_trace.OF_LINE,
    **from_facts.OF_LINE,
    PROBE: _PROBED,
    **from_agreement.OF_LINE,
    **from_execution.OF_LINE,
}
_ALSO_READ = ("length", "few_lines", "late", "undefined_name", "flaw", "raises", "in_failures")
READ_LINE = from_reading.OF_LINE | {n: LINE[n] for n in (*from_trace.LINE_ANCHORS, *_ALSO_READ)}
READ_FUNCTION: dict[str, Feature[Any]] = {
    "oddest_line": Feature("one line surprised the model"),
    "odd_lines": Feature("the code surprised the model"),
    **{name: FUNCTION[name] for name in ("undefined_name", "unused_parameter", "failed_example")},
    **{name: FUNCTION[name] for name in ("flaw", "few_examples", "stopped", "crashes", "constant")},
}


@dataclass(frozen=True)
class LineRisk:
    line: CodeLine
    risk: float
    blame: float  # the same, if the function is wrong
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True)
class Risk:
    function: float
    warns: bool
    lines: tuple[LineRisk, ...]
    reasons: tuple[str, ...] = ()  # the evidence that counted most
    # For code that was read: the risk if one line is known to be right.
    without: Callable[[CodeLine], "Risk"] | None = field(default=None, compare=False, repr=False)
    as_read: "Risk | None" = field(default=None, compare=False, repr=False)  # before it was run

    def of_row(self, row: int) -> LineRisk | None:
        return next((each for each in self.lines if each.line.row == row), None)


def measure_features(draft: Draft, evidence: Evidence) -> tuple[Values, list[Values]]:
    """The values of the function's features, and of each line's. All but the probes'."""
    function, lines = from_trace.feature_values(draft, evidence)
    for applies, measure in (
        (True, from_facts.feature_values),
        (evidence.reading, from_reading.feature_values),
        (evidence.tier != "trace", from_agreement.feature_values),
        (evidence.trial, from_execution.feature_values),
    ):
        if applies:
            of_function, of_lines = measure(draft, evidence)
            function |= of_function
            lines = [own | more for own, more in zip(lines, of_lines, strict=True)]
    return function, lines


def estimate_risk(
    draft: Draft, evidence: Evidence, profile: Profile, sensitivity: Sensitivity
) -> Risk:
    """Weighs the features by the profile. Needs a draft with at least one token."""
    function, lines = measure_features(draft, evidence)
    tiers = profile.tiers
    if profile.subject.activity == "reading":
        own, as_read = (
            weigh_reading(tiers[each], sensitivity, code_lines(draft), function, lines)
            for each in (evidence.tier, "trace")
        )
        return replace(own, as_read=as_read)
    if profile.probes and has_states(draft):
        tiers = profile.probes.tiers
        _add_probes(profile.probes, draft, evidence, function, lines)
    return weigh(tiers[evidence.tier], sensitivity, code_lines(draft), function, lines)


def _add_probes(
    probes: Probes, draft: Draft, evidence: Evidence, function: Values, lines: list[Values]
) -> None:
    def score(each: Draft) -> float:
        return probes.function.scores(function_state(each)[None])[0]

    function[PROBE] = score(draft)
    function["others_probe"] = fmean(map(score, evidence.peers_of(draft)))
    for values, line_score in zip(lines, probes.line.scores(line_states(draft)), strict=True):
        values[PROBE] = line_score


def weigh(
    model: TierModel,
    sensitivity: Sensitivity,
    code: tuple[CodeLine, ...],
    function: Values,
    lines: list[Values],
) -> Risk:
    blames = [model.line.probability(each) for each in lines]
    return _risk(
        model, sensitivity, function, zip(code, lines, blames, strict=True), FUNCTION, LINE
    )


def with_lines(function: Values, formula: Formula, lines: list[Values]) -> Values:
    """A read function's values, with what its lines add up to."""
    odds = [formula.log_odds(each) for each in lines] or [formula.bias]
    total = max(odds) + math.log(sum(math.exp(each - max(odds)) for each in odds))
    return function | {"oddest_line": max(odds), "odd_lines": total}


def weigh_reading(
    model: TierModel,
    sensitivity: Sensitivity,
    code: tuple[CodeLine, ...],
    function: Values,
    lines: list[Values],
) -> Risk:
    def without(line: CodeLine) -> Risk:
        n = code.index(line)
        return weigh_reading(
            model, sensitivity, code[:n] + code[n + 1 :], function, lines[:n] + lines[n + 1 :]
        )

    function = with_lines(function, model.line, lines)
    blames = [math.exp(model.line.log_odds(each) - function["odd_lines"]) for each in lines]
    blamed = zip(code, lines, blames, strict=True)
    risk = _risk(model, sensitivity, function, blamed, READ_FUNCTION, READ_LINE)
    return replace(risk, without=without)


def _risk(
    model: TierModel,
    sensitivity: Sensitivity,
    function: Values,
    blamed: Iterable[tuple[CodeLine, Values, float]],
    of_function: dict[str, Feature[Any]],
    of_line: dict[str, Feature[Any]],
) -> Risk:
    risk = model.function.probability(function)
    lines = tuple(
        LineRisk(line, risk * blame, blame, _reasons(model.line.parts(values), of_line))
        for line, values, blame in blamed
    )
    warns = risk >= model.thresholds[sensitivity].risk
    return Risk(risk, warns, lines, _reasons(model.function.parts(function), of_function))


def _reasons(parts: Values, features: dict[str, Feature[Any]]) -> tuple[str, ...]:
    names = sorted((name for name in parts if parts[name] > _SLIGHT), key=lambda name: -parts[name])
    return tuple(dict.fromkeys(features[name].reason for name in names))[:_MOST_REASONS]
