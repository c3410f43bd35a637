"""Running out of memory, said before it happens where that is possible."""

import errno
from pathlib import Path

import psutil

from falter.errors import FalterError

_SIGNS = (
    "out of memory",
    "allocate memory",
    "failed to map segment",
    "bad_alloc",
    "start new thread",
)


def available_memory() -> int:
    """What is free, or what a container still allows."""
    free: int = psutil.virtual_memory().available
    try:
        return min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    except (OSError, ValueError):
        return free


def too_little_memory(detail: str) -> FalterError:
    return FalterError(
        f"There is too little memory{detail}. Close other programs, or choose a smaller model "
        "such as HuggingFaceTB/SmolLM2-360M-Instruct."
    )


def require_memory(name: str, size: float) -> None:
    if size > (free := available_memory()):
        raise too_little_memory(
            f" for {name}: it needs about {size / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free"
        )


def is_out_of_memory(error: BaseException) -> bool:
    """Each library says it in its own way."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    cause = error.__cause__
    return any(sign in str(error).lower() for sign in _SIGNS) or bool(
        cause and is_out_of_memory(cause)
    )


def as_users_error(error: Exception) -> FalterError | None:
    """What to tell the user, or None if the error is not one that they can mend."""
    if isinstance(error, FalterError):
        return error
    return too_little_memory("") if is_out_of_memory(error) else None
