"""The Python API: the command line's verbs, with the model kept loaded between calls."""

import os
from functools import partial
from pathlib import Path
from typing import Self

from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.operations import check_paths, generate_file, regenerate_file, stress_file
from falter.project.project import Project
from falter.project.results import FileResult
from falter.report.convert import report_check, report_checked, report_results
from falter.report.schema import Report
from falter.settings import Settings


class Falter:
    """Loads its model on first use. Every failure that a user can mend is a `FalterError`."""

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings, self._backends = settings or Settings(), BackendHolder()
        self._project = partial(Project, self._settings, Monitor(), self._backends)

    def generate(
        self, path: str | os.PathLike[str], line: int | None = None, *, write: bool = False
    ) -> Report:
        """Fills the stub or comment at `line`, counted from 1, or else every to-do."""
        return _finish(generate_file(self._project(), Path(path), line, write), write)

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
        outcome = regenerate_file(self._project(), Path(path), line, write, hint, choose)
        return _finish(outcome, write)

    def check(
        self,
        *paths: str | os.PathLike[str],
        diff: str | None = None,
        baseline: str | os.PathLike[str] | None = None,
    ) -> Report:
        """Reads files and folders; with `diff`, only what has changed since that revision.

        The nearest .falter-baseline applies, unless `baseline` names another or is "none".
        """
        run = check_paths(self._project(baseline=baseline), paths, diff)
        return report_check(run.summary, [*map(report_checked, run.files())], self._settings)

    def stress(self, path: str | os.PathLike[str], line: int | None = None) -> Report:
        """Rewords the docstring of the function at `line`, or else of each. Changes no file."""
        return report_results(stress_file(self._project(), Path(path), line))

    def close(self) -> None:
        self._backends.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *unused: object) -> None:
        self.close()


def _finish(outcome: FileResult, write: bool) -> Report:
    if write:
        outcome.save()
    return report_results(outcome)
