"""How often `stress` flags wrong functions and right ones, and whether a higher bar does better."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from falter.calibration.fitting.regression import FOLDS, fold_of
from falter.calibration.statistics import ProblemBootstrap, Sample, share_of
from falter.calibration.tables import table
from falter.result import Verdict
from falter.studies.signals.rows import SignalRow
from falter.verbs.stress import VARIANTS

_Flags = NDArray[np.bool_]
_FINDINGS: dict[str, Callable[[SignalRow], bool]] = {
    "Without execution: `deformed-anchor`": lambda each: "unknown" in each.read,
    "With execution: either finding": lambda each: bool({"differs", "unknown"} & {*each.run}),
    "With execution: `fragile-wording`": lambda each: "differs" in each.run,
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
        shares = np.array([*map(_changed, verdicts)])
        chosen = np.array([_best_bar(shares[folds != n], wrong[folds != n]) for n in range(FOLDS)])
        words = f"{name} execution: {', '.join(map(str, sorted({*chosen})))} of {VARIANTS}"
        bars.append(row(words, VARIANTS * shares >= chosen[folds]))
    return (
        f"{table(['`stress` flags', *_HEADER], findings)}\n\nA bar flags a function once so many "
        "of its variants are neither the same nor seen to behave alike. Each fold takes the bar "
        f"that does best on the other projects.\n\n{table(['Bar', *_HEADER], bars)}"
    )


def _changed(verdicts: Sequence[Verdict]) -> float:
    return fmean([each not in ("same", "alike") for each in verdicts] or [0])


def _best_bar(shares: Sample, wrong: _Flags) -> int:
    def gap(bar: int) -> float:
        flagged = VARIANTS * shares >= bar
        return fmean([*flagged[wrong]] or [0]) - fmean([*flagged[~wrong]] or [0])

    return max(range(1, VARIANTS + 1), key=gap)
