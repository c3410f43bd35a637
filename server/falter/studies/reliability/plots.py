"""The study's picture: what each threshold would catch, and whether the risks are honest."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from falter.calibration.statistics import Sample
from falter.errors import FalterError
from falter.studies.reliability.groups import COLUMNS, CaseGroups
from falter.studies.reliability.sections import calibration_curve

# Okabe and Ito's colours, which colour-blind readers can tell apart, each with its own marker.
_STYLES = dict(
    zip(
        COLUMNS,
        [("#0072B2", "o"), ("#E69F00", "s"), ("#009E73", "^"), ("#CC79A7", "D")],
        strict=True,
    )
)


def require_plotting() -> None:
    if find_spec("matplotlib") is None:
        raise FalterError("--plot needs matplotlib. Install Falter with its `plots` extra.")


def draw(groups: CaseGroups, title: str, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4.6), layout="constrained")
    figure.suptitle(title)
    functions, lines, honesty = figure.subplots(1, 3)
    wrong = groups.of_first.is_wrong
    for column, (colour, marker) in _STYLES.items():
        verdicts = [each.verdicts[column] for each in groups.first]
        functions.plot(*_roc([each.risk for each in verdicts], wrong), color=colour)
        warned = np.array([bool(each.findings["balanced"]) for each in verdicts])
        functions.plot(*_rates(warned, wrong), marker, color=colour, markersize=9, mec="black")
        risks = [risk for each in groups.lined for risk in each.verdicts[column].lines]
        lines.plot(*_roc(risks, groups.of_lines.is_wrong), color=colour)
        curve = np.array(calibration_curve(groups, column))
        honesty.plot(
            curve[:, 0], curve[:, 1] / curve[:, 2], marker=marker, color=colour, label=column
        )
    length = [each.baselines["Length"] for each in groups.first]
    functions.plot(*_roc(length, wrong), "--", color="grey", label="length alone")
    functions.set(title="Functions (marks: the warnings at balanced)")
    functions.set(xlabel="Share of correct ones warned of", ylabel="Share of wrong ones warned of")
    lines.set(
        title="Lines", xlabel="Share of correct ones marked", ylabel="Share of wrong ones marked"
    )
    honesty.set(title="Calibration, by fifths", xlabel="Risk", ylabel="Share that is wrong")
    for axes in (functions, lines, honesty):
        axes.plot([0, 1], [0, 1], ":", color="lightgrey", zorder=0)
    functions.legend(loc="lower right", frameon=False)
    honesty.legend(loc="upper left", frameon=False)
    try:
        figure.savefig(path, dpi=110)
    except (OSError, ValueError) as error:
        raise FalterError(f"Cannot write {path}: {error}. Name a .png or .svg file.") from error


def _rates(warned: np.ndarray, is_wrong: np.ndarray) -> tuple[float, float]:
    false, true = (warned[side].sum() / max(side.sum(), 1) for side in (~is_wrong, is_wrong))
    return false, true


def _roc(scores: list[float], is_wrong: np.ndarray) -> Sample:
    values = np.array(scores)
    return np.array(
        [_rates(values >= each, is_wrong) for each in [np.inf, *np.unique(values)[::-1]]]
    ).T
