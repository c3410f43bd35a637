"""Where Falter keeps its files, and how the cache stays small. Study data is never removed."""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

if TYPE_CHECKING:
    from filelock import BaseFileLock

RESULTS_LIMIT, KERNELS_LIMIT, WEIGHTS_LIMIT = 250 * 10**6, 250 * 10**6, 20 * 10**9  # bytes
_DAY = 24 * 3600
_ALWAYS_KEPT = _DAY  # since its last use
_OUTDATED_KEPT = 7 * _DAY  # another version of Falter may be installed too
_UNUSED_KEPT = 90 * _DAY
_BLOCK = 4096  # what even the smallest file takes on disk
_CLAIMS = ".in-use"
_claims: dict[Path, "BaseFileLock"] = {}  # by folder, held until this process ends


def cache_folder() -> Path:
    """What Falter can make again: results, packed weights, kernels and study data."""
    return Path(os.environ.get("FALTER_CACHE") or platformdirs.user_cache_dir("falter"))


def data_folder() -> Path:
    """What clearing a cache must not lose: profiles, and the user's consent."""
    return Path(os.environ.get("FALTER_DATA") or platformdirs.user_data_dir("falter"))


def trim(
    entries: Iterable[Path], limit: int, is_current: Callable[[Path], bool] = lambda _: True
) -> None:
    """Removes the files or folders that are long unused, and the oldest beyond `limit` bytes."""
    found = []
    for entry in entries:
        with suppress(OSError):  # another process has removed it
            found.append((*_last_use_and_size(entry), entry))
    total = sum(size for _, size, _ in found)
    for used, size, entry in sorted(found):
        kept = _UNUSED_KEPT if is_current(entry) else _OUTDATED_KEPT
        if time.time() - used > (_ALWAYS_KEPT if total > limit else kept):
            with suppress(OSError):
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry)
                total -= size


def _last_use_and_size(entry: Path) -> tuple[float, int]:
    own = entry.lstat()
    files = [each.lstat() for each in entry.rglob("*") if each.is_file()] if entry.is_dir() else []
    # An older Falter does not touch a folder that it uses, but reads the files in it.
    used = max([own.st_mtime, *(max(each.st_mtime, each.st_atime) for each in files)])
    return used, sum(max(each.st_size, _BLOCK) for each in files or [own])


def claim(folder: Path) -> None:
    """Keeps a folder of weights or kernels from being removed while this process lives."""
    with suppress(OSError):  # nothing is removed from a read-only cache either
        (folder.parent / _CLAIMS).mkdir(parents=True, exist_ok=True)
        with _lock(folder.parent / _CLAIMS / "all", timeout=30):
            if folder not in _claims:
                own = _lock(folder.parent / _CLAIMS / f"{folder.name}.{os.urandom(8).hex()}")
                own.acquire()
                _claims[folder] = own
            os.utime(folder)


def trim_folders(parent: Path, names: str, limit: int, is_current: Callable[[Path], bool]) -> None:
    """Trims the folders whose `names` match, since the cache may share `parent` with other things.

    One that a living process has claimed counts as just used.
    """
    own = {Path(each.lock_file).name for each in _claims.values()}
    with suppress(OSError), _lock(parent / _CLAIMS / "all"):
        for marker in (parent / _CLAIMS).glob("*.*"):
            if marker.name not in own and _is_abandoned(marker):
                marker.unlink(missing_ok=True)
            elif (parent / marker.stem).exists():
                os.utime(parent / marker.stem)
        named = (each for each in parent.iterdir() if re.fullmatch(names, each.name))
        trim((each for each in named if each.is_dir() and not each.is_symlink()), limit, is_current)


def _is_abandoned(marker: Path) -> bool:
    with suppress(OSError), _lock(marker):
        return True
    return False


def _lock(path: Path, timeout: float = 0) -> "BaseFileLock":
    """A lock that raises an OSError if another process holds it for longer than `timeout`."""
    from filelock import FileLock  # slow to import, and only loading a model needs it

    return FileLock(path, timeout=timeout, thread_local=False)
