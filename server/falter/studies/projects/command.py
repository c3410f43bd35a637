"""The command of the study of real projects, which runs the parts that were asked for."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from falter.calibration.projects import ProjectTask
from falter.calibration.projects.answers import FirstAnswers, some_tasks
from falter.calibration.rows import RowFile, all_at_once
from falter.calibration.store import Record
from falter.cli.measuring import INTERVALS, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.profiles import choose_profile
from falter.studies.projects import healing, timing, warnings, writing
from falter.studies.shared.tasks import SplitFlag, TaskCount
from falter.text import counted

PARTS = ("writing", "warnings", "healing", "time")


@with_settings
def command(
    flags: dict[str, Any],
    split: SplitFlag = "report",
    tasks: TaskCount = None,
    parts: Annotated[str, typer.Option(help="Which parts to run.")] = ",".join(PARTS),
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """How often the code passes a real project's tests, and is rightly warned of. Runs them."""
    wanted = parts.split(",")
    if unknown := set(wanted) - set(PARTS):
        raise FalterError(f"There is no part {min(unknown)}. Choose from {', '.join(PARTS)}.")
    chosen = some_tasks(split, tasks)
    sections: list[str] = []
    with open_workers(flags, ray) as workers:
        answers, subject = FirstAnswers(workers), replace(workers.subject, activity="project")
        kept = RowFile(rows, f"{subject.model} {subject.prompt}", workers.on_cluster)

        def part(
            name: str, kind: type[Record], measure: Callable[[list[ProjectTask]], list[Record]]
        ) -> list[Record]:
            return kept.part(name, kind, chosen, all_at_once(measure))

        if "writing" in wanted:
            before, after = (
                part(arm.arm, writing.WrittenRow, partial(writing.written, arm))
                for arm in (FirstAnswers(workers, "outline"), answers)
            )
            sections.append(writing.describe(chosen, before, after))
        if "warnings" in wanted:
            profiles = {
                "own": choose_profile(subject, workers.settings).profile,
                "exercises": choose_profile(workers.subject, workers.settings).profile,
            }
            judge = partial(warnings.judged, answers, profiles=profiles)
            judged = part("warnings", warnings.WarningRow, judge)
            sections.append(warnings.describe(judged, profiles["own"]))
        if "healing" in wanted:
            budget = workers.settings.repair_tokens
            healed = part(f"healing-{budget}", healing.HealedRow, partial(healing.healed, answers))
            sections.append(healing.describe(healed, budget))
        if "time" in wanted:
            timed = kept.part("time", timing.TimedRow, chosen, partial(timing.timed, workers))
            sections.append(timing.describe(timed))
    projects = counted(len({each.project for each in chosen}), "project")
    facts = f"{subject.model} ({subject.quantisation}), {len(chosen)} {split} tasks of {projects}."
    publish("Real projects", f"{facts} {INTERVALS}", *sections, machines=kept.machines)
