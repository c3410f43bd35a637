"""Base and infill prompts on the real servers, with a tiny model of random weights."""

import json

import httpx
import numpy as np
import pytest
from safetensors.numpy import save_file

from falter.errors import FalterError
from falter.models.backend import Monitor, Prompt, Request
from falter.studies.speed.gguf_export import export_gguf
from falter.studies.speed.llama_server import llama_server
from tests.models.remote.watching import connected
from tests.servers import add_to_ollama, model_folder, program

INFILL_TOKENS = {
    "<reponame>": "<|fim_prefix|>",
    "<gh_stars>": "<|fim_suffix|>",
    "<filename>": "<|fim_middle|>",
}
INFILL_TEMPLATE = (
    "{{ if .Suffix }}<|fim_prefix|>{{ .Prompt }}<|fim_suffix|>{{ .Suffix }}<|fim_middle|>"
    "{{ else }}{{ .Prompt }}{{ end }}"
)
WIDTH, VOCABULARY = 64, 49152


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = (model_folder() / "tokenizer.json").read_text("utf-8")
    for old, new in INFILL_TOKENS.items():
        tokenizer = tokenizer.replace(old, new)
    (folder / "tokenizer.json").write_text(tokenizer, "utf-8")
    config = {
        "model_type": "llama",
        "vocab_size": VOCABULARY,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 256,
        "rms_norm_eps": 1e-5,
        "bos_token_id": 0,
        "eos_token_id": 0,
    }
    (folder / "config.json").write_text(json.dumps(config))

    def random(rows):
        return generator.normal(0, 0.3, (rows, WIDTH)).astype(np.float32)

    generator = np.random.default_rng(0)
    layer = "model.layers.0"
    matrices = [f"self_attn.{x}_proj" for x in "qkvo"]
    matrices += [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
    norms = ["model.norm", f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm"]
    tensors = {f"{layer}.{name}.weight": random(WIDTH) for name in matrices}
    tensors |= {f"{name}.weight": np.ones(WIDTH, np.float32) for name in norms}
    tensors["model.embed_tokens.weight"] = random(VOCABULARY)
    save_file(tensors, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="module")
def tiny_gguf(folder):
    return export_gguf(folder, folder / "out" / "tiny.gguf", "f16")


@pytest.fixture(scope="module")
def tiny_llama(tiny_gguf):
    with llama_server(program("llama-server"), tiny_gguf, ["--threads", "1"]) as (url, _):
        yield url, ""


@pytest.fixture(scope="module")
def tiny_ollama(tiny_gguf, ollama_url):
    add_to_ollama(ollama_url, "tiny", tiny_gguf, template=INFILL_TEMPLATE)
    yield ollama_url, "tiny"
    httpx.request(
        "DELETE", f"{ollama_url}/api/delete", json={"model": "tiny"}, trust_env=False, timeout=60
    ).raise_for_status()


@pytest.mark.parametrize("kind", ["llamacpp", "ollama", "openai"])
def test_infill_is_found_and_laid_out_in_the_models_own_tokens(kind, request):
    url, model = request.getfixturevalue("tiny_ollama" if kind == "ollama" else "tiny_llama")
    with connected(kind, url, model=model) as backend:
        assert (backend.capabilities.style, backend.capabilities.window) == ("infill", 256)
        [filled] = backend.generate([Request(Prompt("x =", suffix="\nprint(x)"), 2)], Monitor())
    # The llamacpp backend would keep the spelled tokens as text.
    by_text = "openai" if kind == "llamacpp" else kind
    with connected(by_text, url, model=model, prompt_style="base") as backend:
        by_hand = Prompt("<|fim_prefix|>x =<|fim_suffix|>\nprint(x)<|fim_middle|>")
        [expected] = backend.generate([Request(by_hand, 2)], Monitor())
        with pytest.raises(FalterError, match="prompt_style set to infill"):
            backend.generate([Request(Prompt("x =", suffix=""), 2)], Monitor())
    assert filled.text == expected.text
    assert filled.steps[0].chosen.logprob == pytest.approx(
        expected.steps[0].chosen.logprob, abs=0.02
    )


def test_scoring_between_two_texts_reads_what_filling_in_wrote(tiny_llama):
    prompt = Prompt("x =", suffix="\nprint(x)")
    with connected("llamacpp", tiny_llama[0]) as backend:
        [filled] = backend.generate([Request(prompt, 1)], Monitor())
        read = backend.score(prompt, " 1", Monitor())
    assert (read.text, read.overlap) == (b" 1", 0)
    assert [choice.id for choice in read.steps[0].top[:5]] == [
        choice.id for choice in filled.steps[0].top[:5]
    ]


def test_a_text_that_just_fits_the_window_is_scored_whole(tiny_llama):
    with connected("llamacpp", tiny_llama[0], prompt_style="base") as backend:
        assert len(backend.score(Prompt("x"), ",1" * 127, Monitor()).steps) == 254
        with pytest.raises(FalterError, match="room for 257 tokens"):
            backend.score(Prompt("x"), ",1" * 127 + ",", Monitor())


def test_infill_is_refused_for_a_model_without_it(llama_url):
    with pytest.raises(FalterError, match="no infill template"):
        connected("llamacpp", llama_url, prompt_style="infill")


def test_export_leaves_only_its_file(tiny_gguf):
    assert list(tiny_gguf.parent.iterdir()) == [tiny_gguf]


def test_a_failed_export_leaves_nothing(folder, tmp_path):
    for name in ("config.json", "tokenizer.json"):
        (tmp_path / name).write_bytes((folder / name).read_bytes())
    save_file({"strange.weight": np.ones(4, np.float32)}, tmp_path / "model.safetensors")
    with pytest.raises(FalterError, match=r"strange\.weight"):
        export_gguf(tmp_path, tmp_path / "out" / "model.gguf", "q8_0")
    assert list((tmp_path / "out").iterdir()) == []


def test_a_server_that_cannot_load_its_model_shows_its_log(tmp_path):
    missing = llama_server(program("llama-server"), tmp_path / "missing.gguf")
    with pytest.raises(FalterError, match=r"(?s)exited with status.*missing\.gguf"), missing:
        pass
