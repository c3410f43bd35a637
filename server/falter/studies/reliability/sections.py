"""The study's tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from falter.calibration.fitting.rows import CaseFeatures, CaseRow
from falter.calibration.statistics import Estimate, share_of
from falter.calibration.tables import side_by_side, table
from falter.studies.reliability.groups import COLUMNS, SENSITIVITIES, CaseGroups, ScoredCase
from falter_anchors.evidence import TIERS, Tier
from falter_anchors.risk.estimate import FUNCTION, LINE
from falter_anchors.risk.features import Feature
from falter_anchors.risk.profile import TierModel

_HEADINGS = [each.capitalize() for each in COLUMNS]
_BINS = 5


def _risk(column: str, case: ScoredCase) -> float:
    return case.verdicts[column].risk


def _tier_measures(groups: CaseGroups, column: str) -> Iterable[tuple[str, Estimate]]:
    risk = partial(_risk, column)

    def lines(case: ScoredCase) -> list[float]:
        return case.verdicts[column].lines

    return {
        "Function is wrong: AUROC": groups.pooled(risk),
        "The same, within problems": groups.within(risk),
        "The same, among samples only": groups.within_samples(risk),
        "Brier skill over the base rate": groups.brier_skill(risk),
        "Line is wrong: AUROC": groups.line_auroc(lines),
        "The same, by the function's risk alone": groups.line_auroc(
            lambda case: [risk(case)] * len(case.line_baselines)
        ),
        "The same, within wrong functions": groups.within_functions(lines),
        "The riskiest of several lines is a wrong one": groups.top_line(lines),
        "The same, where search found the repair": groups.top_line(lines, "edit"),
    }.items()


def tiers(groups: CaseGroups) -> str:
    pairs, problems = groups.of_answers.pairs_within
    counts = (
        f"Pooled figures count {len(groups.first)} first answers, of which "
        f"{groups.of_first.is_wrong.sum()} are wrong. Within problems there are {pairs} pairs of a "
        f"wrong and a right answer, from {problems} problems. Line figures count "
        f"{len(groups.of_lines)} lines ({groups.of_lines.is_wrong.sum()} wrong), of the correct "
        f"answers and the {len(groups.repaired)} wrong ones with a small repair. "
        f"{sum('shown' in each.row.executed for each in groups.first)} first answers could be run; "
        "the others keep their agreement risk."
    )
    columns = (_tier_measures(groups, column) for column in COLUMNS)
    return f"{counts}\n\n{side_by_side(['Measure', *_HEADINGS], columns)}"


def warnings(groups: CaseGroups) -> str:
    wrong, rows = groups.of_first.is_wrong, []
    for column in COLUMNS:
        for name in SENSITIVITIES:
            warned = np.array([bool(each.verdicts[column].findings[name]) for each in groups.first])
            placed = [
                (each.row.wrong_lines or [])[number]
                for each in groups.repaired
                for _, number in each.verdicts[column].findings[name]
                if number is not None
            ]
            shares = [warned[wrong], warned[~wrong], wrong[warned], np.array(placed)]
            rows.append([column, name, *map(share_of, shares)])
    header = ["Evidence", "Sensitivity", "Wrong functions warned of", "Correct functions warned of"]
    header += ["Precision", "Marks that are on a wrong line, where that is known"]
    codes = [[each, _tally(groups, each, True), _tally(groups, each, False)] for each in COLUMNS]
    by_code = table(["Findings at balanced", "On wrong functions", "On correct functions"], codes)
    return f"{table(header, rows)}\n\n{by_code}"


def _tally(groups: CaseGroups, column: str, is_wrong: bool) -> str:
    own = [each.verdicts[column] for each in groups.first if each.row.is_wrong == is_wrong]
    codes = [code for each in own for code, _ in each.findings["balanced"]]
    return ", ".join(f"{count} {code}" for code, count in Counter(codes).most_common()) or "none"


def calibration_curve(groups: CaseGroups, column: str) -> list[tuple[float, int, int]]:
    """For equal-sized groups by risk: the mean risk, how many are wrong, and how many there are."""
    risks = np.array([_risk(column, each) for each in groups.first])
    fifths = np.array_split(np.argsort(risks, kind="stable"), min(_BINS, len(risks)))
    return [
        (float(risks[g].mean()), int(groups.of_first.is_wrong[g].sum()), len(g)) for g in fifths
    ]


def calibration(groups: CaseGroups) -> str:
    curves = [
        [f"{risk:.0%}: {wrong}/{count} = {wrong / count:.0%}" for risk, wrong, count in curve]
        for curve in (calibration_curve(groups, column) for column in COLUMNS)
    ]
    rows = [[str(n), *cells] for n, cells in enumerate(zip(*curves, strict=True), 1)]
    words = "Fifths by risk. A cell gives the mean risk, and then the share that is wrong."
    return f"{words}\n\n{table(['Fifth', *_HEADINGS], rows)}"


def _fullest(row: CaseRow) -> CaseFeatures:
    return row.executed.get("shown", row.features)


def function_signals(groups: CaseGroups) -> str:
    def row(name: str, tier: str, score: Callable[[ScoredCase], float]) -> list[str]:
        return [name, tier, f"{groups.pooled(score)}", f"{groups.within(score)}"]

    rows = [
        row(n, "baseline", partial(lambda n, e: e.baselines[n], n))
        for n in groups.first[0].baselines
    ]
    for name, feature in _measured(FUNCTION, [_fullest(e.row).function for e in groups.first]):
        score = partial(lambda name, each: _fullest(each.row).function.get(name, 0.0), name)
        rows.append(row(f"`{name}`", feature.tier, score))
    return table(["Signal", "Tier", "Pooled AUROC", "Within problems"], rows)


def line_signals(groups: CaseGroups) -> str:
    def row(name: str, tier: str, scores: Callable[[ScoredCase], list[float]]) -> list[str]:
        return [name, tier, f"{groups.line_auroc(scores)}", f"{groups.top_line(scores)}"]

    rows = [
        row(name, "baseline", partial(lambda n, e: [v[n] for v in e.line_baselines], name))
        for name in groups.first[0].line_baselines[0]
    ]
    for name, feature in _measured(LINE, [v for e in groups.first for v in _fullest(e.row).lines]):
        scores = partial(lambda n, each: [v.get(n, 0.0) for v in _fullest(each.row).lines], name)
        rows.append(row(f"`{name}`", feature.tier, scores))
    return table(["Signal", "Tier", "AUROC", "The highest line is a wrong one"], rows)


def _measured(
    features: dict[str, Feature[Any]], cases: Sequence[dict[str, float]]
) -> list[tuple[str, Feature[Any]]]:
    return [(name, each) for name, each in features.items() if any(name in case for case in cases)]


def variants(groups: CaseGroups, fits: dict[str, dict[Tier, TierModel]]) -> str:
    def seen(
        fit: dict[Tier, TierModel], tier: Tier, row: CaseRow
    ) -> tuple[TierModel, CaseFeatures]:
        if tier == "execution" and "shown" in row.executed:
            return fit[tier], row.executed["shown"]
        return fit["trace" if tier == "trace" else "agreement"], row.features

    def risk(fit: dict[Tier, TierModel], tier: Tier, case: ScoredCase) -> float:
        model, features = seen(fit, tier, case.row)
        return model.function.probability(features.function)

    def lines(fit: dict[Tier, TierModel], tier: Tier, case: ScoredCase) -> list[float]:
        model, features = seen(fit, tier, case.row)
        return [risk(fit, tier, case) * model.line.probability(each) for each in features.lines]

    rows = []
    for tier in TIERS:
        for name, fit in fits.items():
            score, scores = partial(risk, fit, tier), partial(lines, fit, tier)
            figures = [f(score) for f in (groups.pooled, groups.within, groups.brier_skill)]
            figures += [groups.line_auroc(scores), groups.top_line(scores)]
            rows.append([tier, name, *figures])
    header = ["Evidence", "Profile", "Pooled AUROC", "Within problems", "Brier skill", "Line AUROC"]
    return table([*header, "The riskiest line is wrong"], rows)
