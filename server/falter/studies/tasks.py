"""Draws the tasks of the corpus of real work from its list of releases."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from falter.calibration.projects.choosing import draw_tasks, in_reading_order
from falter.calibration.projects.listing import SHIPPED, load_releases, load_tasks, save_tasks
from falter.calibration.projects.releases import Release
from falter.calibration.projects.tasks import ProjectTask
from falter.calibration.tables import table
from falter.cli.measuring import publish
from falter.cli.progress import show_progress
from falter.cli.running import err

MOST_TASKS = 20  # of one project


def command(
    redraw: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER",
            file_okay=False,
            help="Run the projects' tests, draw the tasks again, and list them in this folder.",
        ),
    ] = None,
) -> None:
    """The projects and tasks of the corpus of real work."""
    releases = sorted(load_releases(), key=lambda each: each.split)
    if redraw:
        redraw.mkdir(parents=True, exist_ok=True)
        with show_progress(err) as monitor:
            for number, release in enumerate(releases):
                monitor.status("loading", f"Testing {release.name}", number / len(releases))
                drawn = islice(draw_tasks(release), MOST_TASKS)
                save_tasks(release, in_reading_order(drawn), redraw)
    folder = redraw or SHIPPED
    fit, report = load_tasks("fit", folder), load_tasks("report", folder)
    header = ["Project", "Version", "First release", "Licence", "Side", "Tasks", "Their tests"]
    rows = (_row(each, [task for task in fit + report if task.origin == each]) for each in releases)
    facts = f"{len(fit)} tasks to fit on, and {len(report)} to report on."
    publish("The corpus of real work", facts, table(header, rows))


def _row(release: Release, tasks: list[ProjectTask]) -> list[object]:
    tests = {test for task in tasks for test in (*task.shown, *task.hidden)}
    about = [release.name, release.version, release.first_release, release.licence, release.split]
    return [*about, len(tasks), len(tests)]
