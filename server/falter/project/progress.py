"""How far a check has come."""

import time

from falter.text import duration

_STEADY_AFTER = 3  # functions


class CheckProgress:
    """Estimates by bytes, without the first function: it also brings the weights into memory."""

    def __init__(self) -> None:
        self._total = self._done = self._size_left = self._size_timed = 0
        self._start = 0.0

    def expect(self, size: int) -> None:
        self._total += 1
        self._size_left += size

    def start(self, what: str, size: int) -> str:
        """Notes that the model starts on another function, and says so in words."""
        if self._done == 1:
            self._start, self._size_timed = time.monotonic(), 0
        left = ""
        if self._done >= _STEADY_AFTER:
            seconds = (time.monotonic() - self._start) / self._size_timed * self._size_left
            left = f", about {duration(seconds)} left"
        self._done += 1
        self._size_timed += size
        self._size_left -= size
        # A kept result may turn out to be damaged, and so was not counted.
        return f"Checking {self._done} of {max(self._total, self._done)}{left}: {what}"
