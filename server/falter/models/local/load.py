"""Chooses the runner for a model and a machine."""

import importlib.metadata
import os
import platform
import sys
from pathlib import Path

import psutil

from falter.errors import Cancelled, FalterError
from falter.models.backend import Monitor
from falter.models.files import DEFAULT_MODEL, SMALL_MODEL, fingerprint, locate, weight_files
from falter.models.local.engine import Engine
from falter.models.local.guessing import Guesser
from falter.models.local.memory import is_out_of_memory, require_memory, too_little_memory
from falter.models.local.runner import Runner
from falter.models.local.vocabulary import Vocabulary, VocabularySpec
from falter.settings import Settings

_MOST_THREADS = 8  # decoding is bound by memory well before this

_Loaded = tuple[Runner, VocabularySpec, int]


def load_engine(settings: Settings, monitor: Monitor) -> Engine:
    name = settings.model or DEFAULT_MODEL
    try:
        return _load(name, settings, monitor)
    except (FalterError, Cancelled):
        raise
    except Exception as error:  # transformers and its libraries raise every kind
        if is_out_of_memory(error):
            raise too_little_memory(f" to load {name}") from error
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        raise FalterError(
            f"Cannot load {name}: {reason.rstrip('.')}. Choose a causal language model that "
            "transformers knows without custom code; if it is one, download it again."
        ) from error


def _load(name: str, settings: Settings, monitor: Monitor) -> Engine:
    path = locate(name, monitor)
    device = choose_device(settings)
    monitor.status("loading", f"Loading {name}")
    quick = _int8(name, path, settings, monitor) if device == "cpu" else None
    runner, spec, window = quick or _torch(name, path, device, settings)
    vocabulary = Vocabulary(spec)
    guesser = None
    if runner.spare > 1 and not settings.exact:
        guesser = Guesser(_small_model(name, vocabulary, settings, monitor) if quick else None)
    style = vocabulary.style if settings.prompt_style == "auto" else settings.prompt_style
    return Engine(name, vocabulary, runner, window, style, guesser, fingerprint(path))


def choose_device(settings: Settings) -> str:
    if settings.device == "cpu" or (settings.device == "auto" and not _may_have_gpu()):
        return "cpu"
    import torch

    found = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available()}
    if settings.device == "auto":
        return next((device for device in found if found[device]), "cpu")
    if not found[settings.device]:
        raise FalterError(
            f"PyTorch finds no {settings.device} device. Set the device to auto, or install a "
            "build of PyTorch that supports yours."
        )
    return settings.device


def _may_have_gpu() -> bool:
    """Importing torch takes seconds, and the int8 runner does without it."""
    if importlib.metadata.version("torch").endswith("+cpu"):
        return False
    if sys.platform == "linux":
        return any(Path("/dev", node).exists() for node in ("nvidiactl", "kfd", "dxg"))
    return sys.platform != "darwin" or platform.machine() == "arm64"


def thread_count(settings: Settings) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else _MOST_THREADS
    return settings.threads or min(psutil.cpu_count(logical=False) or 1, allowed, _MOST_THREADS)


def _size(path: Path) -> int:
    return sum(file.stat().st_size for file in weight_files(path))


def _int8(name: str, path: Path, settings: Settings, monitor: Monitor) -> _Loaded | None:
    if settings.exact:
        return None
    from falter.models.local.int8.processor import configure_compiler

    if not configure_compiler():
        return None
    from falter.models.local.int8.runner import Int8Runner
    from falter.models.local.int8.store import load_packed

    # Weights are mapped, but a model that does not fit would be read from disk for every token.
    require_memory(name, _size(path) * (1.0 if path.is_file() else 0.6))
    packed = load_packed(name, path, monitor)
    if packed is None:
        return None
    runner = Int8Runner(packed, thread_count(settings), monitor)
    return runner, packed.facts.vocabulary, packed.facts.window


def _small_model(
    name: str, vocabulary: Vocabulary, settings: Settings, monitor: Monitor
) -> Runner | None:
    is_automatic = settings.draft_model in ("", "auto")
    # For the smaller SmolLM2 models, reading the prompt twice costs more than the guesses save.
    automatic = SMALL_MODEL if name == DEFAULT_MODEL else "none"
    small = automatic if is_automatic else settings.draft_model
    if small == "none":
        return None
    try:
        loaded = _int8(small, locate(small, monitor), settings, monitor)
        if loaded is None or not vocabulary.spells_like(Vocabulary(loaded[1])):
            raise FalterError(
                f"{small} cannot draft for {name}: it must be a Llama-shaped model with the "
                "same tokenizer. Set draft_model to auto or none."
            )
    except FalterError:
        if is_automatic:
            return None  # it only saves time, so its absence is no reason to stop
        raise
    return loaded[0]


def _torch(name: str, path: Path, device: str, settings: Settings) -> _Loaded:
    in_full = settings.exact or device == "cpu"
    if device == "cpu":
        require_memory(name, _size(path) * (4 if path.is_file() else 2))
    import torch

    from falter.models.local import pretrained
    from falter.models.local.plain import PlainRunner
    from falter.models.local.pooled import PooledRunner

    torch.set_num_threads(thread_count(settings))
    config = pretrained.read_config(path)
    is_pooled = device == "cuda" and not in_full and pretrained.is_plain_llama(config)
    dtype = torch.float32 if in_full else torch.float16 if is_pooled else "auto"
    model = pretrained.read_model(path, dtype).to(device)
    runner = PooledRunner(model) if is_pooled else PlainRunner(model)
    return runner, pretrained.read_vocabulary(path), pretrained.window_of(config)
