"""The command of the study of signals, and its tables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from falter.calibration.fitting.regression import FOLDS
from falter.calibration.generating import require_direct
from falter.calibration.projects.answers import some_tasks
from falter.calibration.statistics import ProblemBootstrap, mean, share_of
from falter.calibration.tables import table
from falter.cli.measuring import INTERVALS, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.studies.shared.added_signal import FEWEST, HEADER, Baseline
from falter.studies.shared.rows import StudyRows
from falter.studies.shared.tasks import SplitFlag, TaskCount
from falter.studies.signals.rows import OPINIONS, SignalRow, measured
from falter_anchors.evidence import Tier
from falter_anchors.risk.estimate import FUNCTION
from falter_anchors.risk.features import usable

_FLAGS: dict[str, Callable[[SignalRow], bool]] = {
    "Without execution: `deformed-anchor`": lambda each: "unknown" in each.read,
    "With execution: either finding": lambda each: bool({"differs", "unknown"} & {*each.run}),
    "With execution: `fragile-wording`": lambda each: "differs" in each.run,
}


def _signals(whole: Sequence[SignalRow]) -> str:
    wrong = [each.is_wrong for each in whole]
    if min(sum(wrong), len(wrong) - sum(wrong)) < FEWEST:
        return "Too few answers are right, or wrong, to tell."
    cases = [e.known | {n: v for own in e.added.values() for n, v in own.items()} for e in whole]

    def row(signal: str) -> list[object]:
        tier: Tier = "execution" if signal == OPINIONS else "trace"
        known = usable(FUNCTION, tier, has_states=False)
        names = list({name: None for each in whole for name in each.added[signal]})
        baseline = Baseline(known, cases, wrong, [each.project for each in whole])
        return [*baseline.row(signal, names), sum(bool(each.added[signal]) for each in whole)]

    return (
        f"Whole projects are held out, in {FOLDS} folds. The known features are those of the "
        "default evidence, less the probe. For second opinions they are those of execution, less "
        f"the tests.\n\n{table([*HEADER, 'Answers that have it'], map(row, whole[0].added))}"
    )


def _stress(whole: Sequence[SignalRow]) -> str:
    outcomes = ProblemBootstrap.of_cases([each.is_wrong for each in whole])
    wrong, rows = outcomes.is_wrong, []
    for name, is_flagged in _FLAGS.items():
        flagged = np.array([is_flagged(each) for each in whole], bool)
        gap = outcomes.difference(100 * flagged, wrong, ~wrong)
        rows.append([name, share_of(flagged[wrong]), share_of(flagged[~wrong]), f"{gap:+.0f}"])
    return table(["`stress` flags", "Wrong functions", "Right functions", "Points between"], rows)


def describe(rows: Sequence[SignalRow]) -> list[str]:
    whole = [each for each in rows if each.known]
    gain = mean([100 * (each.reasoned_passes - (not each.is_wrong)) for each in rows], "+.1f")
    return [
        f"The answers are written without watching, as `stress` writes them. Of the {len(whole)} "
        f"whole ones, {sum(each.is_wrong for each in whole)} are wrong. A plan first changes the "
        f"share of right answers by {gain} points.",
        f"## What each signal adds to the risk\n\n{_signals(whole)}",
        f"## Stress\n\n{_stress(whole)}",
    ]


@with_settings
def command(
    flags: dict[str, Any],
    split: SplitFlag = "fit",
    tasks: TaskCount = None,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """What further signals add to the risk, and what `stress` flags. Runs real projects' tests."""
    chosen = some_tasks(split, tasks)
    with open_workers(flags, ray) as workers:
        require_direct(workers.settings)
        kept = StudyRows(workers, rows)
        found = kept.part("signals", SignalRow, chosen, "Writing from other words", measured)
    facts = f"{kept.model}, {len(chosen)} {split} tasks of the corpus of real work. {INTERVALS}"
    publish("Further signals", facts, *describe(found))
