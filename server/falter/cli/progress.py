"""Progress, on stderr."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from falter.models.backend import Monitor, Stage
from falter.text import log_line, printable, without_commands
from falter_anchors.positions import readable

_SHOWN_LINES = 12
_SECONDS_BETWEEN_COUNTS = 10


class _Progress(Monitor):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._warned: set[str] = set()

    def will_download(self, words: str) -> None:
        self._console.print(Text(log_line(words)))

    def warned(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            self._console.print(Text.assemble(("warning: ", "bold yellow"), log_line(problem)))


class _LiveProgress(_Progress):
    """A spinner, and the code as it is written."""

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._spinner = Spinner("dots")
        self._code = Text()

    def __rich__(self) -> Group:
        return Group(self._spinner, self._code)

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        self._spinner.update(
            text=Text(printable(message) + ("" if fraction is None else f" {fraction:.0%}"))
        )

    def advanced(self, message: str) -> None:
        self._spinner.update(text=Text(log_line(message)))

    def streamed(self, text: bytes) -> None:
        lines = readable(text).lstrip("\n").split("\n")[-_SHOWN_LINES:]
        self._code = Text(printable("\n".join(lines)), "dim")


class _LoggedProgress(_Progress):
    """A line for each new activity, and for each quarter of loading."""

    def __init__(self, console: Console) -> None:
        super().__init__(console)
        self._last = ""
        self._next_count = 0.0

    def advanced(self, message: str) -> None:
        if time.monotonic() >= self._next_count:
            self._next_count = time.monotonic() + _SECONDS_BETWEEN_COUNTS
            self._console.print(Text(log_line(message)))

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        if fraction is not None:
            if stage != "loading":
                return
            message += f" {int(fraction * 4) * 25}%"
        if message != self._last:
            self._last = message
            self._console.print(Text(without_commands(printable(message))))


@contextmanager
def show_progress(console: Console) -> Iterator[Monitor]:
    if not console.is_terminal:
        yield _LoggedProgress(console)
        return
    progress = _LiveProgress(console)
    # On a terminal, what is printed meanwhile appears above the spinner. A pipe must keep it.
    with Live(
        progress,
        console=console,
        transient=True,
        refresh_per_second=8,
        redirect_stdout=sys.stdout.isatty(),
    ):
        yield progress
