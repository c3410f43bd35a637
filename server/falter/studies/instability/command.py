"""Repeats the experiments of arXiv 2602.02863, on questions and on code."""

from falter.calibration.tables import table
from falter.errors import FalterError
from falter.studies.instability.measures import RunMeasures
from falter.studies.instability.runs import Runs

_SECTIONS = {
    "Strength": RunMeasures.strength,
    "Five buckets": RunMeasures.buckets,
    "Early and late peaks": RunMeasures.timing,
    "At the peak": RunMeasures.at_the_peak,
    "Ablations": RunMeasures.ablations,
    "Classes of wrong answers": RunMeasures.failure_classes,
}


def describe_runs(runs: Runs) -> str:
    measured = {name: RunMeasures(each) for name, each in runs.items() if each}
    if not measured:
        raise FalterError("No answer was complete. Raise --problems, or choose a larger model.")
    header = [
        "Measure",
        *({"sample": "Sampled"}.get(n, n.capitalize()) for n in measured),
        "The paper",
    ]
    parts = []
    for title, section in _SECTIONS.items():
        columns = zip(*map(section, measured.values()), strict=True)
        rows = [[cells[0][0], *(cell[1] for cell in cells), cells[0][2]] for cells in columns]
        parts.append(f"## {title}\n\n{table(header, rows)}")
    return "\n\n".join(parts)
