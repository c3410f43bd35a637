"""A logistic regression in which no feature may count against its own meaning.

That keeps a fit on a few hundred problems steady on other code, and its reasons true.
"""

from collections.abc import Sequence

import numpy as np
import xxhash
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from falter.calibration.statistics import Sample
from falter_anchors.risk.features import Values
from falter_anchors.risk.profile import Formula, Term

FOLDS = 5
PENALTY = 8.0  # on squared standardised weights
# A seen failure is rare or decisive, and should not be shrunk like a hint.
SEEN_FAILURES = ("failed_example", "failed_test", "undefined_name", "flaw")
_PROOFS = dict.fromkeys(SEEN_FAILURES, 0.02) | {"raises": 0.1}
_KINDS = ("own kind", "other kind")  # each may only raise the odds, so it takes two to shift them
_BIAS_PENALTY = 0.01  # keeps it finite where every case has one label


def fold_of(problem: str) -> int:
    return xxhash.xxh3_64_intdigest(problem.encode()) % FOLDS


def fit_formula(
    names: Sequence[str],
    cases: Sequence[Values],
    is_wrong: Sequence[bool],
    weights: Sequence[float],
    start: Formula | None = None,
) -> Formula:
    """The penalty holds each weight near that of `start`, or else near zero."""
    if not cases:
        return start or Formula(0.0, {})
    raw = np.array([[case[name] for name in names] for case in cases])
    usual = np.average(raw, axis=0, weights=weights)
    spread = np.sqrt(np.average((raw - usual) ** 2, axis=0, weights=weights)) + 1e-6
    inputs = np.column_stack([np.ones(len(raw)), (raw - usual) / spread])
    signs, counts = np.where(is_wrong, 1.0, -1.0), np.asarray(weights)
    shrinking = _PROOFS | dict.fromkeys(_KINDS, 0.01)
    penalties = np.array([_BIAS_PENALTY, *(PENALTY * shrinking.get(name, 1) for name in names)])

    known = [start.terms[name].weight if start and name in start.terms else 0 for name in names]
    centre = np.array([0, *(known * spread)])

    def loss(fitted: Sample) -> tuple[float, Sample]:
        margins, away = signs * (inputs @ fitted), fitted - centre
        slope = penalties * away - inputs.T @ (counts * signs * expit(-margins))
        return penalties @ away**2 / 2 - counts @ log_expit(margins), slope

    bounds = [(None, None), *[(0, None)] * len(names)]
    bias, *fitted = minimize(
        loss, np.zeros(len(bounds)), jac=True, bounds=bounds, method="L-BFGS-B"
    ).x
    terms = {
        name: Term(float(weight / scale), float(mean))
        for name, weight, scale, mean in zip(names, fitted, spread, usual, strict=True)
        if weight > 1e-3
    }
    return Formula(float(bias), terms)


def fit_beside(
    names: Sequence[str],
    cases: Sequence[Values],
    is_wrong: Sequence[bool],
    weights: Sequence[float],
    is_beside: Sequence[bool],
) -> Formula:
    """A formula for one kind of code. Cases of another kind inform its weights, not its odds."""
    if not any(is_beside):
        return fit_formula(names, cases, is_wrong, weights)
    own, other = (dict(zip(_KINDS, each, strict=True)) for each in ((1.0, 0.0), (0.0, 1.0)))
    marked = [e | (other if beside else own) for e, beside in zip(cases, is_beside, strict=True)]
    both = fit_formula([*names, *_KINDS], marked, is_wrong, weights)
    shift = Formula(both.bias, {n: t for n, t in both.terms.items() if n in _KINDS})
    return Formula(shift.log_odds(own), {n: t for n, t in both.terms.items() if n not in _KINDS})


def held_out_formulas(
    names: Sequence[str],
    cases: Sequence[Values],
    is_wrong: Sequence[bool],
    problems: Sequence[str],
    weights: Sequence[float] | None = None,
) -> list[Formula]:
    """For each case, a formula that never saw its problem."""
    folds, counts, formulas = [*map(fold_of, problems)], weights or [1.0] * len(cases), []
    for fold in range(FOLDS):
        kept = [n for n, each in enumerate(folds) if each != fold]
        own, labels = [cases[n] for n in kept], [is_wrong[n] for n in kept]
        formulas.append(fit_formula(names, own, labels, [counts[n] for n in kept]))
    return [formulas[fold] for fold in folds]


def held_out_scores(
    names: Sequence[str],
    cases: Sequence[Values],
    is_wrong: Sequence[bool],
    problems: Sequence[str],
    weights: Sequence[float] | None = None,
) -> list[float]:
    """Ranks the cases of all folds together, for an AUROC.

    Biases are left out. The more a fold has of the wrong cases, the lower the bias that the others
    give it, so that with them a feature which knows nothing would rank far below chance.
    """
    formulas = held_out_formulas(names, cases, is_wrong, problems, weights)
    return [sum(e.parts(case).values()) for e, case in zip(formulas, cases, strict=True)]
