"""The command of the study of `check`."""

from dataclasses import replace
from typing import Annotated, Any

import typer

from falter.calibration.reading import sources
from falter.calibration.reading.readings import read_specimens
from falter.cli.measuring import INTERVALS, Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.profiles import choose_profile
from falter.studies.check.figures import Assessor, describe_faults, describe_mature
from falter.studies.check.timing import measure_check_speed


def _size(words: str) -> Any:
    return typer.Option(min=0, help=f"{words} 0 leaves that part out.")


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    python: Annotated[int, _size("Problems of HumanEvalPack's Python.")] = 164,
    javascript: Annotated[int, _size("Problems of HumanEvalPack's JavaScript.")] = 164,
    recent: Annotated[int, _size("Functions of Falter's own, with a fault planted.")] = 100,
    mature: Annotated[int, _size("Lines of well-known packages.")] = 5000,
    speed: Annotated[int, _size("Lines of the shorter file that is timed.")] = 0,
    ray: Ray = "",
) -> None:
    """Whether `check` finds known faults, and is silent on sound code. Runs code, in a sandbox."""
    in_python = sources.pack_specimens("python", data, python) if python else []
    in_js = sources.pack_specimens("js", data, javascript) if javascript else []
    faults = {
        "python": ("HumanEvalPack, Python", in_python),
        "js": ("HumanEvalPack, JavaScript", in_js),
        "recent": ("Faults planted in recent code", sources.recent_specimens(recent)),
    }
    with open_workers(flags, ray) as workers:
        settings, parts = workers.settings, []
        if speed:
            parts.append(f"## Speed\n\n{measure_check_speed(settings, workers.monitor, speed)}")
        profile = choose_profile(replace(workers.subject, activity="reading"), settings).profile
        assessor = Assessor(profile, settings.sensitivity)
        for name, (title, specimens) in faults.items():
            if specimens:
                reads = read_specimens(workers, name, specimens)
                parts.append(f"## {title}\n\n{describe_faults(assessor, reads)}")
        if mature:
            reads = read_specimens(workers, "mature", sources.mature_specimens(mature))
            packages = ", ".join(sources.MATURE_PACKAGES)
            parts += ["## Mature code", f"From {packages}.", describe_mature(assessor, reads)]
    facts = f"{workers.subject.model}, with the profile that was fitted on {profile.fitted_on}."
    publish("Checking", f"{facts} {INTERVALS}", *parts)
