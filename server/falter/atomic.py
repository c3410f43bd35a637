"""Writes a file in one step. An interrupt, or a second writer, leaves one whole version.

A user's source file needs more care, and gets it in project/saving.py.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Gives an empty file to fill, which then takes the place of `path`.

    `mode` is for a new file. An existing one keeps its own.
    """
    partial = path.with_name(f".falter-{os.urandom(8).hex()}")
    try:
        partial.touch(0o600 if path.exists() else mode)
        yield partial
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as partial:
        partial.write_bytes(data)
