"""The errors that users see."""


class FalterError(Exception):
    """Bad input or environment. The message names the cause, then the remedy."""


class Unreadable(FalterError):
    """A file that Falter cannot read, or that is past its limits."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason or message  # a few words without the path, for a list of files


class Cancelled(Exception):
    """The user stopped the job."""
