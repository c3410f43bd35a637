"""Nothing assumes one architecture or one tokenizer."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch

from falter.errors import FalterError
from falter.evidence.prompts import make_prompter
from falter.models.backend import Monitor, Prompt, Request
from falter.models.local.load import load_engine
from falter.models.local.pooled import PooledRunner
from falter.models.local.pretrained import read_model
from falter.models.local.runner import Feed
from falter.settings import Settings
from tests.jobs import job_on
from tests.models.local import elsewhere
from tests.models.local.agreement import disagreement, tolerance
from tests.random_models import byte_fallback, byte_level, save_model
from tests.scripted import task_of

pytestmark = pytest.mark.usefixtures("own_cache")
# The GPU's runner is plain PyTorch, so without a GPU it is tested on the CPU.
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


@pytest.fixture(scope="module")
def tokenizer():
    return byte_fallback()


def load(folder, **settings):
    return load_engine(Settings(model=str(folder), **{"device": "cpu"} | settings), Monitor())


@pytest.mark.parametrize(
    ("architecture", "runner"),
    [
        ("llama", "int8"),
        ("qwen2", "int8"),
        ("mistral", "int8"),
        ("gpt2", "transformers"),
        ("mamba", "transformers"),
    ],
)
def test_each_architecture_gives_its_own_log_probabilities(
    tmp_path, tokenizer, architecture, runner
):
    folder = save_model(tmp_path / "model", architecture, tokenizer)
    engine, model = load(folder), read_model(folder, torch.float32)
    assert engine.runner.description.startswith(runner)
    prompts = [
        Prompt("def add(first, second):\n    return first + "),
        Prompt("def add(first, x):\n"),
    ]
    requests = [Request(prompt, 12) for prompt in prompts * 2]
    for request, trace in zip(requests, engine.generate(requests, Monitor()), strict=True):
        ids = [step.chosen.id for step in trace.steps]
        whole = torch.tensor([engine.vocabulary.encode(request.prompt).tokens + ids[:-1]])
        truth = model(whole).logits[0, -len(ids) :].log_softmax(-1)[range(len(ids)), ids]
        found = [step.chosen.logprob for step in trace.steps]
        assert len(found) > 3
        assert found == pytest.approx(truth.tolist(), abs=0.08 if runner == "int8" else 1e-3)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("architecture", ["llama", "qwen2"])
def test_the_pooled_runner_matches_float32(tmp_path, tokenizer, architecture, device):
    folder = save_model(tmp_path / "model", architecture, tokenizer)
    model = read_model(folder, torch.float32)
    if device == "cpu":
        assert disagreement(PooledRunner(model), model) < 1e-4
    else:
        runner = load(folder, device=device).runner
        assert disagreement(runner, model) < 0.01
        assert "captured graphs" in runner.description


def test_the_avx2_kernels_give_the_same_numbers(tmp_path, tokenizer):
    folder = save_model(tmp_path / "model", "qwen2", tokenizer)
    script = (
        "import sys, numpy; from falter.models.local.load import load_engine\n"
        "from falter import Settings; from falter.models.backend import Monitor\n"
        "from falter.models.local.runner import Feed\n"
        "runner = load_engine(Settings(model=sys.argv[1], device='cpu'), Monitor()).runner\n"
        "rows = [runner.forward([Feed(0, numpy.arange(40), n)]) for n in (40, 1, 2, 3, 4, 5)]\n"
        "numpy.save(sys.argv[2], numpy.concatenate(rows))"
    )
    runner = load(folder).runner
    own = np.concatenate([runner.forward([Feed(0, np.arange(40), n)]) for n in (40, 1, 2, 3, 4, 5)])
    forced = os.environ | {"ATEN_CPU_CAPABILITY": "avx2"}
    subprocess.run(
        [sys.executable, "-c", script, folder, tmp_path / "out.npy"], env=forced, check=True
    )
    error = np.linalg.norm(np.load(tmp_path / "out.npy") - own) / np.linalg.norm(own)
    assert error < tolerance(runner.product)


def test_the_widest_kernels_are_right_on_any_processor(tmp_path, tokenizer):
    with elsewhere.kernels("AVX-512 VNNI") as guest:
        elsewhere.check(guest, tmp_path, tokenizer)


def test_a_byte_fallback_tokenizer_spells_every_byte(tmp_path, tokenizer):
    engine = load(save_model(tmp_path / "model", "llama", tokenizer))
    text = 'return "漢😀"\n\tx'
    trace = engine.score(Prompt("def f():\n    "), text, Monitor())
    assert trace.text[trace.overlap :] == text.encode()
    assert b"\xf0" in [step.chosen.text for step in trace.steps]
    assert engine.vocabulary.encode(Prompt("a = 1\n")).tokens[0] == tokenizer.bos_token_id
    assert engine.capabilities.style == "base"


def test_an_infill_model_sees_both_sides(tmp_path):
    tokenizer = byte_level(infill=True)
    engine = load(save_model(tmp_path / "model", "llama", tokenizer))
    source = "def f(n):\n    pass\n\nprint(f(1))\n"
    prompt = make_prompter(job_on(source, engine), task_of(source)).code()
    assert tokenizer.decode(engine.vocabulary.encode(prompt).tokens) == (
        "<|fim_prefix|>def f(n):\n   <|fim_suffix|>\n\nprint(f(1))\n<|fim_middle|>"
    )
    (trace,) = engine.generate([Request(prompt, 3)], Monitor())
    assert trace.overlap == 1 and trace.text.startswith(b" ")
    with pytest.raises(FalterError, match="no chat template"):
        engine.count_tokens(Prompt("x", instruction="Go on."))


def test_output_stops_at_the_end_of_the_context(tmp_path, tokenizer):
    engine = load(save_model(tmp_path / "model", "gpt2", tokenizer, n_positions=16))
    prompt = Prompt("a = 1\n")
    (trace,) = engine.generate([Request(prompt, 100)], Monitor())
    assert (trace.stop, len(trace.steps)) == ("length", 17 - engine.count_tokens(prompt))
