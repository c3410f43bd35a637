"""How far a check has come."""

import time
from dataclasses import dataclass

from falter.models.backend import Monitor

_STEADY_AFTER = 3  # functions


@dataclass(frozen=True)
class Progress:
    done: int  # of the functions that the model has to read
    total: int
    path: str  # of the one that it reads now
    name: str
    seconds_left: float | None

    def __str__(self) -> str:
        left = "" if self.seconds_left is None else f", about {duration(self.seconds_left)} left"
        return f"Checking {self.done + 1} of {self.total}{left}: {self.name} in {self.path}"


class SurveyMonitor(Monitor):
    def advanced(self, progress: Progress) -> None:
        """The model starts on another function."""

    def warned(self, problem: str) -> None:
        """Something that the user should know, and that does not stop the check."""


class Pace:
    """Estimates by lines, without the first function: it also brings the weights into memory."""

    def __init__(self) -> None:
        self._total = self._done = self._lines_left = self._lines_timed = 0
        self._start = 0.0

    def add(self, lines: int) -> None:
        self._total += 1
        self._lines_left += lines

    def start(self, path: str, name: str, lines: int) -> Progress:
        if self._done == 1:
            self._start, self._lines_timed = time.monotonic(), 0
        left = None
        if self._done >= _STEADY_AFTER:
            left = (time.monotonic() - self._start) / self._lines_timed * self._lines_left
        # A file may have grown since the functions were counted.
        progress = Progress(self._done, max(self._total, self._done + 1), path, name, left)
        self._done += 1
        self._lines_timed += lines
        self._lines_left -= lines
        return progress


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
