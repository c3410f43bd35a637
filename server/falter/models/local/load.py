"""Loads a model into the runner that suits it and the machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from falter.cache import KERNELS_LIMIT, WEIGHTS_LIMIT, cache_folder, claim, trim_folders
from falter.errors import Cancelled, FalterError, is_out_of_memory, too_little_memory
from falter.models.backend import Monitor
from falter.models.files import DEFAULT_MODEL, DRAFT_MODELS, fingerprint, locate
from falter.models.local.devices import Placement, place
from falter.models.local.engine import Engine
from falter.models.local.memory import count_weights
from falter.models.local.runner import Runner
from falter.models.local.speculation import Speculator
from falter.models.local.vocabulary import Vocabulary, VocabularySpec
from falter.models.packages import require_local_packages
from falter.settings import Settings

# The folders that any version of Falter makes. No other is ever removed.
_KERNEL_NAMES, _WEIGHT_NAMES = r"(AVX|NEON)[\w-]*-[0-9a-f]{16}", r"v\d+(-\d+)*-[0-9a-f]{16}"
_MOST_THREADS = 8  # decoding is bound by memory well before this

_Loaded = tuple[Runner, VocabularySpec, int]


def load_engine(settings: Settings, monitor: Monitor) -> Engine:
    name = settings.model or DEFAULT_MODEL
    path = obtain(name, settings, monitor)
    monitor.status("loading", f"Loading {name}")
    with _explaining(name):
        placement = place(name, path, count_weights(path), settings)
        is_int8 = placement.runner == "int8"
        runner, spec, window = (
            _int8(name, path, settings, monitor) if is_int8 else _torch(path, placement, settings)
        )
        vocabulary = Vocabulary(spec)
        speculator = None
        if runner.cheap_tokens > 1 and not settings.exact:
            speculator = Speculator(
                _drafter(name, vocabulary, settings, monitor) if is_int8 else None
            )
        if is_int8:
            _trim_cache()  # now that all which this model needs is claimed
        style = vocabulary.style if settings.prompt_style == "auto" else settings.prompt_style
        return Engine(name, vocabulary, runner, window, style, speculator, fingerprint(path))


def obtain(name: str, settings: Settings, monitor: Monitor) -> Path:
    """The model's files. Its weights are downloaded only if it could run here."""
    require_local_packages()
    with _explaining(name):
        return locate(name, monitor, partial(_vet, name, settings))


def _vet(name: str, settings: Settings, folder: Path, weights: int) -> None:
    from falter.models.local import pretrained

    pretrained.check_quantisation(pretrained.read_config(folder))
    place(name, folder, weights, settings)
    Vocabulary(pretrained.read_vocabulary(folder))


@contextmanager
def _explaining(name: str) -> Iterator[None]:
    try:
        yield
    except (FalterError, Cancelled):
        raise
    except PermissionError as error:
        raise FalterError(
            f"Cannot read the model {name}: {error.strerror}. Check its permissions."
        ) from error
    except Exception as error:  # transformers and its libraries raise every kind
        if is_out_of_memory(error):
            raise too_little_memory(error, f" to load {name}") from error
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
        raise FalterError(
            f"Cannot load {name}: {reason.rstrip('.')}. Choose a causal language model that "
            "transformers knows without custom code; if it is one, download it again."
        ) from error


def thread_count(settings: Settings) -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else _MOST_THREADS
    return settings.threads or min(psutil.cpu_count(logical=False) or 1, allowed, _MOST_THREADS)


def _int8(name: str, path: Path, settings: Settings, monitor: Monitor) -> _Loaded:
    from falter.models.local.int8.processor import configure_compiler, kernel_folder

    configure_compiler()
    from falter.models.local.int8.runner import Int8Runner
    from falter.models.local.int8.store import load_packed, packed_folder

    claim(kernel_folder())
    claim(packed_folder(path))
    packed = load_packed(name, path, monitor)
    assert packed, "only a model that the kernels know is placed on them"
    runner = Int8Runner(packed, thread_count(settings), monitor)
    return runner, packed.facts.vocabulary, packed.facts.window


def _trim_cache() -> None:
    from falter.models.local.int8.processor import kernel_folder
    from falter.models.local.int8.store import FORMAT_VERSION

    kernels, weights, prefix = kernel_folder(), cache_folder() / "weights", f"v{FORMAT_VERSION}-"
    trim_folders(kernels.parent, _KERNEL_NAMES, KERNELS_LIMIT, lambda each: each == kernels)
    trim_folders(weights, _WEIGHT_NAMES, WEIGHTS_LIMIT, lambda each: each.name.startswith(prefix))


def _drafter(
    name: str, vocabulary: Vocabulary, settings: Settings, monitor: Monitor
) -> Runner | None:
    is_automatic = settings.draft_model in ("", "auto")
    small = DRAFT_MODELS.get(name, "none") if is_automatic else settings.draft_model
    if small == "none":
        return None
    on_cpu = settings.model_copy(update={"device": "cpu"})
    try:
        path = obtain(small, on_cpu, monitor)
        with _explaining(small):
            if place(small, path, count_weights(path), on_cpu).runner == "int8":
                runner, spec, _ = _int8(small, path, settings, monitor)
                if vocabulary.spells_like(Vocabulary(spec)):
                    return runner
                runner.close()
        raise FalterError(
            f"{small} cannot draft for {name}: it must run on the int8 kernels, and have the "
            "same tokenizer. Set draft_model to auto or none."
        )
    except FalterError:
        if is_automatic:
            return None  # it only saves time, so its absence is no reason to stop
        raise


def _torch(path: Path, placement: Placement, settings: Settings) -> _Loaded:
    import torch

    from falter.models.local import pretrained
    from falter.models.local.plain import PlainRunner
    from falter.models.local.pooled import PooledRunner

    torch.set_num_threads(thread_count(settings))
    model = pretrained.read_model(path, getattr(torch, placement.precision), placement.device)
    runner = PooledRunner(model) if placement.runner == "pooled" else PlainRunner(model)
    return runner, pretrained.read_vocabulary(path), pretrained.window_of(model.config)
