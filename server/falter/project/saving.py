"""Saves new text in a user's file, and keeps its owner, its permissions and its other bytes."""

import codecs
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import BinaryIO

from falter.errors import FalterError


def respell(stored: bytes, text: str, encoding: str) -> bytes:
    """Encodes `text`, with the bytes of `stored` wherever the two say the same.

    Encodings such as cp932 have two spellings for some characters, and an encoder knows one.
    """
    old = stored.decode(encoding)
    if old.encode(encoding, "replace") == stored:
        data = text.encode(encoding)
    else:
        spellings = _spellings(stored, encoding)
        data = b"".join(
            part.encode(encoding) if isinstance(part, str) else b"".join(spellings[part])
            for part in _parts(old, text)
        )
    # An encoder may put a look-alike for a character that it lacks.
    if (again := data.decode(encoding, "replace")) != text:
        at = next((n for n, each in enumerate(text) if again[n : n + 1] != each), 0)
        raise UnicodeEncodeError(encoding, text, at, at + 1, "it would be read as other text")
    return data


def _spellings(stored: bytes, encoding: str) -> list[bytes]:
    """The bytes of each character."""
    decoder, start = codecs.getincrementaldecoder(encoding)(), 0
    found: list[bytes] = []
    for end in range(1, len(stored) + 1):
        if characters := decoder.decode(stored[end - 1 : end], end == len(stored)):
            found += [stored[start:end], *[b""] * (len(characters) - 1)]
            start = end
    return found


def _parts(old: str, new: str) -> Iterator[slice | str]:
    """`new`, as slices of `old` and new text. Lines are compared first, since that is quick."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    offset = 0
    for kind, first, last, new_first, new_last in SequenceMatcher(
        None, before, after
    ).get_opcodes():
        was, now = "".join(before[first:last]), "".join(after[new_first:new_last])
        if kind == "equal":
            yield slice(offset, offset + len(was))
        else:
            changes = SequenceMatcher(None, was, now, autojunk=False).get_opcodes()
            for change, start, end, new_start, new_end in changes:
                is_kept = change == "equal"
                yield slice(offset + start, offset + end) if is_kept else now[new_start:new_end]
        offset += len(was)


def save(path: Path, old: bytes, new: bytes) -> None:
    """Swaps a new file in, in one step. Where that would change who may use it, writes in place."""
    target = path.resolve()
    temporary = _put_beside(target, new)
    try:
        is_alike = _take_permissions(temporary, target)
        if target.read_bytes() != old:
            raise FalterError(
                f"{path} was changed while Falter was working, and is left as it is. "
                "Run the command again."
            )
        if is_alike:
            temporary.replace(target)
            return
    finally:
        temporary.unlink(missing_ok=True)
    _overwrite(target, old, new)


def _put_beside(target: Path, data: bytes) -> Path:
    handle, name = tempfile.mkstemp(dir=target.parent, prefix=".falter-")
    try:
        with os.fdopen(handle, "wb", buffering=0) as file:
            _put(file, data)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)


def _put(file: BinaryIO, data: bytes) -> None:
    file.seek(0)
    while data:
        data = data[file.write(data) :]
    file.truncate()
    os.fsync(file.fileno())


def _take_permissions(temporary: Path, target: Path) -> bool:
    """Copies the owner and permissions, and says whether it got them all.

    Python sees access lists only on Linux, as extended attributes.
    """
    if not hasattr(os, "listxattr"):
        return False
    try:
        os.chown(temporary, target.stat().st_uid, target.stat().st_gid)
        shutil.copystat(target, temporary)
        os.utime(temporary)
        return _permissions(temporary) == _permissions(target)
    except OSError:
        return False


def _permissions(path: Path) -> tuple[object, ...]:
    facts, names = path.stat(), []
    with suppress(OSError):  # the file system has no attributes
        names = os.listxattr(path)
    return facts.st_uid, facts.st_gid, facts.st_mode, {n: os.getxattr(path, n) for n in names}


def _overwrite(target: Path, old: bytes, new: bytes) -> None:
    """Writes in place, with a copy of the old text beside the file until that is done."""
    with target.open("r+b", buffering=0) as file:
        backup = _put_beside(target, old)
        try:
            _put(file, new)
        except BaseException:
            try:
                _put(file, old)
            except OSError as error:
                raise FalterError(
                    f"Cannot write {target}: {error.strerror}. It may be half written. "
                    f"Restore it from {backup}."
                ) from error
            backup.unlink()
            raise
        backup.unlink()
