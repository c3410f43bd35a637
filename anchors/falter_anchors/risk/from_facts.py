"""The features that an analyser gives. Undefined names have their own, among the trace's."""

from statistics import fmean

from falter_anchors.evidence import Evidence
from falter_anchors.facts import Flaw
from falter_anchors.risk.features import Feature, Values, values_of
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft


def _has_flaw(flaws: tuple[Flaw, ...]) -> bool:
    return any(each.kind != "name" for each in flaws)


OF_FUNCTION: dict[str, Feature[Evidence]] = {
    "flaw": Feature("an attribute or a call does not resolve", lambda e: _has_flaw(e.flaws)),
    "others_flawed": Feature(
        "other samples use what does not exist",
        lambda e: fmean([bool(each.flaws) for each in e.samples] or [0]),
        tier="agreement",
    ),
}
OF_LINE: dict[str, Feature[tuple[Flaw, ...]]] = {
    "flaw": Feature("an attribute or a call here does not resolve", _has_flaw),
}


def feature_values(draft: Draft, evidence: Evidence) -> tuple[Values, list[Values]]:
    """The function's values, and each line's."""
    lines = (
        tuple(each for each in evidence.flaws if line.span.holds(each.span.start))
        for line in code_lines(draft)
    )
    return values_of(OF_FUNCTION, evidence), [values_of(OF_LINE, each) for each in lines]
