"""A GGUF file gives the numbers of the model that it was made from, as in llama.cpp."""

import json
import math
import subprocess

import httpx
import numpy as np
import pytest
import torch
from transformers.modeling_rope_utils import ROPE_INIT_FUNCTIONS

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.local.checkpoint import open_checkpoint
from falter.models.local.load import load_engine
from falter.models.local.pretrained import read_config, read_model, read_vocabulary
from falter.models.local.runner import Feed
from falter.models.local.vocabulary import Vocabulary
from falter.settings import Settings
from falter.studies.speed.llama_server import llama_server
from tests.random_models import random_model, write_gguf
from tests.servers import program

TOKENS = np.random.default_rng(0).integers(2, 1000, 60)
ORIGINAL = "original_max_position_embeddings"
SHORT, LONG = np.linspace(1, 3, 24).tolist(), np.linspace(2, 9, 24).tolist()


def rope(kind, **more):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 1e4, **more}}


def llama3_divisors(model):
    scaled = ROPE_INIT_FUNCTIONS["llama3"](model.config)[0]
    return {"rope_freqs.weight": (1e4 ** -(torch.arange(32) / 32) / scaled).numpy()}


# The architecture, what the config changes, and what the converter writes for that.
CASES = {
    "biases": ("llama", {"attention_bias": True, "mlp_bias": True}, {}),
    "linear": (
        "llama",
        rope("linear", factor=4.0),
        {".rope.scaling.type": "linear", ".rope.scaling.factor": 4.0},
    ),
    "old linear": ("llama", rope("linear", factor=4.0), {".rope.scale_linear": 4.0}),
    "llama3": (
        "llama",
        rope("llama3", factor=8.0, low_freq_factor=1.0, high_freq_factor=4.0, **{ORIGINAL: 64}),
        {},
        llama3_divisors,
    ),
    "yarn": (
        "qwen2",
        rope("yarn", factor=4.0, **{ORIGINAL: 128}),
        {
            ".rope.scaling.type": "yarn",
            ".rope.scaling.factor": 4.0,
            ".rope.scaling.original_context_length": 128,
        },
    ),
    "longrope": (
        "phi3",
        rope("longrope", short_factor=SHORT, long_factor=LONG, partial_rotary_factor=0.75)
        | {ORIGINAL: 256},
        {
            ".rope.dimension_count": 48,
            ".rope.scaling.original_context_length": 256,
            ".rope.scaling.attn_factor": math.sqrt(1 + math.log(2) / math.log(256)),
        },
        lambda model: {"rope_factors_short.weight": SHORT, "rope_factors_long.weight": LONG},
    ),
    "qwen3": ("qwen3", {"hidden_size": 128, "tie_word_embeddings": True}, {}),
    "smollm3": ("smollm3", {"num_hidden_layers": 4}, {}),
    "granite": (
        "granite",
        {"attention_multiplier": 0.2, "embedding_multiplier": 3.0}
        | {"residual_multiplier": 0.5, "logits_scaling": 0.5},
        {".attention.scale": 0.2, ".embedding_scale": 3.0}
        | {".residual_scale": 0.5, ".logit_scale": 0.5},
    ),
    "gemma3": (
        "gemma3",
        {"num_hidden_layers": 6, "sliding_window": 8, "query_pre_attn_scalar": 64}
        | {"rope_scaling": {"rope_type": "linear", "factor": 8.0}},
        {".attention.sliding_window": 8}
        | {".rope.scaling.type": "linear", ".rope.scaling.factor": 8.0},
    ),
}


@pytest.fixture(scope="module", params=CASES)
def case(request, tmp_path_factory):
    architecture, changes, keys, *tensors = CASES[request.param]
    model = random_model(architecture.replace("gemma3", "gemma3_text"), **changes)
    path = tmp_path_factory.mktemp("gguf") / "model.gguf"
    write_gguf(path, model, architecture, keys, tensors[0](model) if tensors else None)
    return path, model(torch.tensor(TOKENS)[None]).logits[0]


@pytest.mark.parametrize(
    ("exact", "runner", "error"), [(1, "transformers", 1e-4), (0, "int8", 0.06)]
)
def test_every_runner_gives_the_models_own_logits(case, own_cache, exact, runner, error):
    path, truth = case
    engine = load_engine(Settings(model=str(path), device="cpu", exact=exact), Monitor())
    found = engine.runner.forward([Feed(0, TOKENS, len(TOKENS))])
    assert engine.runner.description.startswith(runner)
    assert np.linalg.norm(found - truth.numpy()) / np.linalg.norm(truth) < error


def test_llama_cpp_reads_the_same_model_from_these_files(case):
    path, truth = case
    request = {"prompt": TOKENS.tolist(), "n_predict": 1, "n_probs": 20, "grammar": 'root ::= "a"'}
    args = ["--ctx-size", "256", "--parallel", "1", "--threads", "1", "--no-warmup"]
    with llama_server(program("llama-server"), path, args) as (url, _):
        reply = httpx.post(f"{url}/completion", json=request, trust_env=False, timeout=60).json()
    top = reply["completion_probabilities"][0]["top_logprobs"]
    expected = truth[-1].log_softmax(-1)[[each["id"] for each in top]]
    assert [each["logprob"] for each in top] == pytest.approx(expected.tolist(), abs=0.03)


@pytest.mark.parametrize("kind", ["F16", "BF16", "Q8_0", "Q4_0"])
def test_any_rows_of_a_stored_tensor_come_back_as_transformers_has_them(tmp_path, kind):
    model = random_model("llama", attention_bias=True, tie_word_embeddings=True)
    checkpoint = open_checkpoint(write_gguf(tmp_path / "m.gguf", model, "llama", kind=kind))
    assert "lm_head.weight" not in checkpoint
    for name, values in model.named_parameters():
        assert checkpoint.shape(name) == values.shape
        for rows in (slice(None), slice(5, 70), slice(100, 9999)):
            error = torch.dist(checkpoint.read(name, rows), values[rows]) / values[rows].norm()
            assert error < (0.12 if kind == "Q4_0" else 0.01)


@pytest.mark.parametrize(
    ("keys", "tensors", "reason"),
    [
        ({".rope.scaling.type": "spiral"}, {}, "kind of RoPE scaling"),
        ({".rope.scaling.yarn_log_multiplier": 0.1}, {}, "yarn_log_multiplier"),
        ({".rope.scaling.type": "yarn"}, {"rope_freqs.weight": np.ones(32)}, "kind of RoPE"),
        ({".rope.dimension_count": 32}, {}, "part of each head"),
        ({}, {"blk.0.ffn_gate_inp.weight": np.ones((8, 256))}, "no use for the tensor"),
        ({"split.count": 3}, {}, "llama-gguf-split --merge"),
        ({"tokenizer.ggml.pre": "unheard-of"}, {}, "splits text"),
    ],
)
def test_a_file_that_would_give_wrong_numbers_is_refused(
    tmp_path, own_cache, keys, tensors, reason
):
    path = write_gguf(tmp_path / "m.gguf", random_model("llama"), "llama", keys, tensors)
    with pytest.raises(FalterError, match=reason):
        load_engine(Settings(model=str(path), device="cpu"), Monitor())


def test_an_unknown_architecture_is_sent_to_llama_cpp(tmp_path):
    path = write_gguf(tmp_path / "m.gguf", random_model("llama"), "mistral3")
    with pytest.raises(FalterError, match=r"architecture mistral3\. Serve it with llama-server"):
        read_config(path)


def test_an_architecture_that_transformers_reads_keeps_its_rope(tmp_path):
    model = random_model("starcoder2", **rope("linear", factor=2.0, rope_theta=5e5))
    path = write_gguf(tmp_path / "m.gguf", model, "starcoder2", {".rope.scale_linear": 2.0})
    found, truth = (
        each(torch.tensor(TOKENS)[None]).logits for each in (read_model(path, torch.float32), model)
    )
    torch.testing.assert_close(found, truth, atol=1e-3, rtol=0)


def test_a_quantised_file_loads_without_kernels_from_the_hub(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("kernels.LayerRepository.load", asked.append)
    monkeypatch.setattr("transformers.integrations.hub_kernels.get_kernel", asked.append)
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda *a, **k: asked.append(a))
    model = random_model("lfm2", block_auto_adjust_ff_dim=False, tie_word_embeddings=True)
    keys = {".attention.head_count_kv": [2, 2], ".shortconv.l_cache": 3}
    path = write_gguf(tmp_path / "m.gguf", model, "lfm2", keys, kind="Q8_0")
    found = read_model(path, torch.float32)
    assert not asked
    torch.testing.assert_close(found.lm_head.weight, model.lm_head.weight, atol=0.01, rtol=0)


@pytest.mark.parametrize("name", ["gpt-2", "smollm", "deepseek-coder", "falcon", "smaug-bpe"])
def test_text_is_cut_as_llama_cpp_cuts_it(tmp_path, name):
    text = 'def f(x):\n    """It\'s 漢字."""\n\n    x = 12345 + f(x)\n\treturn self.end(s, 1)  \r\n'
    (tmp_path / "text").write_bytes(text.encode())
    keys = {"tokenizer.ggml.pre": name}
    path = write_gguf(tmp_path / "m.gguf", random_model("llama"), "llama", keys)
    command = [program("llama-tokenize"), "-m", path, "-f", tmp_path / "text", "--ids", "--no-bos"]
    printed = subprocess.run(command, capture_output=True, check=True).stdout
    assert Vocabulary(read_vocabulary(path)).encode_plain(text) == json.loads(printed)


def test_a_turn_may_end_with_another_token_than_the_one_that_the_file_names(tmp_path):
    template = "{% for m in messages %}{{ m.role }}\n{{ m.content }}<end_of_turn>{% endfor %}"
    keys = {"tokenizer.chat_template": template}
    path = write_gguf(tmp_path / "m.gguf", random_model("llama"), "llama", keys)
    assert Vocabulary(read_vocabulary(path)).style == "chat"
