"""A check as one report, for callers that do not follow it as it goes."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from falter.errors import FalterError
from falter.models.backend import Backend
from falter.models.files import DEFAULT_MODEL
from falter.project.baseline import Baseline, default_baseline
from falter.project.places import parse_place
from falter.project.progress import SurveyMonitor
from falter.project.reading import LocalReader
from falter.project.results import Tally
from falter.project.run import Survey
from falter.project.storing import DiskStore
from falter.report.schema import FileReport, Report
from falter.settings import Settings


def check_paths(
    paths: Sequence[str | os.PathLike[str]],
    settings: Settings,
    backend: Callable[[Settings], Backend],
    monitor: SurveyMonitor | None = None,
    *,
    diff: str | None = None,
    baseline: str | os.PathLike[str] | None = None,
) -> Report:
    """`backend` opens one on first use. A path may end in :LINE, :FIRST-LAST or :NAME."""
    monitor = monitor or SurveyMonitor()
    survey = Survey(
        LocalReader(backend, monitor),
        lambda folder: settings,
        DiskStore(monitor.warned),
        monitor,
        choose_baseline(baseline),
    )
    files = [file.finish() for file in survey.run([*map(parse_place, paths)], diff)]
    return report_of(survey.tally, files, settings)


def choose_baseline(named: str | os.PathLike[str] | None, updates: bool = False) -> Baseline | None:
    """The nearest one, unless another or "none" is named."""
    if named == "none":
        if updates:
            raise FalterError("--update-baseline needs a baseline. Leave out --baseline none.")
        return None
    if named is None:
        return Baseline(default_baseline())
    if not (updates or os.path.lexists(named)):
        raise FalterError(f"There is no baseline {named}. Make it with --update-baseline.")
    return Baseline(Path(named))


def report_of(tally: Tally, files: list[FileReport], settings: Settings) -> Report:
    """`settings` name the model where no function needed one."""
    unused = settings.model or (DEFAULT_MODEL if settings.backend == "local" else "")
    return Report(
        model=", ".join(tally.models) or unused,
        calibrated=tally.calibrated,
        files=files,
        skipped=tally.skipped,
        complete=not tally.failures,
    )
