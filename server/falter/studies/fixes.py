"""Fits where in a function real fixes fall, on all the real bugs of the fit split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from falter.calibration.fitting.regression import FOLDS
from falter.calibration.reading.real import every_real_bug
from falter.calibration.statistics import Sample, mean, share_of
from falter.calibration.tables import table
from falter.cli.measuring import INTERVALS, Clones, Count, publish
from falter_anchors.risk.features import Values
from falter_anchors.risk.fix_sites import fix_shares, forms
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import given_draft

_PENALTY = 2.0  # on squared weights


@dataclass(frozen=True)
class Fixed:
    project: str
    lines: list[Values]
    is_changed: list[bool]


def _fixed(count: int, clones: Path | None) -> Iterator[Fixed]:
    for each in every_real_bug("fit", count, clones):
        syntax, function = each.function_of(version := each.versions[0])
        if function:
            task = body_task(syntax, function)
            code = code_lines(given_draft(task, task.span.of(task.source)))
            if any(is_changed := [line.row in version.faulty_rows for line in code]):
                yield Fixed(each.id.partition("@")[0], forms(code), is_changed)


def fit(cases: Sequence[Fixed]) -> Values:
    """A conditional logit: the lines of a function compete, and any changed one is a hit."""
    names = [*cases[0].lines[0]]
    tables = [np.array([[line[n] for n in names] for line in e.lines], float) for e in cases]

    def loss(weights: Sample) -> tuple[float, Sample]:
        total, slope = _PENALTY * weights @ weights, 2 * _PENALTY * weights
        for lines, case in zip(tables, cases, strict=True):
            shares = softmax(lines @ weights)
            hits = shares * case.is_changed
            total, slope = total - np.log(hits.sum()), slope + (shares - hits / hits.sum()) @ lines
        return float(total), slope

    weights = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(each), 2) for name, each in zip(names, weights, strict=True)}


def describe(cases: Sequence[Fixed]) -> str:
    projects = sorted({each.project for each in cases})
    folds = [projects.index(each.project) % FOLDS for each in cases]
    fits = {n: fit([e for e, own in zip(cases, folds, strict=True) if own != n]) for n in {*folds}}
    hits = np.array(
        [
            each.is_changed[np.argmax(fix_shares(each.lines, fits[fold]))]
            for each, fold in zip(cases, folds, strict=True)
        ]
    )
    chance = np.array([np.mean(each.is_changed) for each in cases])
    figures = {
        "The likeliest line is the bug": share_of(hits),
        "A random line is": mean(chance, ".1%"),
        "The gain, in points": mean(100 * (hits - chance), "+.1f"),
    }
    header = [f"{len(cases)} bugs of {len(projects)} projects, held out by project", "Result"]
    return f"{table(header, figures.items())}\n\n```python\nWEIGHTS = {fit(cases)}\n```"


def command(clones: Clones = None, problems: Count = 1000) -> None:
    """Fits which lines real fixes change, by their form alone. Needs no model."""
    publish("Where fixes fall", INTERVALS, describe([*_fixed(problems, clones)]))
