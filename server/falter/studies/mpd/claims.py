"""The paper's claims on flips, and on their repair."""

import math
from collections.abc import Iterator, Sequence

from falter.calibration.rows import RowFile
from falter.calibration.statistics import ProblemBootstrap, wilson_of
from falter.studies.mpd.diagnoses import PART, REPAIRS_PART, PairDiagnosis
from falter.studies.mpd.repairs import NO_REPAIR, PAPER, Agreeing, net_gain
from falter.studies.mpd.sections import model_class, within_changes
from falter.studies.shared.claims import ABOVE_CHANCE, POSITIVE, Claim


def claims(file: RowFile) -> dict[str, list[Claim]]:
    found, repairs = {}, file.starting(REPAIRS_PART, Agreeing)
    for name, pairs in file.starting(PART, PairDiagnosis).items():
        right = [each for each in pairs if each.was_right]
        flips = sum(each.is_flip for each in right)
        largest = max(repairs.get(name, []), key=lambda e: len(e[NO_REPAIR]), default={})
        kind = model_class([each.restoring for each in right if each.restoring])
        words = (
            f"On {len(pairs)} pairs of {name}, with {len(right)} right answers and {flips} flips "
            f"(the model's class: {kind})"
        )
        found[words] = [*_rates(pairs), *_flipping(right), *_repairing(largest)]
    return found


def _rates(pairs: Sequence[PairDiagnosis]) -> Iterator[Claim]:
    for words, measure, own in (
        ("Rewording flips over a tenth of the answers", "all", [e for e in pairs if e.original]),
        ("… or of the right answers", "the right", [e for e in pairs if e.was_right]),
    ):
        yield Claim(
            words,
            f"Flips, of {measure} answers",
            wilson_of(each.is_flip for each in own),
            ".0%",
            holds=(0.1, math.inf),
            size=(0.288, 0.451),
            paper="29% to 45%; our sources do not say of what",
        )


def _flipping(right: Sequence[PairDiagnosis]) -> Iterator[Claim]:
    flips = [each.is_flip for each in right]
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
    yield Claim(
        "… within one kind of change",
        "AUROC; we chose this measure after measuring",
        within_changes(right)[1],
        ".2f",
        holds=ABOVE_CHANCE,
        size=(0.6, 0.679),
        paper="No figure; taken as above",
    )


def _repairing(agreeing: Agreeing) -> Iterator[Claim]:
    for name in (each for each in PAPER if each in agreeing):
        helps = name != "Rank-one edit"
        yield Claim(
            f"{name} {'helps a little' if helps else 'does not help'}",
            "Answers restored less answers broken, of all pairs; we chose this measure and the "
            "size after measuring, and did not tune the repair",
            net_gain(agreeing[NO_REPAIR], agreeing[name]),
            "+.0%",
            holds=POSITIVE if helps else (-math.inf, 0),
            size=(0.052, 0.122) if helps else (-0.011, -0.011),
            paper=PAPER[name],
        )
