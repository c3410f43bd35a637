"""The command of the study of anchors."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from falter.calibration.data import SetName, load_mhpp, load_problems
from falter.cli.measuring import INTERVALS, Count, Data, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.sandbox.box import why_unavailable
from falter.studies.anchors.gain import measure_gain
from falter.studies.anchors.grid import Design, measure_paper
from falter.studies.anchors.timing import measure_time
from falter.studies.shared.rows import StudyRows
from falter_anchors.rewording.changes import FAMILIES

_PARTS = ("paper", "risk", "time")
_SETS = ("humanevalplus", "bigcodebench-stdlib", "mhpp")


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    parts: Annotated[str, typer.Option(help=f"Any of {', '.join(_PARTS)}.")] = "paper,risk",
    sets: Annotated[
        str, typer.Option(help=f"Any of {', '.join(_SETS)}. With :N, only N problems of it.")
    ] = ",".join(_SETS[:2]),
    file: Annotated[Path | None, typer.Option(help="Your own copy of MHPP.")] = None,
    problems: Count = 210,
    families: Annotated[str, typer.Option(help="Of perturbations.")] = ",".join(FAMILIES),
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Give each problem one family in turn, and not all.")
    ] = False,
    samples: Annotated[int, typer.Option(min=0, help="Of each answer, for pass@k.")] = 5,
    tell: Annotated[bool, typer.Option(help="Also try a prompt that warns of rewording.")] = True,
    fit_problems: Annotated[int, typer.Option(min=1, help="Of MBPP+, for the risk.")] = 200,
    variants: Annotated[int, typer.Option(min=1, help="Of each of those.")] = 8,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """The experiments of arXiv 2604.12214, beside its figures. Runs the code, in a sandbox."""
    wanted = _among(parts.split(","), _PARTS, "--parts")
    chosen = _among(families.split(","), tuple(FAMILIES), "--families")
    design = Design(tuple(each for each in FAMILIES if each in chosen), rotate, samples, tell)
    by_set = {}
    for name, count in _sizes(sets, problems).items() if "paper" in wanted else ():
        if name != "mhpp":
            by_set[name] = load_problems(cast(SetName, name), data, count)
        elif file:
            by_set[name] = load_mhpp(file, count)
        else:
            raise FalterError("MHPP has no licence to download it by. Give your copy with --file.")
    if wanted != ["time"] and (reason := why_unavailable()):
        raise FalterError(f"This study runs the problems' tests. {reason}")

    sections = []
    with open_workers(flags, ray) as workers:
        kept = StudyRows(workers, rows)
        if "time" in wanted:
            if ray or workers.settings.backend != "local":
                raise FalterError("The time is the local engine's. Leave out --backend and --ray.")
            timed = load_problems("humaneval", data, problems)
            sections.append(f"## Time\n\n{measure_time(workers.settings, timed, workers.monitor)}")
        if "paper" in wanted:
            sections.append(measure_paper(kept, by_set, design))
        if "risk" in wanted:
            stubs = load_problems("mbppplus", data, fit_problems)
            sections.append(measure_gain(kept, stubs, variants))
    publish("Anchors", f"{kept.model}. {INTERVALS}", *sections, machines=kept.file.machines)


def _among(names: list[str], known: tuple[str, ...], flag: str) -> list[str]:
    if unknown := [each for each in names if each not in known]:
        raise FalterError(f"{flag} has no {unknown[0]!r}. Choose among {', '.join(known)}.")
    return names


def _sizes(sets: str, most: int) -> dict[str, int]:
    sizes = {}
    for name, _, count in (each.partition(":") for each in sets.split(",")):
        if count and not (count.isdecimal() and int(count)):
            raise FalterError(f"{count!r} is no number of problems. Write --sets {name}:20.")
        sizes[_among([name], _SETS, "--sets")[0]] = int(count or most)
    return sizes
