"""Fits a profile for reading: on planted faults first, and on real bugs second.

Sound functions and the bugs' fixed twins are the negatives, so length alone tells nothing.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from falter.calibration.fitting.regression import FOLDS, fit_formula, fold_of
from falter.calibration.reading.readings import ReadVersion, read_specimens
from falter.calibration.reading.real import real_bugs, recent_sound
from falter.calibration.reading.sources import mbpp_specimens
from falter.calibration.reading.specimens import Specimen
from falter.calibration.rows import RowFile
from falter.calibration.statistics import mean, share_of
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter_anchors.evidence import Tier
from falter_anchors.findings.leads import FIRST_BLAME
from falter_anchors.risk.estimate import READ_FUNCTION, READ_LINE, measure_features, with_lines
from falter_anchors.risk.features import Values, usable
from falter_anchors.risk.profile import Formula, Profile, Sensitivity, Subject, Threshold, TierModel
from falter_anchors.trace.code_lines import code_lines

Source = Literal["exercises", "recent code", "fixes"]
# Risks suppose that one function in five has a fault. The fit has far more.
FAULTY_SHARE = 0.2
# The shares of sound functions of real projects that get a lead.
_FALSE_ALARMS: dict[Sensitivity, float] = {"quiet": 0.02, "balanced": 0.08, "thorough": 0.25}
# Against the penalty. A real bug only nudges the weights, since most leave no trace in a reading.
_PLANTED_WEIGHT, _REAL_WEIGHT = 3.0, 0.1
_NOTHING_SEEN = {"few_examples": 1.0}


@dataclass(frozen=True)
class ReadingRow:
    specimen: str
    source: Source
    wrong_lines: list[bool]
    traced: list[Values]  # the function's and then each line's, without zeros
    executed: list[Values]  # what running the code changes in those

    @property
    def is_faulty(self) -> bool:
        return any(self.wrong_lines)

    @cached_property
    def tiers(self) -> dict[Tier, tuple[Values, list[Values]]]:
        zeros = [dict.fromkeys(READ_FUNCTION, 0.0)]
        zeros += [dict.fromkeys(READ_LINE, 0.0)] * len(self.wrong_lines)
        traced = [a | b for a, b in zip(zeros, self.traced, strict=True)]
        executed = [a | b for a, b in zip(traced, self.executed, strict=True)]
        return {"trace": (traced[0], traced[1:]), "execution": (executed[0], executed[1:])}


def fit_rows(
    workers: Workers, data: Path | None, clones: Path | None, count: int, kept: RowFile
) -> list[ReadingRow]:
    """Reads `count` functions with their twins: a fifth of MBPP+, and the rest of real projects."""
    exercises, fixes = count // 5, count * 7 // 20
    parts: list[tuple[Source, str, list[Specimen]]] = [
        ("exercises", "mbpp", mbpp_specimens(data, exercises)),
        ("recent code", "sound", recent_sound("fit", count - exercises - fixes, clones)),
        ("fixes", "bugs", real_bugs("fit", fixes, clones)),
    ]
    found: list[ReadingRow] = []
    for source, name, specimens in parts:
        measure = partial(read_rows, workers, source, name)
        part = f"{workers.subject.model} {name}"
        found += chain(*kept.part(part, list[ReadingRow], specimens, measure))
    return found


def read_rows(
    workers: Workers, source: Source, name: str, specimens: Sequence[Specimen]
) -> Iterator[tuple[str, list[ReadingRow]]]:
    """Each specimen's rows: one for each version, unless its fault lies on no line of code."""
    for key, reads in read_specimens(workers, name, specimens):
        rows = ((_row(source, each), each.version.is_faulty) for each in reads)
        yield key, [row for row, faulty in rows if row.is_faulty == faulty and row.wrong_lines]


def _row(source: Source, read: ReadVersion) -> ReadingRow:
    """Measures a version. Code that was not run counts as code in which running showed nothing."""
    first, lines = measure_features(read.draft, read.traced)
    traced = [_changed(each, {}) for each in (first, *lines)]
    last, lines = measure_features(read.draft, read.executed)
    executed = [*map(_changed, (_NOTHING_SEEN | last, *lines), traced)]
    wrong = [each.row in read.version.faulty_rows for each in code_lines(read.draft)]
    return ReadingRow(read.specimen.id, source, wrong, traced, executed)


def _changed(values: Values, before: Values) -> Values:
    rounded = {name: round(value, 3) for name, value in values.items()}
    return {name: value for name, value in rounded.items() if value != before.get(name, 0)}


def _formulas(rows: Sequence[ReadingRow], tier: Tier) -> tuple[Formula, Formula]:
    stages = [[e for e in rows if (e.source == "fixes") == is_real] for is_real in (False, True)]
    line = function = None
    for own, weight in zip(stages, (_PLANTED_WEIGHT, _REAL_WEIGHT), strict=True):
        values = [each for row in own for each in row.tiers[tier][1]]
        labels = [each for row in own for each in row.wrong_lines]
        line = fit_formula(
            usable(READ_LINE, tier, False), values, labels, [weight] * len(values), line
        )
    assert line
    is_faulty = [row.is_faulty for row in rows]
    usual = sum(is_faulty) / len(rows)
    weights = [FAULTY_SHARE / usual if e else (1 - FAULTY_SHARE) / (1 - usual) for e in is_faulty]
    cases = [with_lines(row.tiers[tier][0], line, row.tiers[tier][1]) for row in rows]
    function = fit_formula(usable(READ_FUNCTION, tier, False), cases, is_faulty, weights)
    return function, line


@dataclass(frozen=True)
class HeldOut:
    row: ReadingRow
    risk: float
    blame: list[float]

    @property
    def is_on_the_fault(self) -> bool:
        return self.row.wrong_lines[int(np.argmax(self.blame))]

    @property
    def lead(self) -> float:
        """The highest threshold at which it gets a lead."""
        return self.risk if max(self.blame) >= FIRST_BLAME else 0.0

    @property
    def is_real_and_sound(self) -> bool:
        return self.row.source != "exercises" and not self.row.is_faulty


def held_out(rows: Sequence[ReadingRow], tier: Tier) -> list[HeldOut]:
    fits = [_formulas([r for r in rows if fold_of(r.specimen) != n], tier) for n in range(FOLDS)]
    found = []
    for row in rows:
        (function, line), (values, lines) = fits[fold_of(row.specimen)], row.tiers[tier]
        values = with_lines(values, line, lines)
        blame = [float(np.exp(line.log_odds(each) - values["odd_lines"])) for each in lines]
        found.append(HeldOut(row, function.probability(values), blame))
    return found


def _threshold(seen: Sequence[HeldOut], rate: float) -> Threshold:
    """Its precision and recall are for real bugs, where a lead counts only on the bug's line."""
    sound = [each for each in seen if each.is_real_and_sound]
    least = max(float(np.quantile([each.lead for each in sound], 1 - rate)), 0.01)
    bugs = [each for each in seen if each.row.source == "fixes" and each.row.is_faulty]
    led = [each for each in bugs if each.lead >= least]
    hits, false = sum(e.is_on_the_fault for e in led), np.mean([e.lead >= least for e in sound])
    count = max(len(bugs), 1)
    shown = FAULTY_SHARE * len(led) / count + (1 - FAULTY_SHARE) * false
    precision = float(FAULTY_SHARE * hits / count / shown) if shown else None
    return Threshold(least, precision, hits / count, float(false))


def fit_reading(rows: Sequence[ReadingRow], subject: Subject, fitted_on: str) -> Profile:
    folds = {fold_of(row.specimen) for row in rows if row.is_faulty and row.source != "fixes"}
    if len(folds) < 2 or all(row.source == "exercises" for row in rows):
        raise FalterError("A fit needs more functions than that: raise --problems.")

    def model(tier: Tier) -> TierModel:
        seen = held_out(rows, tier)
        thresholds = {name: _threshold(seen, rate) for name, rate in _FALSE_ALARMS.items()}
        return TierModel(*_formulas(rows, tier), thresholds)

    # Finished lines only withdraw surprises, so the same formulas hold.
    traced, executed = model("trace"), model("execution")
    return Profile(
        1, subject, fitted_on, {"trace": traced, "agreement": traced, "execution": executed}
    )


def describe(profile: Profile, rows: Sequence[ReadingRow]) -> str:
    seen, thresholds = held_out(rows, "trace"), profile.tiers["trace"].thresholds
    kinds: dict[str, Source] = {
        "Faults planted in MBPP+": "exercises",
        "Faults planted in recent code": "recent code",
        "Real bugs": "fixes",
    }
    found = []
    for name, source in kinds.items():
        if own := [each for each in seen if each.row.source == source and each.row.is_faulty]:
            chance = mean([np.mean(each.row.wrong_lines) for each in own], ".1%")
            leads = (
                share_of(e.is_on_the_fault and e.lead >= least.risk for e in own)
                for least in thresholds.values()
            )
            found.append([name, share_of(each.is_on_the_fault for each in own), chance, *leads])
    sound = [each for each in seen if each.is_real_and_sound]
    false = (share_of(each.lead >= least.risk for each in sound) for least in thresholds.values())
    found.append(["Sound functions and fixed twins, on any line", "", "", *false])
    header = ["", "The riskiest line is the fault", "A random line is"]
    header += [f"A lead on it: {name}" for name in thresholds]
    precisions = ", ".join(f"{e.precision or 0:.0%} at {name}" for name, e in thresholds.items())
    return (
        "At the trace tier, by five-fold cross-validation by function, before any lead's line is "
        f"finished.\n\n{table(header, found)}\n\nIf one function in five had a real bug, a lead's "
        f"precision would be {precisions}."
    )
