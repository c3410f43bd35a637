"""Fits the weights with which excerpts are ranked, on bodies that are known."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from falter.calibration.statistics import Sample
from falter.evidence.context.relevance import Relevance
from falter.evidence.context.scene import Scene
from falter_anchors.syntax.symbols import names_in

_TOKEN = re.compile(r"\w+|[^\w\s]")
PHRASE_TOKENS = 4
_PENALTY = 0.5

Row = tuple[Mapping[str, float], float]


def phrases_in(text: str) -> set[tuple[str, ...]]:
    tokens = _TOKEN.findall(text.replace("'", '"'))
    return set(zip(*(tokens[n:] for n in range(PHRASE_TOKENS)), strict=False))


def likeness_rows(scene: Scene, body: str) -> list[Row]:
    """For each function in reach, its features and the share of the body's phrases in it."""
    relevance, phrases = Relevance(scene), phrases_in(body)
    return [
        (
            relevance.likeness_features(each),
            len(phrases & phrases_in(each.symbol.body)) / len(phrases),
        )
        for each in scene.found
        if phrases and each.symbol in relevance.likeness
    ]


def use_rows(scene: Scene, body: str) -> list[Row]:
    """For each name in reach, its features and whether the body uses it."""
    relevance, used = Relevance(scene), names_in(body)
    rows: list[Row] = [
        (relevance.use_features(each.symbol.name, each), each.symbol.name in used)
        for each in scene.found
        if each.tie != "none"
    ]
    names = (name for _, _, names in scene.own.import_lines for name in names)
    return rows + [(relevance.use_features(each), each in used) for each in names]


def fit(rows: Sequence[Row]) -> dict[str, float]:
    """A logistic regression, whose targets may be shares."""
    names = list(dict.fromkeys(name for features, _ in rows for name in features))
    values = np.array([[features.get(name, 0) for name in names] for features, _ in rows], float)
    wanted = np.array([each for _, each in rows], float)
    penalty = _PENALTY * np.array([name != "base" for name in names]) * wanted[wanted > 0].mean()

    def loss(weights: Sample) -> tuple[float, Sample]:
        odds = values @ weights
        total = (np.logaddexp(0, odds) - wanted * odds).sum() + penalty @ weights**2
        return total, values.T @ (expit(odds) - wanted) + 2 * penalty * weights

    found = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(each), 1) for name, each in zip(names, found, strict=True)}
