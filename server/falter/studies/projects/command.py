"""The command of the study of real projects, which runs the parts that were asked for."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import TypeAdapter

from falter.atomic import write_atomically
from falter.calibration.projects import ProjectTask, Split
from falter.calibration.projects.answers import FirstAnswers, some_tasks
from falter.calibration.projects.observing import project_cases
from falter.cli.measuring import INTERVALS, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.profiles import choose_profile
from falter.studies.projects import healing, timing, warnings, writing
from falter.text import counted

PARTS = ("writing", "warnings", "healing", "time")
_ROW = TypeAdapter(dict[str, Any])


@with_settings
def command(
    flags: dict[str, Any],
    split: Annotated[Split, typer.Option(help="Choose designs on fit alone.")] = "report",
    tasks: Annotated[
        int | None, typer.Option(min=1, help="How many, as a fixed random subset. Default: all")
    ] = None,
    parts: Annotated[str, typer.Option(help="Which parts to run.")] = ",".join(PARTS),
    rows: Annotated[Path | None, typer.Option(help="Write each task's results here.")] = None,
    ray: Ray = "",
) -> None:
    """How often the code passes a real project's tests, and is rightly warned of. Runs them."""
    wanted = parts.split(",")
    if unknown := set(wanted) - set(PARTS):
        raise FalterError(f"There is no part {min(unknown)}. Choose from {', '.join(PARTS)}.")
    chosen = some_tasks(split, tasks)
    sections: list[str] = []
    found: dict[str, list[Any]] = {}
    with open_workers(flags, ray) as workers:
        answers, subject = FirstAnswers(workers), replace(workers.subject, activity="project")
        if "writing" in wanted:
            arms = (FirstAnswers(workers, "outline"), answers)
            for arm in arms:
                cases = project_cases(arm, chosen, runs=False)
                found[arm.arm] = [writing.written(each) for each in cases]
            sections.append(writing.describe(chosen, found["outline"], found["default"]))
        if "warnings" in wanted:
            profiles = {
                "own": choose_profile(subject, workers.settings).profile,
                "exercises": choose_profile(workers.subject, workers.settings).profile,
            }
            found["warnings"] = warnings.judged(answers, chosen, profiles)
            sections.append(warnings.describe(found["warnings"], profiles["own"]))
        if "healing" in wanted:
            found["healing"] = healing.healed(answers, chosen)
            sections.append(healing.describe(found["healing"], workers.settings.repair_tokens))
        if "time" in wanted:
            found["time"] = timing.timed(workers, chosen)
            sections.append(timing.describe(found["time"]))
    if rows:
        write_rows(rows, chosen, found)
    projects = counted(len({each.project for each in chosen}), "project")
    facts = f"{subject.model} ({subject.quantisation}), {len(chosen)} {split} tasks of {projects}."
    publish("Real projects", f"{facts} {INTERVALS}", *sections)


def write_rows(path: Path, tasks: Sequence[ProjectTask], parts: dict[str, list[Any]]) -> None:
    """Writes JSON Lines, with each part's row for a task. They hold none of the code."""
    rows = (
        {"id": task.id} | {name: each[number] for name, each in parts.items()}
        for number, task in enumerate(tasks)
    )
    write_atomically(path, b"".join(_ROW.dump_json(each) + b"\n" for each in rows))
