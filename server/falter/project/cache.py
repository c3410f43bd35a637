"""Records on disk that can be made again, so a damaged one counts as missing."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import ConfigDict, TypeAdapter

import falter_anchors
from falter.atomic import write_atomically
from falter.cache import RESULTS_LIMIT, cache_folder, trim
from falter.project.keys import digest
from falter_anchors.syntax.languages import LANGUAGES

FORMAT_VERSION = 1
_PART_OF_FALTER = (".py", ".scm", ".json")
_SECONDS_BETWEEN_TRIMS = 3600
# A record's path in any format version. FALTER_CACHE may name a folder that holds other things.
_RECORDS = f"[0-9]/{'[0-9a-f]' * 2}/{'[0-9a-f]' * 30}"
_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")
_Record = TypeVar("_Record")


@cache
def falter_digest() -> str:
    """A digest of the parsers' versions, and of Falter's files, which can change at one version."""
    folders = (Path(__file__).parents[1], Path(falter_anchors.__path__[0]))
    walked = sorted(each for folder in folders for each in os.walk(folder))
    files = ((parent, name) for parent, _, names in walked for name in sorted(names))
    contents = (Path(*each).read_bytes() for each in files if each[1].endswith(_PART_OF_FALTER))
    return digest(*(each.parser_version for each in LANGUAGES), *contents)


def to_json(record: object) -> bytes:
    return _adapter(cast(Any, type(record))).dump_json((record,))


def from_json(data: bytes, kind: type[_Record]) -> _Record:
    return cast(_Record, _adapter(cast(Any, kind)).validate_json(data)[0])


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(tuple[kind], config=_JSON)  # a dataclass on its own takes no config


class Cache:
    """Keeps nothing, as with --no-cache."""

    keeps = False

    def __contains__(self, key: str) -> bool:
        return False

    def get(self, key: str, kind: type[_Record]) -> _Record | None:
        return None

    def put(self, key: str, record: object) -> None:
        pass

    def trim(self) -> None:
        pass


class DiskCache(Cache):
    """Keeps each record in a file: a checksum on the first line, then JSON.

    Records quote the user's code, so only their owner may read them.
    """

    keeps = True

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._top = cache_folder() / "checks"
        self._folder, self._warn = self._top / str(FORMAT_VERSION), warn
        self._has_grown = False
        _make_private(self._top)

    def __contains__(self, key: str) -> bool:
        return os.path.lexists(self._path(key))

    def get(self, key: str, kind: type[_Record]) -> _Record | None:
        path = self._path(key)
        try:
            checksum, _, data = path.read_bytes().partition(b"\n")
            with suppress(OSError):  # a read-only cache still serves
                os.utime(path)
            return from_json(data, kind) if checksum == digest(key, data).encode() else None
        except (OSError, ValueError):
            return None

    def put(self, key: str, record: object) -> None:
        path, data = self._path(key), to_json(record)
        try:
            for folder in (self._top, self._folder, path.parent):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(path, digest(key, data).encode() + b"\n" + data, 0o600)
            self._has_grown = True
        except OSError as error:
            self._warn(
                f"Cannot write to {self._folder}: {error.strerror}. Results will not be kept; "
                "free some space, or set FALTER_CACHE."
            )

    def trim(self) -> None:
        """Removes old records. That looks at every one, so it waits until some were added."""
        stamp = self._top / "trimmed"
        with suppress(OSError):
            last = stamp.stat().st_mtime if stamp.exists() else 0
            if self._has_grown and abs(time.time() - last) > _SECONDS_BETWEEN_TRIMS:
                stamp.touch(0o600)
                trim(filter(Path.is_file, self._top.glob(_RECORDS)), RESULTS_LIMIT)

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key[2:]


def _make_private(top: Path) -> None:
    """Takes all access from other users. The top comes last, so an interrupted walk resumes."""
    with suppress(OSError):
        if os.name == "posix" and top.stat().st_mode & 0o077:
            for each in (*(e for e in top.rglob("*") if not e.is_symlink()), top):
                with suppress(OSError):
                    each.chmod(each.stat().st_mode & 0o700)
