"""Models that are missing, damaged or too large."""

import json

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

from falter.errors import FalterError
from falter.models.backend import Monitor, Prompt, Request
from falter.models.files import DEFAULT_MODEL, MODEL_SIZES, local_path
from falter.models.local.load import load_engine
from falter.models.local.pooled import PooledRunner
from falter.models.local.runner import Feed
from falter.models.local.sampling import Distribution
from falter.settings import Settings
from tests.random_models import byte_fallback, byte_level, random_model, save_model


@pytest.fixture
def folder(tmp_path, own_cache):
    return save_model(tmp_path / "model", "llama", byte_fallback())


def load(folder, **settings):
    return load_engine(Settings(model=str(folder), device="cpu", **settings), Monitor())


def logits(folder):
    return load(folder).runner.forward([Feed(0, np.arange(9), 2)])


def flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def test_a_damaged_weight_cache_is_rebuilt(folder, own_cache):
    expected = logits(folder)
    files = sorted(own_cache.glob("weights/v*/*"))
    assert len(files) == 7
    for file, damage in zip(files, [flip_a_bit, lambda data: data[:99]] * 4, strict=False):
        sound = file.read_bytes()
        file.unlink()
        file.write_bytes(damage(sound))
        np.testing.assert_array_equal(logits(folder), expected)
        assert file.read_bytes() == sound


def test_a_sound_cache_is_kept_and_changed_weights_are_packed_again(folder, own_cache):
    before = logits(folder)
    (blocks,) = own_cache.glob("weights/*/blocks.npy")
    stamp = blocks.stat().st_mtime_ns
    logits(folder)
    assert blocks.stat().st_mtime_ns == stamp
    change_weights(folder, lambda weights: weights["lm_head.weight"].mul_(2))
    np.testing.assert_allclose(logits(folder), 2 * before, atol=0.02)


def change_weights(folder, change):
    weights = {k: v.clone() for k, v in load_file(folder / "model.safetensors").items()}
    change(weights)
    save_file(weights, folder / "model.safetensors")


def test_pickled_weights_are_refused(folder):
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    with pytest.raises(FalterError, match="no pickled weights"):
        load(folder)


def test_a_models_own_code_is_never_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    config = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.C", "AutoModelForCausalLM": "own.M"},
    }
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(FalterError, match="without custom code"):
        load(folder)
    assert not (folder / "ran").exists()


def test_truncated_weights_are_named(folder):
    file = folder / "model.safetensors"
    file.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(FalterError, match=r"Cannot load .*download it again"):
        load(folder)


def test_missing_tensors_are_not_filled_with_noise(folder):
    change_weights(folder, lambda weights: weights.pop("lm_head.weight"))
    with pytest.raises(FalterError, match=r"lack lm_head\.weight"):
        load(folder)


@pytest.mark.parametrize("exact", [False, True])
def test_numbers_that_are_not_finite_give_no_trace(folder, exact):
    change_weights(folder, lambda weights: weights["model.norm.weight"].fill_(torch.nan))
    with pytest.raises(FalterError, match="not finite"):
        load(folder, exact=exact).generate([Request(Prompt("a = "), 2)], Monitor())


def test_a_draft_model_with_another_tokenizer_is_refused(folder, tmp_path):
    other = save_model(tmp_path / "other", "llama", byte_level())
    with pytest.raises(FalterError, match="same tokenizer"):
        load(folder, draft_model=str(other))


def test_a_cache_folder_that_cannot_be_written_is_named(folder, own_cache):
    own_cache.write_text("a file is in the way")
    with pytest.raises(FalterError, match="set FALTER_CACHE"):
        load(folder)


def test_no_other_road_leads_to_a_pickle(folder):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"transformers_weights": "w.bin"}))
    with pytest.raises(FalterError, match="could be pickled"):
        load(folder)
    (folder / "model.safetensors").rename(folder / "w.bin")
    (folder / "model.safetensors.index.json").write_text('{"weight_map": {"a": "w.bin"}}')
    with pytest.raises(FalterError, match="names pickled weights"):
        load(folder)


@pytest.mark.parametrize("name", [DEFAULT_MODEL, DEFAULT_MODEL.lower(), *MODEL_SIZES])
def test_a_projects_folder_cannot_stand_in_for_a_model_that_falter_names(tmp_path, name):
    (tmp_path / name).mkdir(parents=True)
    assert local_path(name, tmp_path) is None
    assert local_path(name.partition("/")[0], tmp_path)


def test_mistral_3_runs_on_text_alone(folder):
    text = json.loads((folder / "config.json").read_text()) | {"model_type": "mistral"}
    vision = {"hidden_size": 32, "num_attention_heads": 2, "intermediate_size": 32}
    config = transformers.Mistral3Config(
        text_config=text, vision_config=vision | {"num_hidden_layers": 1}
    )
    model = transformers.Mistral3ForConditionalGeneration(config).eval()
    model.save_pretrained(folder)
    truth = model(torch.arange(9)[None]).logits[0, -2:].detach()
    np.testing.assert_allclose(logits(folder), truth, atol=1e-4)


def overflowing(projection, sign):
    """Token 5 alone gets a key or value of 1e5, in a feature that the queries give no weight."""
    model = random_model("qwen2", vocab_size=700, num_hidden_layers=1, rms_norm_eps=1e-12)
    layer, feature = model.model.layers[0], 31  # RoPE hardly turns it
    model.get_input_embeddings().weight[:, :64] = 0
    model.get_input_embeddings().weight[5] = torch.arange(256) < 64
    layer.input_layernorm.weight[:] = 1
    getattr(layer.self_attn, projection).weight[feature, :64] = sign * 1e5 / 128
    layer.self_attn.q_proj.weight[feature::32] = 0
    layer.self_attn.q_proj.bias[feature::32] = 1e-6
    return model


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("projection", ["k_proj", "v_proj"])
def test_a_key_or_value_beyond_float16_gives_an_error(tmp_path, own_cache, projection, sign):
    model = overflowing(projection, sign)
    model.save_pretrained(tmp_path)
    byte_fallback().save_pretrained(tmp_path)

    def distribution(runner, tokens):
        runner.forward([Feed(0, np.array(tokens[:-1]), 0)])
        return Distribution.of(runner.forward([Feed(0, np.array(tokens), 1)])[0])

    distribution(load(tmp_path, exact=True).runner, [4, 5, 6])
    for runner in (load(tmp_path).runner, PooledRunner(model.half())):
        with pytest.raises(FalterError, match="Turn on `exact`"):
            distribution(runner, [4, 5, 6])
        distribution(runner, [4, 7, 6])
