import numpy as np
import pytest

from falter.calibration.statistics import (
    ProblemBootstrap,
    association,
    chi_squared,
    holm,
    mcnemar,
    ratio,
    share,
    signed_rank,
)

YES, NO = [True], [False]


def test_the_statistics_match_known_values():
    assert share(8, 10) == "8/10 = 80.0% (49.0% to 94.3%)"
    assert ratio([2, 4], [1, 2]) == "2.00 (2.00 to 2.00)"


def test_the_figures_match_known_values():
    outcomes = ProblemBootstrap(list("aabbc"), [True, False, True, False, False])
    scores = [0.9, 0.8, 0.3, 0.3, 0.1]
    assert outcomes.auroc(scores).value == 4.5 / 6
    assert (outcomes.auroc_within(scores).value, outcomes.pairs_within) == (0.75, (2, 2))
    assert outcomes.brier_skill([0.4] * 5).value == pytest.approx(0)
    assert f"{outcomes.brier_skill(outcomes.is_wrong)}" == "1.00 (1.00 to 1.00)"
    assert f"{ProblemBootstrap(['a'], [True]).auroc([1])}" == "none to count"


def test_intervals_resample_problems_and_not_their_answers():
    is_wrong = np.arange(20) % 2 == 0
    scores = np.random.default_rng(0).random(20) + is_wrong / 3
    names = list(map(str, range(20)))
    once = ProblemBootstrap(names, is_wrong).auroc(scores)
    assert ProblemBootstrap(names * 9, np.tile(is_wrong, 9)).auroc(np.tile(scores, 9)) == once
    assert once.low < once.value < once.high


def test_the_gain_in_auroc_is_paired():
    outcomes = ProblemBootstrap(list("abcdefgh"), YES * 4 + NO * 4)
    fair, perfect = np.array([8, 7, 6, 1, 5, 4, 3, 2]), -np.arange(8)
    assert outcomes.auroc_gain(perfect, fair).value == 0.25
    assert f"{outcomes.auroc_gain(fair, fair)}" == "0.00 (0.00 to 0.00)"


def test_the_tests_give_textbook_values():
    assert mcnemar(YES * 9 + NO * 11, NO * 9 + YES + NO * 10) == (9, 1, pytest.approx(22 / 1024))
    assert mcnemar(YES, YES) == (0, 0, 1.0)
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert chi_squared([YES * 10 + NO * 20, YES * 20 + NO * 10]) == "χ²(1) = 6.67, p = 0.010"
    assert "rough" in chi_squared([YES + NO, NO * 2]) and "no test" in chi_squared([NO, NO])


def test_the_rank_test_and_the_association_match_worked_examples():
    assert signed_rank([1, 2, 3, 4, 5, 0]) == "p = 0.062, r = 0.90; 5 of 6 pairs differ"
    pairs = [("a", True)] * 30 + [("a", False)] * 10 + [("b", True)] * 10 + [("b", False)] * 30
    assert association(pairs) == "V = 0.500, p = 7.7e-06, n = 80"
    assert association(pairs[::10]).endswith("too few for this test")
    assert (
        ProblemBootstrap(list("abcd"), [0, 0, 1, 1]).auroc_gain([1, 2, 3, 4], [1, 3, 2, 4]).value
        == 0.25
    )
