"""How well `check` finds known faults, beside plain surprisal and chance."""

from collections.abc import Callable, Sequence
from math import comb

import numpy as np
from scipy.stats import chi2

from falter.calibration.reading.readings import ReadVersion
from falter.calibration.statistics import mean, share_of
from falter.calibration.tables import table
from falter_anchors.assessment import Assessment, assess
from falter_anchors.evidence import Tier
from falter_anchors.risk.estimate import estimate_risk
from falter_anchors.risk.from_trace import token_measures
from falter_anchors.risk.profile import Profile, Sensitivity
from falter_anchors.trace.code_lines import code_lines

_Scores = dict[int, float]  # by row


class Assessor:
    def __init__(self, profile: Profile, sensitivity: Sensitivity) -> None:
        self._profile, self._sensitivity = profile, sensitivity
        self._seen: dict[tuple[object, Tier], Assessment] = {}

    def assessed(self, read: ReadVersion, tier: Tier = "trace") -> Assessment:
        if (read.draft, tier) not in self._seen:
            evidence = read.tiers[0 if tier == "trace" else -1]
            risk = estimate_risk(read.draft, evidence, self._profile, self._sensitivity)
            self._seen[read.draft, tier] = assess(read.draft, evidence, risk)
        return self._seen[read.draft, tier]

    def finds(self, read: ReadVersion | None, tier: Tier) -> bool:
        if read is None:
            return False
        rows = (
            read.draft.syntax.lines.line_of(f.span.start)
            for f in self.assessed(read, tier).findings
        )
        return any(row in read.faulty_rows for row in rows)


def _surprisal(read: ReadVersion, less_entropy: bool = False) -> _Scores:
    """Scores each line by its most surprising token."""
    measures = token_measures(read.draft)
    own = [s - less_entropy * e for s, e in zip(measures.surprisal, measures.entropy, strict=True)]
    return {
        line.row: max((own[step] for step in line.steps), default=0.0)
        for line in code_lines(read.draft)
    }


def _is_among(
    read: ReadVersion | None, scores: Callable[[ReadVersion], _Scores], count: int
) -> bool:
    """Whether the fault is among the `count` riskiest lines. An unread function is a miss."""
    own = scores(read) if read else {}
    riskiest = sorted(own, key=lambda row: -own[row])[:count]
    return bool(read and read.faulty_rows.intersection(riskiest))


def _chance(read: ReadVersion | None, count: int) -> float:
    rows = [each.row for each in code_lines(read.draft)] if read else []
    sound = sum(row not in read.faulty_rows for row in rows) if read else 0
    count = min(count, len(rows))
    return 1 - comb(sound, count) / comb(len(rows), count)


def describe_faults(assessor: Assessor, specimens: Sequence[Sequence[ReadVersion | None]]) -> str:
    faulty = [specimen[1] for specimen in specimens]
    twins = [(specimen[0], specimen[1]) for specimen in specimens]
    rankers: dict[str, Callable[[ReadVersion], _Scores]] = {
        "Falter": lambda read: assessor.assessed(read).risk_by_row(read.draft.syntax.lines),
        "Plain surprisal": _surprisal,
        "Surprisal less entropy": lambda read: _surprisal(read, less_entropy=True),
    }

    def overall(name: str, read: ReadVersion) -> float:
        """Scores a function. For the baselines, a sum tells twins apart better than a peak."""
        if name == "Falter":
            return assessor.assessed(read).risk
        measures = token_measures(read.draft)
        return sum(measures.surprisal) - ("entropy" in name) * sum(measures.entropy)

    hits = {
        (name, count): [_is_among(each, scores, count) for each in faulty]
        for name, scores in rankers.items()
        for count in (1, 3)
    }
    rows = []
    for name in rankers:
        riskier = (a and b and overall(name, b) > overall(name, a) for a, b in twins)
        rows.append([name, share_of(hits[name, 1]), share_of(hits[name, 3]), share_of(riskier)])
    chances = (mean([_chance(each, count) for each in faulty], ".1%") for count in (1, 3))
    rows.append(["A random line", *chances, "50%"])
    gains = (np.subtract(hits["Falter", n], hits["Plain surprisal", n], dtype=int) for n in (1, 3))
    points = (mean(100 * each, "+.1f") for each in gains)
    rows.append(["Falter over plain surprisal, in points", *points, ""])
    header = ["Trace tier", "The riskiest line is the fault"]
    header += ["Among three", "Riskier than its twin"]
    return f"{table(header, rows)}\n\n{_findings(assessor, specimens)}"


def _findings(assessor: Assessor, specimens: Sequence[Sequence[ReadVersion | None]]) -> str:
    sound = [specimen[0] for specimen in specimens if specimen[0]]
    was_run = any(specimen[1] and specimen[1].tiers[-1].trial for specimen in specimens)
    tiers: list[Tier] = ["trace", "execution"] if was_run else ["trace"]
    rows = [
        [
            f"Faulty functions with a finding on the fault, {tier} tier",
            share_of(assessor.finds(specimen[1], tier) for specimen in specimens),
        ]
        for tier in tiers
    ]
    warned = share_of(assessor.assessed(each).findings for each in sound)
    rows.append(["Sound twins with a finding, trace tier", warned])
    return table(["Findings", "Result"], rows)


def describe_mature(assessor: Assessor, specimens: Sequence[Sequence[ReadVersion | None]]) -> str:
    reads = [specimen[0] for specimen in specimens if specimen[0]]
    count, lines = (
        sum(len(assessor.assessed(e).findings) for e in reads),
        sum(e.lines for e in reads),
    )
    low, high = (chi2.ppf(0.025, 2 * count) if count else 0), chi2.ppf(0.975, 2 * count + 2)
    rate = f"{1000 * count / lines:.1f} ({500 * low / lines:.1f} to {500 * high / lines:.1f})"
    header = ["Functions", "Their lines", "Warnings", "In 1,000 lines (Poisson interval)"]
    return table(header, [[len(reads), lines, count, rate]])
