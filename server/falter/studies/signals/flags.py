"""How often `stress` flags wrong functions and right ones, and whether a higher bar does better."""

from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from falter.calibration.fitting.regression import FOLDS, fold_of
from falter.calibration.projects import Split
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
_CHOICE: dict[Split, str] = {
    "fit": "It was chosen on these tasks, so they may flatter it. For the best bar, each fold "
    "takes the one that does best on the other projects.",
    "report": "It was chosen on other projects.",
}


def describe_flags(whole: Sequence[SignalRow], split: Split) -> str:
    outcomes = ProblemBootstrap([e.project for e in whole], [e.is_wrong for e in whole])
    wrong, folds = outcomes.is_wrong, np.array([fold_of(each.project) for each in whole])

    def row(name: str, flagged: _Flags) -> list[str]:
        gap = outcomes.difference(100 * flagged, wrong, ~wrong)
        return [name, share_of(flagged[wrong]), share_of(flagged[~wrong]), f"{gap:+.0f}"]

    findings = [row(name, np.array([*map(has, whole)], bool)) for name, has in _FINDINGS.items()]
    bars = []
    for name, verdicts in (("Without", [e.read for e in whole]), ("With", [e.run for e in whole])):
        shares = np.array([*map(changed_share, verdicts)])
        bars.append(row(f"{name} execution: any one", shares > 0))
        if split == "fit":
            best = [_best_bar(shares[folds != n], wrong[folds != n]) for n in range(FOLDS)]
            words = f"… the best: {' or '.join(map(str, sorted({*best})))} of {VARIANTS}"
            bars.append(row(words, VARIANTS * shares >= np.array(best)[folds]))
    return (
        "A function reaches a bar once so many of its variants are neither the same nor seen to "
        f"behave alike. The bar of `stress` is half. {_CHOICE[split]}\n\n"
        f"{table(['Finding', *_HEADER], findings)}\n\n{table(['Another bar', *_HEADER], bars)}"
    )


def _best_bar(shares: Sample, wrong: _Flags) -> int:
    def gap(bar: int) -> float:
        flagged = VARIANTS * shares >= bar
        return fmean([*flagged[wrong]] or [0]) - fmean([*flagged[~wrong]] or [0])

    return max(range(1, VARIANTS + 1), key=gap)
