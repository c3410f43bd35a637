"""The command of the study of signals, and its tables."""

from collections.abc import Sequence
from typing import Any

from falter.calibration.fitting.regression import FOLDS
from falter.calibration.generating import require_direct
from falter.calibration.projects import Split
from falter.calibration.projects.answers import some_tasks
from falter.calibration.statistics import ProblemBootstrap
from falter.calibration.tables import table
from falter.cli.measuring import INTERVALS, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.studies.shared.added_signal import FEWEST, HEADER, Baseline
from falter.studies.shared.rows import StudyRows
from falter.studies.shared.tasks import SplitFlag, TaskCount
from falter.studies.signals.flags import describe_flags
from falter.studies.signals.rows import OPINIONS, SignalRow, measured
from falter_anchors.evidence import Tier
from falter_anchors.risk.estimate import FUNCTION
from falter_anchors.risk.features import usable


def _signal(signal: str, whole: Sequence[SignalRow]) -> list[object]:
    tier: Tier = "execution" if signal == OPINIONS else "trace"
    known = usable(FUNCTION, tier, has_states=False)
    # Code that could not be run lacks that tier's features, and would pass for the safest.
    own = [each for each in whole if each.known.keys() >= {*known}]
    wrong, having = [e.is_wrong for e in own], [e for e in own if e.added[signal]]
    counts = [len(own), sum(wrong), len(having)]
    if min(sum(wrong), len(wrong) - sum(wrong), len(having)) < FEWEST:
        return [signal, "too few to tell", "", "", "", *counts]
    cases = [each.known | each.added[signal] for each in own]
    baseline = Baseline(known, cases, wrong, [each.project for each in own])
    return [*baseline.row(signal, list(having[0].added[signal])), *counts]


def _gains(whole: Sequence[SignalRow]) -> list[str]:
    signals = [_signal(each, whole) for each in whole[0].added]
    return [
        "## What each signal adds to the risk",
        f"Whole projects are held out, in {FOLDS} folds. The known features are those of the "
        "default evidence, less the probe. For second opinions they are those of execution, less "
        "the tests, and only code that could be run counts.",
        table([*HEADER, "Answers", "Wrong ones", "With a value"], signals),
    ]


def describe(rows: Sequence[SignalRow], split: Split) -> list[str]:
    if not (whole := [each for each in rows if each.known]):
        return ["No answer is whole."]
    outcomes = ProblemBootstrap([e.project for e in rows], [e.is_wrong for e in rows])
    gain = outcomes.mean([100 * (each.reasoned_passes - (not each.is_wrong)) for each in rows])
    return [
        f"The answers are written without watching, as `stress` writes them. Of the {len(whole)} "
        f"whole ones, {sum(each.is_wrong for each in whole)} are wrong. A plan first changes the "
        f"share of right answers by {gain:+.1f} points. Intervals of differences and of AUROCs "
        f"resample the {len({each.project for each in rows})} projects.",
        *(_gains(whole) if split == "fit" else ()),  # nothing is fitted on report tasks
        f"## Stress\n\n{describe_flags(whole, split)}",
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
    publish("Further signals", facts, *describe(found, split), machines=kept.file.machines)
