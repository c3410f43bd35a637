import numpy as np
import pytest
from scipy.special import expit

from falter.calibration.fitting.probing import fit_probe
from falter.calibration.fitting.regression import FOLDS, fit_formula
from falter.calibration.fitting.rows import CaseFeatures, CaseRow, CaseStates
from falter.calibration.fitting.thresholds import set_thresholds
from falter.calibration.fitting.tiers import cross_probe
from falter.calibration.statistics import ProblemBootstrap


def test_the_regression_finds_known_weights_and_none_of_the_wrong_sign():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(4000, 2)) * [3, 1] + [5, 0]
    is_wrong = random.random(4000) < expit(0.5 * (inputs[:, 0] - 5) - inputs[:, 1] / 4 + 1)
    formula = fit_formula(
        "ab", [dict(zip("ab", row, strict=True)) for row in inputs], is_wrong, np.ones(4000)
    )
    assert list(formula.terms) == ["a"]
    assert (formula.terms["a"].weight, formula.bias) == pytest.approx((0.5, 1), abs=0.08)


@pytest.mark.parametrize("signal", [0.0, 0.6])
def test_a_probe_finds_the_depth_with_a_signal_and_scores_chance_without_one(signal):
    random = np.random.default_rng(0)
    is_wrong, folds = random.random(400) < 0.5, np.arange(400) % FOLDS
    states = random.normal(size=(400, 3, 300)).astype(np.float32)
    states[:, 1, :30] += signal * is_wrong[:, None]
    fitted = fit_probe(states, is_wrong.astype(float), folds)
    scores = np.array([each.scores(states) for each in fitted.held_out])[folds, np.arange(400)]
    auroc = ProblemBootstrap(list(map(str, range(400))), is_wrong).auroc(scores).value
    assert (fitted.probe.depth == 1 and auroc > 0.9) if signal else auroc < 0.6


def test_a_probe_never_scores_a_problem_that_it_has_seen():
    random, rows = np.random.default_rng(0), []
    for problem in map(str, range(150)):  # a state tells the problem, and a label is a coin's toss
        state, is_wrong = random.normal(size=(1, 200)).astype(np.float32), random.random() < 0.5
        states = CaseStates(state, state, state[None])
        rows += [
            CaseRow(problem, "sample", is_wrong, [is_wrong], CaseFeatures({}, [{}]), {}, states)
        ] * 3
    function, _, probed = cross_probe(rows)
    outcomes = ProblemBootstrap([row.problem for row in rows], [row.is_wrong for row in rows])
    assert outcomes.auroc(function.scores(np.stack([r.states.function for r in rows]))).value > 0.9
    assert outcomes.auroc([row.features.function["probe"] for row in probed]).value < 0.65
    assert outcomes.auroc([row.features.lines[0]["probe"] for row in probed]).value < 0.65


def test_each_sensitivity_reaches_its_precision():
    random = np.random.default_rng(0)
    risks = random.random(5000)
    is_wrong = random.random(5000) < risks
    found = set_thresholds("trace", risks, is_wrong, np.zeros(5000, bool))
    # With even, honest risks, warning from r on has the precision (1 + r) / 2.
    assert [each.risk for each in found.values()] == pytest.approx([0.8, 0.61, 0.33], abs=0.04)


def test_a_model_that_is_mostly_wrong_does_not_get_everything_warned_of():
    risks, is_wrong = np.linspace(0.5, 0.99, 400), np.arange(400) % 10 > 0
    assert set_thresholds("trace", risks, is_wrong, risks > 1)["balanced"].false_alarms <= 0.15
