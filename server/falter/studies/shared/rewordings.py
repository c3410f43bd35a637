"""How far rewordings deform a function, as features of its risk."""

from collections.abc import Sequence
from statistics import fmean

from falter.verbs.stress.variants import Variant
from falter_anchors.rewording.alignment import keyed_anchors
from falter_anchors.rewording.deformations import KINDS
from falter_anchors.risk.features import Values
from falter_anchors.trace.draft import Draft

AT_ONCE = 4  # functions, whose variants fill the engine's batch


def deformation_values(clean: Draft, variants: Sequence[Variant]) -> Values:
    """Each is a share of the variants."""
    anchors = max(len(keyed_anchors(clean)), 1)
    shares: dict[str, Sequence[float]] = {
        "other code": [each.verdict != "same" for each in variants],
        "anchors shifted": [min(len(e.deformation.shifts) / anchors, 1) for e in variants],
        **{kind: [e.deformation.kind == kind for e in variants] for kind in KINDS[:-1]},
    }
    return {name: round(fmean(values or [0]), 4) for name, values in shares.items()}
