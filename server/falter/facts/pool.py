"""The analysers that this process keeps warm, since a cold one reads every import again."""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from falter.facts.analyser import SECONDS, Analyser
from falter.facts.connection import AnalyserFailed
from falter.facts.workspace import Workspace

MOST_WARM = 12  # as many as a study writes side by side; an editor seldom needs two
_MOST_FAILURES = 3  # in a row, after which a workspace is left alone for a while
_PAUSE = 300.0  # seconds


class AnalyserPool:
    def __init__(self, seconds: float = SECONDS) -> None:
        self.seconds, self._lock = seconds, threading.RLock()
        self.warm: dict[Workspace, Analyser] = {}  # the last one used comes last
        self._failures: dict[Workspace, list[float]] = {}

    @contextmanager
    def use(self, workspace: Workspace, refreshes: bool = False) -> Iterator[Analyser]:
        """Lends the workspace's analyser. One that fails is ended, and the next use starts anew."""
        with self._lock:
            failures = self._failures.get(workspace, [])
            if len(failures) >= _MOST_FAILURES and time.monotonic() < failures[-1] + _PAUSE:
                raise AnalyserFailed("keeps failing in this project")
            known = self.warm.pop(workspace, None)
            if known and known.pipe.process.poll() is not None:  # it ended while it was idle
                known.close()
                known = None
            analyser = self.warm[workspace] = known or Analyser(workspace)
            while len(self.warm) > MOST_WARM:
                self.warm.pop(next(iter(self.warm))).close()
            try:
                with analyser.pipe.deadline(self.seconds):
                    if known is None:
                        analyser.start()
                    elif refreshes:
                        analyser.refresh()
                    yield analyser
            except BaseException as error:
                self.warm.pop(workspace).close()
                if isinstance(error, AnalyserFailed):
                    self._failures[workspace] = [*failures, time.monotonic()]
                raise
            self._failures.pop(workspace, None)

    def close(self) -> None:
        while self.warm:
            self.warm.popitem()[1].close()


POOL = AnalyserPool()
atexit.register(POOL.close)
