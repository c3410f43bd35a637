"""Finds a model's files on disk, and downloads them on first use."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import xxhash

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.download import fetch, require_disk, size_on_hub

DEFAULT_MODEL = "HuggingFaceTB/SmolLM3-3B"
# The models that Falter suggests, best first, and how many weights each has.
MODEL_SIZES = {
    DEFAULT_MODEL: 3_075_098_624,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 1_711_376_384,
    "HuggingFaceTB/SmolLM2-360M-Instruct": 361_821_120,
    "HuggingFaceTB/SmolLM2-135M-Instruct": 134_515_008,
}
# For the smaller SmolLM2 models, reading the prompt twice costs more than the guesses save.
DRAFT_MODELS = {"HuggingFaceTB/SmolLM2-1.7B-Instruct": "HuggingFaceTB/SmolLM2-135M-Instruct"}

# Gets a folder with all but the weights, and their number. It raises to stop their download.
Vet = Callable[[Path, int], None]

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_PIECES, _PIECE_BYTES = 128, 4096
_TOKENIZERS = ("tokenizer.json", "tokenizer.model", "vocab.json")
_COMPANIONS = (
    *("generation_config.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("chat_template.jinja", "tokenizer.json"),
)


def locate(name: str, monitor: Monitor, vet: Vet | None = None) -> Path:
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
    return _download(name, monitor, vet)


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
    if name.casefold() in map(str.casefold, MODEL_SIZES):
        return None
    with suppress(OSError, RuntimeError, ValueError):
        path = start / Path(name).expanduser()
        if path.exists():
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


def _has_tokenizer(folder: Path) -> bool:
    return any((folder / file).exists() for file in _TOKENIZERS)


def _is_whole(folder: Path) -> bool:
    return _has_tokenizer(folder) and all(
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


def _download(name: str, monitor: Monitor, vet: Vet | None) -> Path:
    monitor.status("loading", f"Looking for {name}")
    config = fetch(name, "config.json", monitor)
    if config is None and name.lower().endswith("gguf"):
        raise FalterError(f"{name} has no config.json. Download one GGUF file, and give its path.")
    if config is None:
        raise FalterError(
            f"huggingface.co has no model {name}, or does not let you read it. Check the "
            "spelling; for a private model, set HF_TOKEN."
        )
    folder = config.parent
    sizes = _weight_sizes(name, folder, monitor)
    size = sum(sizes.values())
    amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 1):.0f} MB"
    monitor.will_download(
        f"Falter needs the model {name}, and will download it from huggingface.co: {amount}, "
        f"into {folder.parents[2]}."
    )
    for file in _COMPANIONS:
        fetch(name, file, monitor)
    if not (folder / "tokenizer.json").exists():
        for file in ("tokenizer.model", "vocab.json", "merges.txt"):
            fetch(name, file, monitor)
    if not _has_tokenizer(folder):
        raise FalterError(f"{name} has no tokenizer that Falter can read. Choose another model.")
    if vet:
        vet(folder, size // _bytes_a_weight(config))
    require_disk(name, folder, size)
    # The weights come last, so a model that has them has everything.
    for file in sizes:
        fetch(name, file, monitor)
    if not _is_whole(folder):
        raise FalterError(f"{name} changed on huggingface.co during the download. Try again.")
    return folder


def _weight_sizes(name: str, folder: Path, monitor: Monitor) -> dict[str, int]:
    """In bytes, by file, from the hub's metadata."""
    if (size := size_on_hub(name, _WEIGHTS)) is not None:
        return {_WEIGHTS: size}
    sizes = {}
    for shard in weight_files(folder) if fetch(name, _INDEX, monitor) else [folder / _WEIGHTS]:
        monitor.checkpoint()
        if (size := size_on_hub(name, shard.name)) is None:
            raise FalterError(
                f"{name} has no {shard.name}, and Falter loads no pickled weights. "
                "Choose another model."
            )
        sizes[shard.name] = size
    return sizes


def _bytes_a_weight(config: Path) -> int:
    """A config that does not say is taken for 16 bits. The count is exact after the download."""
    stated = json.loads(config.read_bytes())
    return 4 if "float32" in (stated.get("dtype"), stated.get("torch_dtype")) else 2
