"""A model gets the coarse rounding only if it is known to pass the fidelity gate with it."""

import json
from pathlib import Path

import numpy as np
import pytest

from falter import profiles
from falter.models.backend import Monitor
from falter.models.local.int8.processor import target
from falter.models.local.int8.store import PASS_WHEN_COARSE
from falter.models.local.load import load_engine
from falter.models.local.runner import Feed
from falter.settings import Settings
from tests.random_models import byte_fallback, save_model

pytestmark = pytest.mark.usefixtures("own_cache")


def load(folder):
    return load_engine(Settings(model=str(folder), device="cpu"), Monitor()).runner


def logits(runner):
    runner.forget()
    return runner.forward([Feed(0, np.arange(3, 20), 17)])


def test_an_unknown_model_gets_the_fine_rounding(tmp_path):
    runner = load(save_model(tmp_path / "SmolLM3-3B", "smollm3", byte_fallback()))
    assert runner.product == target().fine and not runner.product.has_short_sums
    assert "fine rounding" in runner.description


def test_only_the_default_models_weights_are_listed():
    shipped = Path(profiles.__file__).with_name("shipped") / "smollm3-3b.json"
    assert {json.loads(shipped.read_text())["subject"]["weights"]} == PASS_WHEN_COARSE


@pytest.mark.skipif(not target().coarse, reason="This processor has only the fine rounding.")
def test_both_roundings_run_in_one_process_each_on_weights_of_its_own(tmp_path, allow_coarse):
    folder = save_model(tmp_path / "model", "llama", byte_fallback())
    fine = load(folder)
    before = logits(fine)
    allow_coarse(folder)
    coarse = load(folder)
    assert "coarse rounding" in coarse.description
    assert 0 < np.linalg.norm(logits(coarse) - before) / np.linalg.norm(before) < 0.07
    np.testing.assert_array_equal(logits(fine), before)
