"""How a command ends when Ctrl-C is pressed, or when nobody reads its output any more."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports these signals
_GRACE = 3  # seconds for cleaning up


def run_until_stopped(command: Callable[[], None]) -> None:
    """Runs the command. An interrupt is noted, since a library may swallow its exception."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        if interrupted.is_set():
            _end(INTERRUPTED)
        interrupted.set()
        threading.excepthook, sys.unraisablehook = lambda _: None, lambda _: None
        if disable := getattr(sys.modules.get("logging"), "disable", None):
            disable()
        deadline = threading.Timer(_GRACE, _end, [INTERRUPTED])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    # A shell starts a background job with the signal ignored.
    is_heeded = signal.getsignal(signal.SIGINT) != signal.SIG_IGN
    if is_heeded:
        signal.signal(signal.SIGINT, interrupt)
    try:
        try:
            command()
        finally:
            if is_heeded:
                signal.signal(signal.SIGINT, lambda *_: _end(INTERRUPTED))
            if sys.stdout:
                sys.stdout.flush()
    except BaseException as error:
        # Typer and Rich answer a closed pipe with status 1, which means that there are findings.
        is_closed = any(isinstance(each, BrokenPipeError) for each in (error, error.__context__))
        if not (interrupted.is_set() or is_closed):
            raise
        _end(INTERRUPTED if interrupted.is_set() else PIPE_CLOSED)
    if interrupted.is_set():
        _end(INTERRUPTED)


def _end(status: int) -> NoReturn:
    """Exits at once, and ends all children. A normal exit would wait for every thread."""
    try:
        with suppress(ValueError):  # in the deadline's thread
            signal.signal(signal.SIGINT, signal.SIG_IGN)
        if "subprocess" in sys.modules:
            import psutil

            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    child.kill()
    finally:
        os._exit(status)
