"""What a feature of the risk is. Each is declared with its computation, in a `from_` module."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from falter_anchors.evidence import TIERS, Tier

Values = dict[str, float]
_Measured = TypeVar("_Measured")


@dataclass(frozen=True)
class Feature(Generic[_Measured]):
    """Each is turned so that more means riskier, and may only get a weight of that sign."""

    reason: str  # what a high value means, for a hover
    measure: Callable[[_Measured], float] | None = None  # none if it needs the profile
    tier: Tier = "trace"
    uses_anchors: bool = False  # or the syntax tree, to sort doubts
    uses_states: bool = False


def at_tier(tier: Tier, features: dict[str, Feature[_Measured]]) -> dict[str, Feature[_Measured]]:
    return {name: replace(each, tier=tier) for name, each in features.items()}


def values_of(features: Mapping[str, Feature[_Measured]], measured: _Measured) -> Values:
    return {name: float(each.measure(measured)) for name, each in features.items() if each.measure}


def usable(features: Mapping[str, Feature[Any]], tier: Tier, has_states: bool) -> list[str]:
    """The names of the features that can be had with this much evidence."""
    return [
        name
        for name, feature in features.items()
        if TIERS.index(feature.tier) <= TIERS.index(tier)
        and (has_states or not feature.uses_states)
    ]
