"""The errors that users see."""

import errno

_SIGNS_OF_NO_MEMORY = (
    "out of memory",
    "allocate memory",
    "failed to map segment",
    "bad_alloc",
    "start new thread",
)


class FalterError(Exception):
    """Bad input or environment. The message names the cause, then the remedy."""


class Unreadable(FalterError):
    """A file that Falter cannot read, or that is past its limits."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message  # a few words without the path, for a list of files


class Slip(FalterError):
    """Nothing is broken: the request does not fit the place, or the moment. Editors only hint."""


class WouldDownload(FalterError):
    """The job needs a download, which the user has yet to agree to."""


class NoResult(FalterError):
    """A verb has nothing to give for one function, and may go on with the others."""


class Cancelled(Exception):
    """The user stopped the job."""


def too_little_memory(error: BaseException, detail: str = "") -> FalterError:
    is_gpu = any(device in str(error) for device in ("CUDA", "MPS", "HIP"))
    return FalterError(
        f"There is too little {'GPU ' * is_gpu}memory{detail}. "
        f"{'Set device to cpu' if is_gpu else 'Close other programs'}, or choose a smaller model "
        "such as HuggingFaceTB/SmolLM2-360M-Instruct."
    )


def is_out_of_memory(error: BaseException) -> bool:
    """Whether memory ran out, which each library says in its own way."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    cause = error.__cause__
    return any(sign in str(error).lower() for sign in _SIGNS_OF_NO_MEMORY) or bool(
        cause and is_out_of_memory(cause)
    )


def as_users_error(error: Exception) -> FalterError | None:
    """What to tell the user, or None if the error is not one that they can mend."""
    if isinstance(error, FalterError):
        return error
    return too_little_memory(error) if is_out_of_memory(error) else None


def failure_reason(error: Exception) -> str:
    """Why one file or function was given up, whoever is at fault."""
    known = as_users_error(error)
    return str(known) if known else f"Falter failed on it ({type(error).__name__}: {error!s:.120})"
