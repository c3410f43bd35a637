"""Fits a profile for reading, on planted faults with the untouched code as negatives."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from falter.calibration.fitting.regression import FOLDS, fit_formula, fold_of
from falter.calibration.reading.readings import ReadVersion, read_specimens
from falter.calibration.reading.sources import library_specimens, mbpp_specimens
from falter.calibration.statistics import share_of
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter_anchors.evidence import Tier
from falter_anchors.findings.registry import FIRST_BLAME
from falter_anchors.risk.estimate import READ_FUNCTION, READ_LINE, measure_features, with_lines
from falter_anchors.risk.features import Values, usable
from falter_anchors.risk.profile import Formula, Profile, Sensitivity, Subject, Threshold, TierModel
from falter_anchors.trace.code_lines import code_lines

# Risks suppose that one function in five has a fault. The fit has far more.
FAULTY_SHARE = 0.2
# Warnings in 1,000 lines of sound code.
_FALSE_ALARMS: dict[Sensitivity, float] = {"quiet": 0.5, "balanced": 2, "thorough": 10}
_TAIL = 0.25  # of the sound functions
_LINE_WEIGHT = 3.0  # against the penalty, which suits noisier labels than planted ones
_NOTHING_SEEN = {"few_examples": 1.0}


@dataclass(frozen=True)
class ReadingRow:
    specimen: str
    length: int
    wrong_lines: list[bool]
    tiers: dict[Tier, tuple[Values, list[Values]]]

    @property
    def is_faulty(self) -> bool:
        return any(self.wrong_lines)


def fit_rows(workers: Workers, folder: Path | None, count: int) -> list[ReadingRow]:
    """Reads `count` functions for a fit: about half of MBPP, and the rest of libraries."""
    own = count * 5 // 11
    specimens = [
        *read_specimens(workers, "mbpp", mbpp_specimens(folder, own), runs_sound=True),
        *read_specimens(workers, "library", library_specimens(count - own)),
    ]
    return rows_of(specimens)


def rows_of(specimens: Sequence[Sequence[ReadVersion | None]]) -> list[ReadingRow]:
    """A row for each version, unless its fault lies on no line of code."""
    rows = [(_row(each), each) for specimen in specimens for each in specimen if each]
    return [row for row, read in rows if row.is_faulty == bool(read.faulty_rows)]


def _row(read: ReadVersion) -> ReadingRow:
    """Measures a version. Code that was not run counts as code in which running showed nothing."""
    traced, (function, lines) = (measure_features(read.draft, read.tiers[n]) for n in (0, -1))
    function = dict.fromkeys(READ_FUNCTION, 0.0) | _NOTHING_SEEN | function
    lines = [dict.fromkeys(READ_LINE, 0.0) | each for each in lines]
    wrong = [each.row in read.faulty_rows for each in code_lines(read.draft)]
    return ReadingRow(
        read.specimen, read.lines, wrong, {"trace": traced, "execution": (function, lines)}
    )


def _formulas(rows: Sequence[ReadingRow], tier: Tier) -> tuple[Formula, Formula]:
    lines = [pair for row in rows for pair in zip(row.tiers[tier][1], row.wrong_lines, strict=True)]
    values, labels = [each[0] for each in lines], [each[1] for each in lines]
    line = fit_formula(usable(READ_LINE, tier, False), values, labels, [_LINE_WEIGHT] * len(lines))
    is_faulty = [row.is_faulty for row in rows]
    usual = sum(is_faulty) / len(rows)
    weights = [FAULTY_SHARE / usual if e else (1 - FAULTY_SHARE) / (1 - usual) for e in is_faulty]
    cases = [with_lines(row.tiers[tier][0], line, row.tiers[tier][1]) for row in rows]
    return fit_formula(usable(READ_FUNCTION, tier, False), cases, is_faulty, weights), line


@dataclass(frozen=True)
class HeldOut:
    row: ReadingRow
    log_odds: float
    blame: list[float]

    @property
    def is_on_the_fault(self) -> bool:
        return bool(self.blame) and self.row.wrong_lines[int(np.argmax(self.blame))]

    def warns(self, least: float) -> bool:
        return self.log_odds >= least and max(self.blame, default=0) >= FIRST_BLAME


def held_out(rows: Sequence[ReadingRow], tier: Tier) -> list[HeldOut]:
    fits = [_formulas([r for r in rows if fold_of(r.specimen) != n], tier) for n in range(FOLDS)]
    found = []
    for row in rows:
        (function, line), (values, lines) = fits[fold_of(row.specimen)], row.tiers[tier]
        values = with_lines(values, line, lines)
        blame = [float(np.exp(line.log_odds(each) - values["odd_lines"])) for each in lines]
        found.append(HeldOut(row, function.log_odds(values), blame))
    return found


def _threshold(seen: Sequence[HeldOut], rate: float) -> Threshold:
    """The threshold for a rate of false alarms, from a fitted tail, as so few cannot be counted."""
    sound, faulty = ([e for e in seen if e.row.is_faulty == kind] for kind in (False, True))
    odds = np.sort([each.log_odds for each in sound])[::-1]
    count = max(int(_TAIL * len(odds)), 1)
    excess = odds[:count] - odds[count]
    allowed = rate / 1000 * sum(each.row.length for each in sound)
    least = float(odds[count] + excess.mean() * np.log(count / allowed))
    hits, false = (np.mean([each.warns(least) for each in side]) for side in (faulty, sound))
    warned = FAULTY_SHARE * hits + (1 - FAULTY_SHARE) * false
    precision = float(FAULTY_SHARE * hits / warned) if warned else None
    return Threshold(float(1 / (1 + np.exp(-least))), precision, float(hits), float(false))


def fit_reading(rows: Sequence[ReadingRow], subject: Subject, fitted_on: str) -> Profile:
    if len({fold_of(row.specimen) for row in rows if row.is_faulty}) < 2:
        raise FalterError("A fit needs more functions than that: raise --problems.")

    def model(tier: Tier) -> TierModel:
        seen = held_out(rows, tier)
        thresholds = {name: _threshold(seen, rate) for name, rate in _FALSE_ALARMS.items()}
        return TierModel(*_formulas(rows, tier), thresholds)

    # Finished lines only withdraw surprises, so the same formulas hold.
    traced = model("trace")
    executed = model("execution")
    return Profile(
        1, subject, fitted_on, {"trace": traced, "agreement": traced, "execution": executed}
    )


def describe(profile: Profile, rows: Sequence[ReadingRow]) -> str:
    seen = held_out(rows, "trace")
    sound, faulty = ([e for e in seen if e.row.is_faulty == kind] for kind in (False, True))
    found = []
    for name, threshold in profile.tiers["trace"].thresholds.items():
        least = float(np.log(threshold.risk / (1 - threshold.risk)))
        hits = share_of(each.warns(least) and each.is_on_the_fault for each in faulty)
        false = share_of(each.warns(least) for each in sound)
        found.append([name, f"{threshold.risk:.2f}", hits, false])
    words = (
        f"At the trace tier, by five-fold cross-validation by function. The sound functions have "
        f"{sum(each.row.length for each in sound)} lines. The riskiest line is the fault in "
        f"{share_of(each.is_on_the_fault for each in faulty)}."
    )
    header = ["Sensitivity", "Warns from"]
    header += ["Faults warned of, on their line", "Sound ones warned of"]
    return f"{words}\n\n{table(header, found)}"
