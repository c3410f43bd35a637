"""The command of the study of `check`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import typer

from falter.calibration.cluster import Item, Worker
from falter.calibration.projects import Split
from falter.calibration.reading import real, sources
from falter.calibration.rows import RowFile
from falter.calibration.store import json_codec
from falter.calibration.workers import one_by_one
from falter.cli.measuring import INTERVALS, Clones, Data, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.profiles import choose_profile
from falter.project.keys import digest
from falter.studies.check import cost, sections
from falter.studies.check.pull_requests import Kind, pull_requests, row_of_request
from falter.studies.check.rows import Row, row_of_specimen
from falter.studies.check.timing import measure_check_speed

_VERSION = 1  # raise it with any change in what `check` would find
_SIZES = {
    **{"bugs": 100, "sound": 200, "python": 164, "javascript": 0, "assistants": 120},
    **{"planted": 60, "refactored": 40, "new-rules": 20, "cost": 0, "speed": 0},
}
_TITLES = {
    "bugs": "Real bugs",
    "sound": "Recent code that is presumed sound",
    "python": "HumanEvalPack, Python",
    "javascript": "HumanEvalPack, JavaScript",
    "assistants": "Strong assistants' answers to HumanEval+",
    "planted": "Pull requests with a planted bug that the shown tests miss",
    "refactored": "Pull requests that only refactor",
    "new-rules": "Pull requests with a new rule, in the docstring and the code",
    "cost": "The cost of execution",
    "speed": "Speed",
}
_KINDS: dict[str, Kind] = {
    "planted": "bugs",
    "refactored": "refactorings",
    "new-rules": "new rules",
}
_PARTS = f"Parts, each as NAME or NAME=SIZE, from: {', '.join(_SIZES)}. For speed it is lines."


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    clones: Clones = None,
    parts: Annotated[str, typer.Option(help=_PARTS)] = ",".join(filter(_SIZES.get, _SIZES)),
    split: Annotated[Split, typer.Option(help="Choose designs on fit alone.")] = "report",
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """Whether `check` finds known faults, and is silent on sound code. Runs code, in a sandbox."""
    sizes, texts = _sizes(parts), []
    if split == "fit" and sizes.keys() & {"python", "javascript"}:
        raise FalterError("HumanEvalPack is only for reports. Name the other --parts.")
    answers = sources.assistant_specimens(split, data, n) if (n := sizes.get("assistants")) else []
    with open_workers(flags, ray) as workers:
        settings, subject = workers.settings, replace(workers.subject, activity="reading")
        profile = choose_profile(subject, settings).profile
        stage = f"checked-{_VERSION}-{digest(repr(profile), settings.sensitivity)[:12]}"
        kept = RowFile(rows, f"{subject.model} {stage}", workers.on_cluster)

        def checked(
            name: str, row_of: Callable[[Worker, Item], Row], items: Sequence[Item]
        ) -> list[Row]:
            store = workers.store(json_codec(Row), stage, name)
            measure = partial(workers.stream, f"Checking {name}", one_by_one(row_of), store=store)
            return kept.part(name, Row, items, measure)

        for name, size in sizes.items():
            if name in _KINDS:
                requests = pull_requests(_KINDS[name], split, size, workers.monitor)
                own, tasks = checked(name, row_of_request, requests), [e.task.id for e in requests]
                is_bug = name == "planted"
                text = sections.planted(tasks, own) if is_bug else sections.intended_changes(own)
            elif name in ("bugs", "sound"):
                listed = (real.real_bugs if name == "bugs" else real.recent_sound)(
                    split, size, clones
                )
                describe = sections.faults if name == "bugs" else sections.sound
                text = describe(checked(name, row_of_specimen, listed))
            elif name == "assistants":
                problems = ["/".join(each.id.split("/")[:2]) for each in answers]
                text = sections.assistants(problems, checked(name, row_of_specimen, answers))
            elif name == "cost":
                text = cost.describe([*cost.costs(workers.local, split, size).values()])
            elif name == "speed":
                text = measure_check_speed(settings, workers.monitor, size)
            else:
                faulty = sources.pack_specimens(name, data, size)
                text = sections.faults(checked(name, row_of_specimen, faulty))
            texts.append(f"## {_TITLES[name]}\n\n{text}")
    facts = f"{subject.model}, on the {split} split. Its profile was fitted on {profile.fitted_on}."
    publish("Checking", f"{facts} {INTERVALS}", *texts, machines=kept.machines)


def _sizes(parts: str) -> dict[str, int]:
    sizes = {}
    for name, _, size in (each.partition("=") for each in parts.split(",")):
        if name not in _SIZES or not (size.isdecimal() and int(size) if size else _SIZES[name]):
            raise FalterError(f"The part {name!r} is unknown, or needs a size above 0. {_PARTS}")
        sizes[name] = int(size or _SIZES[name])
    return sizes
