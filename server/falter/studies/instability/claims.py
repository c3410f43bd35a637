"""The paper's claims, on greedy answers."""

import math

from falter.calibration.rows import RowFile
from falter.studies.instability.runs import PART, RunRow
from falter.studies.instability.sections import RunMeasures
from falter.studies.shared.claims import ABOVE_CHANCE, POSITIVE, Claim


def claims(file: RowFile) -> dict[str, list[Claim]]:
    found = {}
    for name, problems in file.starting(PART, list[RunRow]).items():
        own = RunMeasures([run for each in problems for run in each if not run.is_sampled])
        wrong = sum(each.is_wrong for each in own.runs)
        found[f"On {len(own.runs)} whole answers to {name}, {wrong} of them wrong"] = _claims(own)
    return found


def _claims(own: RunMeasures) -> list[Claim]:
    return [
        Claim(
            "S predicts a wrong answer",
            "AUC",
            own.auc(lambda each: each.strength),
            ".2f",
            holds=ABOVE_CHANCE,
            size=(0.66, 0.74),
            paper="0.66 to 0.74",
        ),
        Claim(
            "S says more than entropy and length",
            "Its gain in cross-validated AUC",
            own.gain,
            "+.3f",
            holds=POSITIVE,
            size=(0.02, math.inf),
            paper="Taken as +0.02",
        ),
        Claim(
            "Divergence alone is near chance",
            "AUC",
            own.auc(lambda each: each.weighted[0]),
            ".2f",
            holds=(0.4, 0.6),
            size=(0.5, 0.54),
            paper="0.52",
        ),
        Claim(
            "Late peaks are worse than early ones",
            "Accuracy after an early peak, less a late one",
            own.early_lead,
            "+.0%",
            holds=POSITIVE,
            size=(0.32, 0.32),
            paper="+32%",
        ),
    ]
