"""How often `stress` flags wrong functions and right ones, and whether a higher bar does better."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from falter.calibration.fitting.regression import FOLDS, fold_of
from falter.calibration.statistics import ProblemBootstrap, Sample, share_of
from falter.calibration.tables import table
from falter.result import changed_share, is_fragile
from falter.studies.signals.rows import SignalRow
from falter.verbs.stress import VARIANTS

_Flags = NDArray[np.bool_]
_FINDINGS: dict[str, Callable[[SignalRow], bool]] = {
    "Without execution: `deformed-anchor`": lambda e: is_fragile(e.read) and "unknown" in e.read,
    "With execution: either finding, at the bar": lambda each: (
        is_fragile(each.run) and bool({"differs", "unknown"} & {*each.run})
    ),
    "… `fragile-wording`, at the bar": lambda e: is_fragile(e.run) and "differs" in e.run,
    "… `fragile-wording` below it, a note": lambda e: not is_fragile(e.run) and "differs" in e.run,
}
_HEADER = ["Wrong functions", "Right functions", "Points between"]


def describe_flags(whole: Sequence[SignalRow]) -> str:
    outcomes = ProblemBootstrap([e.project for e in whole], [e.is_wrong for e in whole])
    wrong, folds = outcomes.is_wrong, np.array([fold_of(each.project) for each in whole])

    def row(name: str, flagged: _Flags) -> list[str]:
        gap = outcomes.difference(100 * flagged, wrong, ~wrong)
        return [name, share_of(flagged[wrong]), share_of(flagged[~wrong]), f"{gap:+.0f}"]

    findings = [row(name, np.array([*map(has, whole)], bool)) for name, has in _FINDINGS.items()]
    bars = []
    for name, verdicts in (("Without", [e.read for e in whole]), ("With", [e.run for e in whole])):
        shares = np.array([*map(changed_share, verdicts)])
        chosen = np.array([_best_bar(shares[folds != n], wrong[folds != n]) for n in range(FOLDS)])
        bars.append(row(f"{name} execution: any one", shares > 0))
        words = f"… the best: {' or '.join(map(str, sorted({*chosen})))} of {VARIANTS}"
        bars.append(row(words, VARIANTS * shares >= chosen[folds]))
    return (
        "A function reaches a bar once so many of its variants are neither the same nor seen to "
        "behave alike. For the best bar, each fold takes the one that does best on the other "
        f"projects.\n\n{table(['Bar', *_HEADER], bars)}\n\nThe bar of `stress` is half of the "
        "variants. It was chosen on the fit tasks, so there these figures may flatter it."
        f"\n\n{table(['Finding', *_HEADER], findings)}"
    )


def _best_bar(shares: Sample, wrong: _Flags) -> int:
    def gap(bar: int) -> float:
        flagged = VARIANTS * shares >= bar
        return fmean([*flagged[wrong]] or [0]) - fmean([*flagged[~wrong]] or [0])

    return max(range(1, VARIANTS + 1), key=gap)
