"""Finds a model's files on disk, and downloads them on first use."""

import errno
import json
import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import xxhash

from falter.errors import Cancelled, FalterError
from falter.models.backend import Monitor

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"  # guesses ahead for the default model

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_PIECES, _PIECE_BYTES = 128, 4096
_TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json")
_COMPANIONS = (
    *("generation_config.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("chat_template.jinja", "tokenizer.json"),
)


def locate(name: str, monitor: Monitor) -> Path:
    """A folder of safetensors weights, or a GGUF file. A cached model needs no network."""
    if cached := _cached(name):
        return cached
    path = local_path(name)
    if path and path.is_file():
        with path.open("rb") as file:
            if file.read(4) == b"GGUF":
                return path.absolute()
        raise FalterError(f"{name} is not a GGUF file. Give a GGUF file, or the model's folder.")
    if path:
        if not _is_whole(path):
            raise FalterError(
                f"{name} is not a whole model: it needs config.json, a tokenizer and safetensors "
                "weights. Falter loads no pickled weights; convert them to safetensors."
            )
        return path.absolute()
    check_name(name)
    return _download(name, monitor)


def check_name(name: str) -> None:
    if not _HUB_NAME.fullmatch(name) or name.endswith(".gguf"):
        raise FalterError(
            f"There is no model at {name}. Give a folder, a GGUF file, or a name on "
            "huggingface.co such as HuggingFaceTB/SmolLM2-360M-Instruct."
        )


def is_downloaded(name: str) -> bool:
    return local_path(name) is not None or _cached(name) is not None


def local_path(name: str, start: Path = Path()) -> Path | None:
    """A folder in a cloned project cannot stand in for the models that Falter itself names."""
    with suppress(OSError, RuntimeError, ValueError):
        path = start / Path(name).expanduser()
        if name not in (DEFAULT_MODEL, SMALL_MODEL) and path.exists():
            return path
    return None


def weight_files(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    if (path / _WEIGHTS).exists() or not (path / _INDEX).exists():
        return [path / _WEIGHTS]
    try:
        shards = json.loads((path / _INDEX).read_bytes())["weight_map"].values()
    except (ValueError, KeyError) as error:
        raise FalterError(f"{path / _INDEX} is damaged. Download the model again.") from error
    # transformers picks its loader by a shard's ending, and would unpickle any other.
    if not all(re.fullmatch(r"[\w.-]+\.safetensors", str(shard)) for shard in shards):
        raise FalterError(f"{path / _INDEX} names pickled weights. Convert them to safetensors.")
    return [path / shard for shard in sorted(set(shards))]


def fingerprint(path: Path) -> str:
    """The same for every copy of these weights. It reads pieces spread over each file."""
    digest = xxhash.xxh3_128()
    for each in weight_files(path):
        size = each.stat().st_size
        with each.open("rb") as file:
            for piece in range(_PIECES):
                file.seek(size * piece // _PIECES)
                digest.update(b"%d" % size + file.read(_PIECE_BYTES))
    return digest.hexdigest()


def _is_whole(folder: Path) -> bool:
    has_tokenizer = any((folder / file).exists() for file in _TOKENIZERS)
    return has_tokenizer and all(
        f.exists() for f in [folder / "config.json", *weight_files(folder)]
    )


def _cached(name: str) -> Path | None:
    if not _HUB_NAME.fullmatch(name):
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
    except ValueError:
        return None
    folder = Path(config).parent if isinstance(config, str) else None
    return folder if folder and _is_whole(folder) else None


def _download(name: str, monitor: Monitor) -> Path:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    monitor.status("loading", f"Downloading {name}")
    config = _fetch(name, "config.json", monitor)
    if config is None:
        raise FalterError(
            f"huggingface.co has no model {name}, or does not let you read it. Check the "
            "spelling; for a gated model, accept its terms and set HF_TOKEN."
        )
    folder = config.parent
    for file in _COMPANIONS:
        _fetch(name, file, monitor)
    if not (folder / "tokenizer.json").exists():
        for file in ("tokenizer.model", "vocab.json", "merges.txt"):
            _fetch(name, file, monitor)
    # The weights come last, so a model that has them has everything.
    if not _fetch(name, _WEIGHTS, monitor) and _fetch(name, _INDEX, monitor):
        for shard in weight_files(folder):
            _fetch(name, shard.name, monitor)
    if not _is_whole(folder):
        raise FalterError(
            f"{name} has no safetensors weights or no tokenizer, and Falter loads no pickled "
            "weights. Choose another model."
        )
    return folder


def _fetch(name: str, file: str, monitor: Monitor) -> Path | None:
    """None where the hub answers that it has no such file."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import tqdm  # type: ignore[attr-defined]

    furthest = 0.0  # a download may have two bars, one for the network and one for the disk

    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            self.size = options.get("total") or 0
            done = options.get("initial") or 0
            super().__init__(total=self.size, initial=done, disable=True)  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.n += n or 0
            furthest = max(furthest, self.n)
            monitor.checkpoint()
            if self.size >= 1e6:
                message = f"Downloading {name}: {file} ({self.size / 1e6:,.0f} MB)"
                monitor.status("loading", message, min(furthest / self.size, 1))

    try:
        return Path(hf_hub_download(name, file, tqdm_class=Progress))
    except Cancelled:
        raise
    except Exception as error:  # the hub's HTTP client has errors of its own
        if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.ENOSPC, errno.EROFS):
            raise FalterError(
                f"Cannot store {name}: {error.strerror}. Free some space, or set HF_HOME "
                "to a folder that you can write to."
            ) from error
        answers = (getattr(each, "response", None) for each in (error, error.__cause__))
        if any(getattr(answer, "status_code", 0) in (401, 403, 404) for answer in answers):
            return None
        raise FalterError(
            f"{name} is not downloaded yet, and huggingface.co cannot be reached. Connect to "
            "the network once (with HF_HUB_OFFLINE unset), or give a folder as the model."
        ) from error
