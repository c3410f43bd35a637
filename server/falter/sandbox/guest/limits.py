"""The caps that the kernel enforces, which a worker cannot lift again."""

from __future__ import annotations

import ctypes
import math
import os
import resource
import shutil
import struct
import sys
from contextlib import suppress
from pathlib import Path

MEMORY_BYTES = 1 << 30
_ADDRESS_BYTES = 8 << 30  # large libraries map much that they never touch
_FILE_BYTES = 1 << 24
_OPEN_FILES = 128
_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 22, 2
_LIBC = ctypes.CDLL(None)


def cap_memory() -> None:
    # macOS refuses these; there, only the watch's own check holds.
    with suppress(*(() if sys.platform == "linux" else (ValueError, OSError))):
        cap(resource.RLIMIT_DATA, MEMORY_BYTES)
        cap(resource.RLIMIT_AS, _ADDRESS_BYTES)
    cap(resource.RLIMIT_CORE, 0)


def confine(seccomp: bytes, seconds: float) -> None:
    cap(resource.RLIMIT_CPU, math.ceil(seconds) + 1)
    cap(resource.RLIMIT_FSIZE, _FILE_BYTES)
    cap(resource.RLIMIT_NOFILE, _OPEN_FILES)
    cap(resource.RLIMIT_NPROC, 0)  # does not bind root, hence the filter
    if seccomp:
        code = ctypes.create_string_buffer(seccomp)
        program = struct.pack("HP", len(seccomp) // 8, ctypes.addressof(code))
        if _LIBC.prctl(_PR_SET_SECCOMP, ctypes.c_ulong(_SECCOMP_MODE_FILTER), program):
            raise OSError("the kernel refused the filter")


def wipe(scratch: str) -> bool:
    """Empties the scratch folder, and says whether that worked."""
    try:
        os.chdir(scratch)
        for entry in Path(scratch).iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            else:
                entry.unlink()
    except (OSError, RecursionError):
        return False
    return True


def cap(limit: int, most: int) -> None:
    present = resource.getrlimit(limit)[1]
    if present != resource.RLIM_INFINITY:
        most = min(most, present)
    resource.setrlimit(limit, (most, most))
