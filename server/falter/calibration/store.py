"""A folder with one file for each finished item, from which a long run resumes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Generic, TypeVar
from zipfile import BadZipFile

from pydantic import TypeAdapter

from falter.atomic import write_atomically
from falter.errors import FalterError

Record = TypeVar("Record")
_Parsed = TypeVar("_Parsed")


@dataclass(frozen=True)
class Codec(Generic[Record]):
    pack: Callable[[Record], bytes]
    unpack: Callable[[bytes], Record]


def json_codec(kind: type[Record]) -> Codec[Record]:
    return Codec(partial(_pack_json, kind), TypeAdapter(kind).validate_json)


def _pack_json(kind: type[Record], record: Record) -> bytes:
    return TypeAdapter(kind).dump_json(record)


@dataclass(frozen=True)
class ItemStore(Generic[Record]):
    folder: Path
    codec: Codec[Record]

    def _path(self, name: str) -> Path:
        return self.folder / re.sub(r"[^\w.-]", "-", name)

    def __contains__(self, name: str) -> bool:
        return self._path(name).exists()

    def __getitem__(self, name: str) -> Record:
        return self._read(name, self.codec.unpack)

    def packed(self, name: str) -> bytes:
        return self._read(name, bytes)

    def _read(self, name: str, parse: Callable[[bytes], _Parsed]) -> _Parsed:
        try:
            return parse(self._path(name).read_bytes())
        except (OSError, ValueError, LookupError, EOFError, BadZipFile) as error:
            raise FalterError(
                f"{self._path(name)} is damaged. Delete it, and run the command again."
            ) from error

    def discard(self, name: str) -> None:
        self._path(name).unlink(missing_ok=True)

    def put(self, name: str, data: bytes) -> None:
        """Keeps a packed item. An interrupt leaves all of it or none."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self._path(name), data)
        except OSError as error:
            raise FalterError(
                f"Cannot write to {self.folder}: {error.strerror}. Free some space or set "
                "FALTER_CACHE, and run the command again; it goes on where it stopped."
            ) from error
