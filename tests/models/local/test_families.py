"""Each family on the int8 kernels, against transformers in float32."""

import json

import numpy as np
import pytest
import torch
import transformers

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.local.families import FAMILIES
from falter.models.local.int8.processor import target
from falter.models.local.load import load_engine
from falter.models.local.pretrained import read_model
from falter.models.local.runner import Feed
from falter.settings import Settings
from tests.models.local import elsewhere
from tests.models.local.agreement import QUICK, THOROUGH, disagreement, tolerance
from tests.random_models import ARCHITECTURES, byte_fallback, round_weights, save_model

pytestmark = pytest.mark.usefixtures("own_cache")
TEXT_MODELS = sorted(FAMILIES.keys() - {"gemma3"})
TOLERANCE = tolerance(target().fine)
SCALINGS = {
    "linear": {"factor": 4.0},
    "llama3": {
        "factor": 8.0,
        "low_freq_factor": 1.0,
        "high_freq_factor": 4.0,
        "original_max_position_embeddings": 64,
    },
    "yarn": {"factor": 4.0, "original_max_position_embeddings": 128},
    "longrope": {
        "short_factor": np.linspace(1, 5, 32).tolist(),
        "long_factor": [9.0] * 32,
        "original_max_position_embeddings": 256,
    },
}


@pytest.fixture(scope="module")
def tokenizer():
    return byte_fallback()


@pytest.fixture(scope="module")
def precise():
    """The kernels with 16-bit activations, whose rounding is too fine to hide a small fault."""
    with elsewhere.kernels("NEON") as guest:
        yield guest


def load(folder):
    return load_engine(Settings(model=str(folder), device="cpu", threads=3), Monitor())


def int8_runner(folder):
    runner = load(folder).runner
    assert runner.precision == "int8"
    return runner


def rope(kind, **settings):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 1e4, **settings}}


@pytest.mark.parametrize("family", TEXT_MODELS)
def test_each_family_gives_transformers_logits(tmp_path, tokenizer, precise, allow_coarse, family):
    folder = save_model(tmp_path, family, tokenizer)
    runner, model = int8_runner(folder), read_model(folder, torch.float32)
    lengths = THOROUGH if family == "qwen2" else QUICK
    assert disagreement(runner, model, lengths) < TOLERANCE
    assert disagreement(precise.load(folder), model, QUICK) < tolerance(precise.product)
    allow_coarse(folder)
    coarse = int8_runner(folder)
    assert disagreement(coarse, model, lengths) < tolerance(coarse.product)


@pytest.mark.parametrize("is_coarse", [False, True])
@pytest.mark.parametrize("family", ["qwen3", "gemma3_text", "mistral"])
def test_a_rows_numbers_do_not_depend_on_the_rows_beside_it(
    tmp_path, tokenizer, allow_coarse, family, is_coarse
):
    folder = save_model(tmp_path, family, tokenizer)
    if is_coarse:
        allow_coarse(folder)
    runner, tokens = int8_runner(folder), np.arange(3, 48)
    together = runner.forward([Feed(1, tokens[::-1], 2), Feed(0, tokens, len(tokens))])[2:]
    runner.forget()
    alone = [runner.forward([Feed(0, tokens[: n + 1], 1)])[0] for n in range(len(tokens))]
    np.testing.assert_array_equal(together, alone)


@pytest.mark.parametrize("kind", SCALINGS)
def test_each_scaling_of_rope_is_applied(tmp_path, tokenizer, precise, kind):
    folder = save_model(tmp_path / "scaled", "llama", tokenizer, **rope(kind, **SCALINGS[kind]))
    unscaled = save_model(tmp_path / "plain", "llama", tokenizer)
    runner = precise.load(folder)
    assert disagreement(runner, read_model(folder, torch.float32), QUICK) < tolerance(
        runner.product
    )
    assert disagreement(runner, read_model(unscaled, torch.float32), QUICK) > 0.3


@pytest.mark.parametrize(
    ("settings", "window"),
    [(rope("longrope", **SCALINGS["longrope"]), 256), (rope("dynamic", factor=4.0), 512)],
)
def test_the_window_ends_where_rope_would_change(tmp_path, tokenizer, settings, window):
    folder = save_model(tmp_path, "llama", tokenizer, **settings)
    engine = load(folder)
    assert (engine.quantisation, engine.capabilities.window) == ("int8", window)
    model = read_model(folder, torch.float32)
    assert disagreement(engine.runner, model, [window - 40]) < TOLERANCE


def test_gemmas_text_model_is_found_beside_its_vision_tower(tmp_path, tokenizer):
    vision = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config = transformers.Gemma3Config(
        text_config=ARCHITECTURES["gemma3_text"] | {"vocab_size": len(tokenizer)},
        vision_config=vision | {"num_attention_heads": 1, "image_size": 16, "patch_size": 4},
        mm_tokens_per_image=4,
    )
    torch.manual_seed(0)
    model = transformers.Gemma3ForConditionalGeneration(config).eval()
    round_weights(model)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert disagreement(int8_runner(tmp_path), model, QUICK) < TOLERANCE


@pytest.mark.parametrize(
    ("family", "option"),
    [
        ("gemma3_text", {"final_logit_softcapping": 3.0}),
        ("llama", {"hidden_act": "relu"}),
        ("llama", {"head_dim": 96}),
    ],
)
def test_an_option_that_the_kernels_lack_goes_to_transformers(tmp_path, tokenizer, family, option):
    assert load(save_model(tmp_path, family, tokenizer, **option)).quantisation == "float32"


def test_weights_of_another_shape_than_the_config_gives_are_refused(tmp_path, tokenizer):
    file = save_model(tmp_path, "llama", tokenizer) / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"intermediate_size": 256}))
    with pytest.raises(FalterError, match=r"gate_proj\.weight has the shape \(192, 128\)"):
        load(tmp_path)
