"""Records on disk that can be made again, so a damaged one counts as missing."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import xxhash
from pydantic import BaseModel

import falter
import falter_anchors
from falter.atomic import write_atomically
from falter.models.cache import cache_folder
from falter_anchors.syntax.languages import LANGUAGES

FORMAT_VERSION = 1
_PART_OF_FALTER = (".py", ".scm", ".json")
_Record = TypeVar("_Record", bound=BaseModel)


def digest(*parts: bytes | str | int) -> str:
    whole = xxhash.xxh3_128()
    for part in parts:
        data = part if isinstance(part, bytes) else str(part).encode("utf-8", "surrogatepass")
        whole.update(b"%d:" % len(data) + data)
    return whole.hexdigest()


@cache
def falter_digest() -> str:
    """Of the parsers' versions, and of Falter's own files, which can change without its version."""
    folders = (Path(each.__path__[0]) for each in (falter, falter_anchors))
    files = [file for folder in folders for file in sorted(folder.rglob("*"))]
    contents = (file.read_bytes() for file in files if file.suffix in _PART_OF_FALTER)
    return digest(*(each.parser_version for each in LANGUAGES), *contents)


class Store:
    """This one keeps nothing."""

    def get(self, key: str, kind: type[_Record]) -> _Record | None:
        return None

    def put(self, key: str, record: BaseModel) -> None:
        pass


class DiskStore(Store):
    """One file for each record: a checksum on the first line, then JSON.

    Records quote the user's code, so only their owner may read them.
    """

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._folder = cache_folder() / "checks" / str(FORMAT_VERSION)
        self._warn = warn
        _make_private(self._folder.parent)

    def get(self, key: str, kind: type[_Record]) -> _Record | None:
        try:
            checksum, _, data = self._path(key).read_bytes().partition(b"\n")
            is_whole = checksum == digest(key, data).encode()
            return kind.model_validate_json(data) if is_whole else None
        except (OSError, ValueError):
            return None

    def put(self, key: str, record: BaseModel) -> None:
        path, data = self._path(key), record.model_dump_json().encode()
        try:
            for folder in (self._folder.parent, self._folder, path.parent):
                folder.mkdir(0o700, parents=True, exist_ok=True)
            write_atomically(path, digest(key, data).encode() + b"\n" + data, 0o600)
        except OSError as error:
            self._warn(
                f"Cannot write to {self._folder}: {error.strerror}. Results will not be kept; "
                "free some space, or set FALTER_CACHE."
            )

    def _path(self, key: str) -> Path:
        return self._folder / key[:2] / key[2:]


def _make_private(top: Path) -> None:
    """The top comes last, so an interrupted walk is taken up again."""
    with suppress(OSError):
        if os.name == "posix" and top.stat().st_mode & 0o077:
            for each in (*(e for e in top.rglob("*") if not e.is_symlink()), top):
                with suppress(OSError):
                    each.chmod(each.stat().st_mode & 0o700)
