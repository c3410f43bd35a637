import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from falter_anchors.trace.signals import Signal, find_spikes, measure, summarise, timing
from tests.scripted import step


def test_two_steps_worked_by_hand():
    first, second = measure([step(("a", 0.6), ("b", 0.2)), step(("b", 0.4), ("c", 0.4))])
    # q1 = (3/4, 1/4, 0) and q2 = (0, 1/2, 1/2), so their mean is (3/8, 3/8, 1/4).
    assert first.entropy == pytest.approx(0.562335, abs=1e-6)
    assert first.differential == pytest.approx(0.6)
    assert first.margin == pytest.approx(math.log(3))
    assert first.divergence == first.turnover == 0
    assert second.divergence == pytest.approx(1.082196 - (0.562335 + 0.693147) / 2, abs=1e-6)
    assert second.instability == pytest.approx(0.454455 + 0.693147, abs=1e-6)
    assert second.turnover == pytest.approx(2 / 3)
    assert second.differential == 1


chances = st.dictionaries(st.sampled_from("abcdefgh"), st.floats(1e-9, 0.125), min_size=1)


@given(chances, chances)
def test_entropy_and_divergence_match_scipy(before, after):
    signal = measure([step(*before.items()), step(*after.items())])[1]
    p, q = (np.array([each.get(key, 0) for key in "abcdefgh"]) for each in (before, after))
    assert signal.entropy == pytest.approx(entropy(q), abs=1e-9)
    assert signal.divergence == pytest.approx(np.nan_to_num(jensenshannon(p, q)) ** 2, abs=1e-9)


def signals(entropies, differential=0.0):
    return [Signal(h, differential, 0.5, 5 - h, h / 10) for h in entropies]


def test_the_summary_takes_the_earliest_peak():
    summary = summarise(signals([0.2, 0.4, 0.6, 0.1, 0.1, 1.0, 3.0, 3.0, 0, 0]), window=3)
    assert (summary.strength, summary.window_strength) == (3.5, 1.1)
    assert (summary.peak, summary.peak_position, summary.timing) == (6, 0.7, "late")
    assert (summary.margin_drop, summary.peak_turnover) == (2.0, 0.3)
    assert summary.early_entropy == pytest.approx(0.325)  # the first four of ten


def test_timing_classes_have_the_papers_bounds():
    assert list(map(timing, (0.24, 0.25, 0.5, 0.51))) == ["early", "middle", "middle", "late"]


def test_neighbouring_spikes_merge():
    assert find_spikes(signals([0] * 20 + [2, 2] + [0] * 20 + [2])) == [
        range(20, 22),
        range(42, 43),
    ]


def test_a_spike_must_pass_the_floor_and_stand_out():
    assert find_spikes(signals([0] * 20 + [0.9])) == []
    assert find_spikes(signals([2] * 20)) == []
    assert find_spikes([]) == []


def test_a_near_tie_spikes_though_its_entropy_is_low():
    assert find_spikes(signals([0] * 20) + signals([0.69], differential=0.95)) == [range(20, 21)]
