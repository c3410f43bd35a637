"""The paper's claims, on the pairs whose original is answered rightly."""

import math
from collections.abc import Iterator, Sequence

from falter.calibration.rows import RowFile
from falter.calibration.statistics import ProblemBootstrap, wilson_of
from falter.studies.mpd.diagnoses import PART, REPAIRS_PART, PairDiagnosis
from falter.studies.mpd.repairs import NO_REPAIR, PAPER, Agreeing
from falter.studies.mpd.sections import model_class
from falter.studies.shared.claims import ABOVE_CHANCE, POSITIVE, Claim


def claims(file: RowFile) -> dict[str, list[Claim]]:
    found, repairs = {}, file.starting(REPAIRS_PART, Agreeing)
    for name, pairs in file.starting(PART, PairDiagnosis).items():
        right = [each for each in pairs if each.was_right]
        flips = sum(each.is_flip for each in right)
        largest = max(repairs.get(name, []), key=lambda e: len(e[NO_REPAIR]), default={})
        words = (
            f"On {len(pairs)} pairs of {name}, with {len(right)} right answers and {flips} flips"
        )
        found[words] = [*_flipping(right), *_class(right), *_repairing(largest)]
    return found


def _flipping(right: Sequence[PairDiagnosis]) -> Iterator[Claim]:
    flips = [each.is_flip for each in right]
    yield Claim(
        "Rewording flips over a tenth of the answers",
        "Right answers that turn wrong",
        wilson_of(flips),
        ".0%",
        holds=(0.1, math.inf),
        size=(0.288, 0.451),
        paper="29% to 45%",
    )
    parted = [each for each in right if each.first_divergence is not None]
    outcomes = ProblemBootstrap.of_cases([each.is_flip for each in parted])
    layers = [each.first_divergence or 0 for each in parted]
    yield Claim(
        "Pairs that flip diverge earlier",
        "Layers before the stable pairs do",
        outcomes.difference(layers, ~outcomes.is_wrong, outcomes.is_wrong),
        "+.1f",
        holds=POSITIVE,
        size=(1, math.inf),
        paper="Taken as +1",
    )
    yield Claim(
        "The CAI predicts a flip",
        "AUROC",
        ProblemBootstrap.of_cases(flips).auroc([each.amplification for each in right]),
        ".2f",
        holds=ABOVE_CHANCE,
        size=(0.6, 0.679),
        paper="Up to 0.68; taken as 0.6",
    )


def _class(right: Sequence[PairDiagnosis]) -> Iterator[Claim]:
    """The paper finds all three classes, so no result contradicts it."""
    if not (found := [each.restoring for each in right if each.restoring]):
        return
    kind = model_class(found)
    yield Claim(
        f"A model has a class; this one is {kind}",
        "Flips that a patch restores; half make it localized",
        wilson_of(each.patching for each in found),
        ".0%",
        holds=(0.5, math.inf) if kind == "localized" else (-math.inf, 0.5),
        size=(0, 1),
        paper="0% to 72%",
    )


def _repairing(agreeing: Agreeing) -> Iterator[Claim]:
    for name in (each for each in PAPER if each in agreeing):
        pairs = zip(agreeing[NO_REPAIR], agreeing[name], strict=True)
        yield Claim(
            f"{name} recovers under a third",
            "Changed answers restored",
            wilson_of(after for before, after in pairs if not before),
            ".0%",
            holds=(-math.inf, 1 / 3),
            size=(0, 0.122),
            paper=PAPER[name],
        )
