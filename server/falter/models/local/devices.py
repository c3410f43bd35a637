"""Chooses the runner, device and precision for a model: the fastest that is faithful and fits."""

import importlib.util
import platform
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from falter.errors import FalterError
from falter.models.files import MODEL_SIZES
from falter.models.local.int8.processor import instruction_set
from falter.models.local.memory import available_memory
from falter.settings import Settings

_Precision = Literal["int8", "float16", "bfloat16", "float32"]
_BYTES_A_WEIGHT = {"int8": 1.04, "float16": 2, "bfloat16": 2, "float32": 4}
_BESIDE_WEIGHTS = 0.7e9  # bytes: libraries, the tokenizer, keys and values


@dataclass(frozen=True)
class Placement:
    runner: Literal["int8", "pooled", "plain"]
    device: str
    precision: _Precision
    pool_bytes: int = 0

    def needs(self, weights: int) -> float:
        return _BYTES_A_WEIGHT[self.precision] * weights + _BESIDE_WEIGHTS + self.pool_bytes


_INT8, _FLOAT32 = Placement("int8", "cpu", "int8"), Placement("plain", "cpu", "float32")


def place(name: str, path: Path, weights: int, settings: Settings) -> Placement:
    """The best placement that fits. It reads only the config, so it can refuse a download."""
    tried = []
    for placement in _candidates(path, settings):
        if placement.needs(weights) <= free_memory(placement.device):
            return placement
        tried.append(placement)
    raise _too_large(name, weights, min(tried, key=lambda each: each.needs(weights)), settings)


def _candidates(path: Path, settings: Settings) -> Iterator[Placement]:
    """The placements to try, best first. They come lazily, as a packed model needs no PyTorch."""
    device, is_free = choose_device(settings), settings.device == "auto"
    if device != "cpu":
        yield from _on_gpu(device, path, settings)
        if not is_free:
            return
    if _has_kernels(settings) and _can_pack(path):
        yield _INT8
    if is_free and device == "cpu" and (gpu := _find_gpu()):
        yield from _on_gpu(gpu, path, settings)
    yield _FLOAT32


def _on_gpu(device: str, path: Path, settings: Settings) -> Iterator[Placement]:
    from falter.models.local import pooled, pretrained

    config = pretrained.read_config(path)
    if device == "cuda" and not settings.exact and pooled.can_pool(config):
        yield Placement("pooled", device, "float16", pooled.pool_bytes(config))
    yield Placement("plain", device, "float32")
    # bfloat16 has not passed the fidelity gate, so only a user who names the device gets it.
    if settings.device != "auto" and not settings.exact:
        is_float16 = str(config.dtype).endswith(".float16")
        yield Placement("plain", device, "float16" if is_float16 else "bfloat16")


def _has_kernels(settings: Settings) -> bool:
    return not settings.exact and instruction_set() is not None


def _can_pack(path: Path) -> bool:
    from falter.models.local.int8.store import packed_folder

    with suppress(FileNotFoundError):  # the weights are not downloaded yet
        if packed_folder(path).exists():
            return True
    from falter.models.local.int8.packing import can_pack

    return can_pack(path)


def _too_large(name: str, weights: int, least: Placement, settings: Settings) -> FalterError:
    free, is_gpu = free_memory(least.device), least.device != "cpu"
    # The smaller models are all known to the kernels.
    theirs = _INT8 if _has_kernels(settings) and not is_gpu else least
    fitting = (n for n, size in MODEL_SIZES.items() if theirs.needs(size) <= free)
    remedies = ["set device to auto" if is_gpu else "close other programs"]
    if settings.exact:
        remedies.append("turn off exact")
    if smaller := next(fitting, None):
        needs = theirs.needs(MODEL_SIZES[smaller])
        remedies.append(f"set model to {smaller}, which needs {needs / 1e9:.1f} GB")
    else:
        remedies.append("use a model server")
    advice = ", or ".join(remedies)
    return FalterError(
        f"There is too little {'GPU ' * is_gpu}memory for {name}: it needs about "
        f"{least.needs(weights) / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. "
        f"{advice[0].upper()}{advice[1:]}."
    )


def choose_device(settings: Settings) -> str:
    """Where a model goes if it fits there."""
    if settings.device == "auto":
        # On Apple silicon the kernels batch and speculate, and the runner for MPS does neither.
        prefers_kernels = sys.platform == "darwin" and _has_kernels(settings)
        return "cpu" if prefers_kernels else _find_gpu() or "cpu"
    if settings.device != "cpu" and not _works(settings.device):
        raise FalterError(
            f"PyTorch finds no {settings.device} device that it can use. Set the device to auto, "
            "or install a build of PyTorch that supports yours."
        )
    return settings.device


def _find_gpu() -> str | None:
    return next(filter(_works, ("cuda", "mps")), None) if _may_have_gpu() else None


def _may_have_gpu() -> bool:
    """Looks for signs of a GPU without importing torch, which takes seconds."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    torch = importlib.util.find_spec("torch")
    libraries = Path(torch.origin).parent.glob("lib/*") if torch and torch.origin else ()
    if not any("torch_cuda" in each.name or "torch_hip" in each.name for each in libraries):
        return False
    nodes = ("nvidiactl", "kfd", "dxg")
    return sys.platform != "linux" or any(Path("/dev", node).exists() for node in nodes)


def _works(device: str) -> bool:
    """Whether PyTorch can compute there. It also finds cards that are too old for its build."""
    import torch

    if not (torch.cuda if device == "cuda" else torch.backends.mps).is_available():
        return False
    try:
        return bool(torch.ones(1, device=device).add(1).item())
    except RuntimeError:
        return False


def free_memory(device: str) -> int:
    if device == "cpu":
        return available_memory()
    import torch

    if device == "mps":  # it shares main memory, and may take only a part of it
        return min(available_memory(), torch.mps.recommended_max_memory())
    torch.cuda.empty_cache()  # of a model that was closed
    return torch.cuda.mem_get_info()[0]
