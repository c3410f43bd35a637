"""Where a model runs, on machines whose memory and GPUs are made up."""

import pytest
import torch
import transformers

from falter.errors import FalterError, as_users_error
from falter.models.files import MODEL_SIZES
from falter.models.local import devices, memory
from falter.settings import Settings
from tests.random_models import SHAPE, random_model, write_gguf

NAME = "HuggingFaceTB/SmolLM3-3B"


@pytest.fixture
def place(tmp_path, monkeypatch, own_cache):
    def place(free, model_type="llama", **settings):
        """`free` is in GB, by device."""
        transformers.AutoConfig.for_model(model_type, **SHAPE).save_pretrained(tmp_path)
        monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
        monkeypatch.setattr(devices, "_works", lambda device: device in free)
        monkeypatch.setattr(devices, "free_memory", lambda device: free[device] * 1e9)
        with monkeypatch.context() as patch:
            mac = type("sys", (), {"platform": "darwin" if "mps" in free else "linux"})
            patch.setattr(devices, "sys", mac)
            found = devices.place(NAME, tmp_path, MODEL_SIZES[NAME], Settings(**settings))
        return f"{found.runner} {found.device} {found.precision}"

    return place


@pytest.mark.parametrize(
    ("free", "model_type", "settings", "expected"),
    [
        ({"cpu": 4}, "llama", {}, "int8 cpu int8"),
        ({"cpu": 16}, "llama", {"exact": True}, "plain cpu float32"),
        ({"cpu": 16}, "starcoder2", {}, "plain cpu float32"),
        ({"cpu": 16, "cuda": 8}, "llama", {}, "pooled cuda float16"),
        ({"cpu": 16, "cuda": 4}, "llama", {}, "int8 cpu int8"),
        ({"cpu": 16, "cuda": 24}, "llama", {"device": "cpu"}, "int8 cpu int8"),
        ({"cpu": 16, "cuda": 24}, "starcoder2", {}, "plain cuda float32"),
        ({"cpu": 16, "cuda": 8}, "starcoder2", {}, "plain cpu float32"),
        ({"cpu": 16, "cuda": 8}, "starcoder2", {"device": "cuda"}, "plain cuda bfloat16"),
        ({"cpu": 16, "mps": 16}, "llama", {}, "int8 cpu int8"),
        ({"cpu": 16, "mps": 16}, "starcoder2", {}, "plain mps float32"),
        ({"cpu": 16, "mps": 16}, "llama", {"device": "mps"}, "plain mps float32"),
    ],
)
def test_the_fastest_faithful_path_that_fits_is_taken(place, free, model_type, settings, expected):
    assert place(free, model_type, **settings) == expected


@pytest.mark.parametrize(
    ("free", "settings", "advice"),
    [
        (
            {"cpu": 3.5},
            {},
            r"needs about 3\.9 GB, and 3\.5 GB is free.*1\.7B-Instruct, which needs 2\.5",
        ),
        ({"cpu": 2}, {}, "set model to HuggingFaceTB/SmolLM2-360M-Instruct"),
        ({"cpu": 1}, {}, "set model to HuggingFaceTB/SmolLM2-135M-Instruct"),
        ({"cpu": 0.5}, {}, "Close other programs, or use a model server"),
        ({"cpu": 5}, {"exact": True}, "turn off exact, or set model to .*360M"),
        ({"cpu": 16, "cuda": 3}, {"device": "cuda"}, "GPU memory.*Set device to auto, or .*360M"),
        ({"cpu": 16}, {"device": "cuda"}, "finds no cuda device"),
    ],
)
def test_a_user_is_told_what_would_fit(place, free, settings, advice):
    with pytest.raises(FalterError, match=advice):
        place(free, **settings)


def test_a_card_that_runs_nothing_is_passed_over(monkeypatch):
    def fail(*sizes, device):
        raise RuntimeError("no kernel image is available for execution on the device")

    monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    assert devices.choose_device(Settings()) == "cpu"


def test_weights_are_counted_whatever_they_are_stored_in(tmp_path):
    model = random_model("llama")
    path = write_gguf(tmp_path / "m.gguf", model, "llama", kind="Q4_0")
    model.bfloat16().save_pretrained(tmp_path, max_shard_size="1MB")
    assert memory.count_weights(path) == memory.count_weights(tmp_path) == model.num_parameters()


@pytest.mark.parametrize(
    ("folder", "limit", "use", "prefix"),
    [
        (".", "memory.max", "memory.current", ""),
        ("user.slice", "memory.max", "memory.current", ""),
        ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    ],
)
def test_a_container_allows_its_limit_less_what_it_holds(
    tmp_path, monkeypatch, folder, limit, use, prefix
):
    (tmp_path / "own").write_text("0::/user.slice/editor\n")
    (tmp_path / folder).mkdir(exist_ok=True)
    (tmp_path / folder / use).write_text("900\n")
    (tmp_path / folder / "memory.stat").write_text(
        f"anon 850\n{prefix}active_file 20\n{prefix}inactive_file 30\n"
    )
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUP", tmp_path / "own")
    (tmp_path / folder / limit).write_text("1000\n")
    assert memory.available_memory() == 150
    (tmp_path / folder / limit).write_text("max\n")
    assert memory.available_memory() > 1000


def test_running_out_of_gpu_memory_names_the_cpu():
    error = as_users_error(RuntimeError("CUDA out of memory. Tried to allocate 2 GiB"))
    assert "Set device to cpu" in str(error)
