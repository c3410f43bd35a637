"""Real model servers, each started once for the whole test run."""

import hashlib
import os
import shutil
from pathlib import Path

import httpx
import pytest
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from falter.studies.speed.gguf_export import export_gguf
from falter.studies.speed.llama_server import free_port, llama_server, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
OLLAMA_MODEL = "smollm2:135m"
WINDOW = 2048


def model_folder():
    for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
        cached = try_to_load_from_cache(MODEL, name)
        path = cached if isinstance(cached, str) else hf_hub_download(MODEL, name)
    return Path(path).parent


def program(name):
    path = shutil.which(name)
    if path is None:
        pytest.fail(
            f"These tests need `{name}` on PATH. conda-forge has it, in llama.cpp or ollama.",
            pytrace=False,
        )
    return path


@pytest.fixture(scope="session")
def gguf_file(tmp_path_factory):
    return export_gguf(model_folder(), tmp_path_factory.mktemp("gguf") / "smollm2.gguf", "q8_0")


@pytest.fixture(scope="session")
def llama_url(gguf_file):
    # One thread: several spin against each other on a busy machine.
    args = ["--ctx-size", str(2 * WINDOW), "--parallel", "2", "--threads", "1", "--metrics"]
    with llama_server(program("llama-server"), gguf_file, args) as (url, _):
        yield url


@pytest.fixture(scope="session")
def ollama_url(gguf_file, tmp_path_factory):
    """An Ollama whose only model is OLLAMA_MODEL."""
    home = tmp_path_factory.mktemp("ollama")
    host = f"127.0.0.1:{free_port()}"
    url = f"http://{host}"
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(home / "models"),
        "OLLAMA_NO_CLOUD": "1",
    }
    with serving([program("ollama"), "serve"], env, f"{url}/api/version", 120):
        add_to_ollama(url, OLLAMA_MODEL, gguf_file)
        yield url


def add_to_ollama(url, name, gguf, **fields):
    weights = gguf.read_bytes()
    digest = f"sha256:{hashlib.sha256(weights).hexdigest()}"
    model = {"model": name, "files": {gguf.name: digest}, "parameters": {"num_thread": 1}}
    with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
        client.post(f"/api/blobs/{digest}", content=weights).raise_for_status()
        client.post("/api/create", json=model | fields | {"stream": False}).raise_for_status()
