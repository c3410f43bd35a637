"""The runners that go through transformers reuse their work, and give the model's own logits."""

import numpy as np
import pytest
import torch

from falter.models.backend import Monitor
from falter.models.local.engine import Engine
from falter.models.local.plain import PlainRunner
from falter.models.local.pooled import PooledRunner, can_pool
from falter.models.local.pretrained import window_of
from falter.models.local.runner import Feed
from tests.random_models import random_model

SMALL = {"hidden_size": 64, "intermediate_size": 64, "head_dim": 16}
SLIDING = {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}
HYBRID = {
    "layer_types": ["linear_attention", "full_attention"],
    **{"linear_key_head_dim": 8, "linear_value_head_dim": 8},
    **{"linear_num_key_heads": 2, "linear_num_value_heads": 2},
}
MODELS = {
    "mistral": {"sliding_window": 8},
    "gemma3_text": SLIDING,
    "phi3": {"sliding_window": 262144},
    "starcoder2": {"sliding_window": 8},
    "qwen3_5_text": HYBRID,
    "lfm2": {"layer_types": ["conv", "full_attention"]},
    "mamba": {"initializer_range": 0.5},
}
FIRST = np.random.default_rng(0).integers(2, 1000, 400).tolist()
SECOND = FIRST[:340] + FIRST[:60]


def reader(model_type):
    """Scores the last 40 tokens of a text, and says how many tokens and logits that took."""
    model = random_model(model_type, **SMALL | MODELS[model_type])
    engine = Engine("tiny", None, PlainRunner(model), 512, "base")

    def read(tokens):
        truth, fed, made = model(torch.tensor([tokens])).logits[0, -40:], [], []
        embed, unembed = model.get_input_embeddings(), model.get_output_embeddings()
        with (
            embed.register_forward_hook(lambda _, given, out: fed.append(out.shape[1])),
            unembed.register_forward_hook(lambda _, given, out: made.append(out.shape[1])),
        ):
            found = np.concatenate(list(engine.read(tokens, 40, Monitor())))
        assert np.linalg.norm(found - truth.numpy()) < 1e-4 * np.linalg.norm(truth)
        return sum(fed), max(made)

    return read


@pytest.mark.parametrize("model_type", ["mistral", "gemma3_text", "phi3", "starcoder2"])
def test_a_sliding_window_does_not_prevent_reusing_a_prefix(model_type):
    read = reader(model_type)
    assert read(FIRST) == (400, 40)
    assert read(SECOND) == (60, 40)


@pytest.mark.parametrize("model_type", ["qwen3_5_text", "lfm2", "mamba"])
def test_a_recurrent_model_reads_each_token_once(model_type):
    read = reader(model_type)
    assert read(FIRST) == (400, 40)
    assert read(SECOND)[0] <= (400 if model_type == "mamba" else 160)


def test_a_cache_that_forgets_before_several_tokens_gets_the_text_whole():
    model = random_model("lfm2", **SMALL | MODELS["lfm2"])
    convolution = model.model.layers[0].conv

    def forget(module, arguments, options):
        if options["hidden_states"].shape[1] > 1:
            return arguments, {
                k: None if "cache" in k or "past" in k else v for k, v in options.items()
            }

    convolution.register_forward_pre_hook(forget, with_kwargs=True)
    assert PlainRunner(model).chunk > 512


def test_the_window_ends_where_longrope_would_change_its_frequencies():
    rope = {"rope_type": "longrope", "short_factor": [1.0] * 8, "long_factor": [4.0] * 8}
    model = random_model("phi3", **SMALL, rope_parameters=rope, original_max_position_embeddings=64)
    assert window_of(model.config) == 64


@pytest.mark.parametrize(
    ("model_type", "changes"),
    [
        ("llama", {"attention_bias": True, "mlp_bias": True}),
        ("qwen3", {}),
        ("smollm3", {"num_hidden_layers": 4}),
        ("granite", {"logits_scaling": 4.0, "embedding_multiplier": 3.0}),
    ],
)
def test_the_pooled_runner_matches_float32(model_type, changes):
    model = random_model(model_type, **SMALL | changes)
    assert can_pool(model.config)
    runner, texts = PooledRunner(model), [FIRST[:50], FIRST[:30] + FIRST[:25]]
    found = runner.forward([Feed(key, np.array(text), 20) for key, text in enumerate(texts)])
    truth = torch.cat([model(torch.tensor([text])).logits[0, -20:] for text in texts])
    np.testing.assert_allclose(found, truth, atol=1e-4)


def test_a_model_with_a_sliding_window_is_not_pooled():
    assert not can_pool(random_model("qwen3", **SMALL | SLIDING, use_sliding_window=True).config)


def test_an_overflow_does_not_spoil_the_pool_for_later_requests():
    model = random_model("llama", **SMALL)
    model.get_input_embeddings().weight[5] = torch.inf
    runner = PooledRunner(model)
    assert np.isnan(runner.forward([Feed(0, np.array([4, 6, 5, 7]), 1)])).all()
    runner.release(0)
    found = runner.forward([Feed(1, np.array([8, 9]), 1)])
    np.testing.assert_allclose(found, model(torch.tensor([[8, 9]])).logits[0, -1:], atol=1e-4)
