"""A folder with one file for each finished item, from which a long run resumes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile

from falter.errors import FalterError

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class ItemStore:
    folder: Path

    def _path(self, name: str) -> Path:
        return self.folder / re.sub(r"[^\w.-]", "-", name)

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def read(self, name: str, parse: Callable[[bytes], _Record]) -> _Record:
        try:
            return parse(self._path(name).read_bytes())
        except (OSError, ValueError, LookupError, EOFError, BadZipFile) as error:
            raise FalterError(
                f"{self._path(name)} is damaged. Delete it, and run the command again."
            ) from error

    def discard(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def put(self, name: str, data: bytes) -> None:
        """An interrupt leaves the whole item or none of it."""
        partial = self._path(f"{name}.partial")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(data)
            partial.replace(self._path(name))
        except OSError as error:
            raise FalterError(
                f"Cannot write to {self.folder}: {error.strerror}. Free some space or set "
                "FALTER_CACHE, and run the command again; it goes on where it stopped."
            ) from error
