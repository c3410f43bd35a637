"""The Python API: the command line's verbs, with the model kept loaded between calls."""

import os
from pathlib import Path
from typing import Self

from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.project.whole import check_paths
from falter.report.schema import Report
from falter.settings import Settings
from falter.verbs.files import FileJobs, FileResult


class Falter:
    """Loads its model on first use. Every failure that a user can mend is a `FalterError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        chosen, monitor = settings or Settings(), Monitor()
        self._holder = BackendHolder()
        self._jobs = FileJobs(chosen, monitor, lambda: self._holder.get(chosen, monitor))

    def generate(
        self, path: str | os.PathLike[str], line: int | None = None, *, write: bool = False
    ) -> Report:
        """Fills the stub or comment at `line`, counted from 1, or else every to-do."""
        return _finish(self._jobs.generate(Path(path), line, write), write)

    def regenerate(
        self,
        path: str | os.PathLike[str],
        line: int,
        *,
        hint: str = "",
        choose: int | None = None,
        write: bool = False,
    ) -> Report:
        """Seeks a better version of a function, from the statement at `line` on."""
        return _finish(self._jobs.regenerate(Path(path), line, write, hint, choose), write)

    def check(
        self,
        *paths: str | os.PathLike[str],
        diff: str | None = None,
        baseline: str | os.PathLike[str] | None = None,
    ) -> Report:
        """Reads files and folders; with `diff`, only what has changed since that revision.

        The nearest .falter-baseline applies, unless `baseline` names another or is "none".
        """
        settings, monitor = self._jobs.settings, self._jobs.monitor
        return check_paths(
            paths or ["."],
            settings,
            lambda each: self._holder.get(each, monitor),
            diff=diff,
            baseline=baseline,
        )

    def stress(self, path: str | os.PathLike[str], line: int | None = None) -> Report:
        """Rewords the docstring of the function at `line`, or else of each. Changes no file."""
        return self._jobs.stress(Path(path), line).report

    def close(self) -> None:
        self._holder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *unused: object) -> None:
        self.close()


def _finish(outcome: FileResult, write: bool) -> Report:
    if write:
        outcome.save()
    return outcome.report
