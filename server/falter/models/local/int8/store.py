"""Packed weights on disk: made once, checked on every load, and mapped into memory."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from pydantic import TypeAdapter

from falter.cache import cache_folder
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.files import fingerprint, weight_files
from falter.models.local.int8.processor import Product, target
from falter.models.local.int8.program import Facts, Weights

FORMAT_VERSION = 3
# The fingerprints of the weights that have passed the fidelity gate with the coarse rounding.
PASS_WHEN_COARSE = {"f1ab2f33a6d6fd1a5161d2d6a3dc8501"}  # SmolLM3-3B
_FACTS, _CHECKSUMS = "facts.json", "checksums.json"


@dataclass(frozen=True)
class Packed:
    facts: Facts
    weights: Weights
    embeddings: NDArray[np.float16]
    product: Product


def product_for(path: Path) -> Product:
    """The fine rounding, unless these weights are known to stand a coarse one that is faster."""
    coarse = target().coarse
    return coarse if coarse and fingerprint(path) in PASS_WHEN_COARSE else target().fine


def packed_folder(path: Path) -> Path:
    """Where the packed weights go. It depends on the files, so changed ones are packed again."""
    files = weight_files(path) + (sorted(path.glob("*.j*")) if path.is_dir() else [])
    stamps = [(str(each.resolve()), each.stat().st_size, each.stat().st_mtime_ns) for each in files]
    key = xxhash.xxh3_64_hexdigest(json.dumps(stamps).encode())
    product = product_for(path)
    # A last 0 says that the weights keep no bound on their length.
    layout = f"{product.bits}-{product.offset}{'' if product.has_short_sums else '-0'}"
    return cache_folder() / "weights" / f"v{FORMAT_VERSION}-{layout}-{key}"


def load_packed(name: str, path: Path, monitor: Monitor) -> Packed | None:
    """Maps the packed weights, after packing them if need be. None for an unknown family."""
    folder = packed_folder(path)
    if not _is_sound(folder, monitor):
        from falter.models.local.int8.packing import can_pack

        if not can_pack(path):
            return None
        try:
            _rebuild(name, path, folder, monitor)
        except OSError as error:
            if error.strerror is None or not str(error.filename or folder).startswith(
                str(cache_folder())
            ):
                raise
            raise FalterError(
                f"Cannot write to {cache_folder()}: {error.strerror}. Free some space, set "
                "FALTER_CACHE to another folder, or turn on `exact`."
            ) from error

    def mapped(file: str) -> Any:
        return np.asarray(np.load(folder / f"{file}.npy", mmap_mode="r"))

    facts = TypeAdapter(Facts).validate_json((folder / _FACTS).read_bytes())
    weights = Weights(*map(mapped, Weights._fields))
    return Packed(facts, weights, mapped("embeddings"), product_for(path))


def _rebuild(name: str, path: Path, folder: Path, monitor: Monitor) -> None:
    from falter.models.local.int8.packing import pack

    folder.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder.with_suffix(".lock"))
    while not lock.is_locked:  # another window may be packing the same model
        monitor.checkpoint()
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            monitor.status("loading", f"Waiting while another process prepares {name}")
    try:
        if _is_sound(folder, monitor):
            return
        # Files are unlinked, never overwritten: another process may have them mapped.
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        facts = pack(name, path, folder, product_for(path), monitor)
        (folder / _FACTS).write_bytes(TypeAdapter(Facts).dump_json(facts))
        (folder / _CHECKSUMS).write_text(json.dumps(_checksums(folder, monitor)))
    finally:
        if not (folder / _CHECKSUMS).exists():
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()


def _is_sound(folder: Path, monitor: Monitor) -> bool:
    try:
        return bool(json.loads((folder / _CHECKSUMS).read_bytes()) == _checksums(folder, monitor))
    except (OSError, ValueError):
        return False


def _checksums(folder: Path, monitor: Monitor) -> dict[str, str | int]:
    sums: dict[str, str | int] = {"version": FORMAT_VERSION}
    for name in (_FACTS, *(f"{array}.npy" for array in (*Weights._fields, "embeddings"))):
        digest = xxhash.xxh3_64()
        with (folder / name).open("rb") as file:
            while piece := file.read(1 << 20):
                monitor.checkpoint()
                digest.update(piece)
        sums[name] = digest.hexdigest()
    return sums
