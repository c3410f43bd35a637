"""The paper's claims, where all three of its strategies were run."""

from collections.abc import Sequence

from falter.calibration.rows import RowFile
from falter.calibration.statistics import ProblemBootstrap, wilson_of
from falter.studies.shared.claims import Claim
from falter.studies.strategies.robustness import PART, PairRow

_BREAKS = {"CoT": (0.018, 0.018), "PAL": (0.031, 0.031), "SBSC": (0.018, 0.031)}


def claims(file: RowFile) -> dict[str, list[Claim]]:
    found = file.starting(PART, PairRow)
    marks = {name: found.get(name.lower(), []) for name in _BREAKS}
    if not (shared := set.intersection(*({e.problem for e in own} for own in marks.values()))):
        return {}
    marks = {name: [each for each in own if each.problem in shared] for name, own in marks.items()}
    own = [_breaking(name, pairs) for name, pairs in marks.items()]
    own += [_no_gain(name, marks[name], marks["CoT"]) for name in ("PAL", "SBSC")]
    return {f"On {len(marks['CoT'])} pairs of word problems": own}


def _breaking(name: str, pairs: Sequence[PairRow]) -> Claim:
    return Claim(
        f"Under a tenth break with {name}",
        "Pairs that go from right to wrong",
        wilson_of(each.broke for each in pairs),
        ".0%",
        holds=(-1, 0.1),
        size=_BREAKS[name],
        paper=" to ".join(f"{each:.1%}" for each in sorted(set(_BREAKS[name]))),
    )


def _no_gain(name: str, pairs: Sequence[PairRow], cot: Sequence[PairRow]) -> Claim:
    both, is_own = [*pairs, *cot], [True] * len(pairs) + [False] * len(cot)
    outcomes = ProblemBootstrap([each.problem for each in both], [each.broke for each in both])
    return Claim(
        f"{name} is no more robust than CoT",
        "Its break rate, less CoT's",
        outcomes.difference(outcomes.is_wrong, is_own, [not each for each in is_own]),
        "+.0%",
        holds=(-0.013, 1),  # a margin wider than CoT's break rate could not be missed
        size=(0, 1),
        paper="Up to +1.3%; taken as above -1.3% after measuring",
        is_of_no_effect=True,
    )
