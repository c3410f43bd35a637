"""`falter calibrate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.text import Text

from falter.cli.measuring import (
    FIT_PROBLEMS,
    INTERVALS,
    Clones,
    Count,
    Data,
    Rows,
    open_workers,
    publish,
)
from falter.cli.options import Ray, with_settings
from falter.cli.running import err
from falter.errors import FalterError
from falter.profiles import own_path
from falter.profiles.file import write_profile
from falter.text import counted, printable
from falter_anchors.risk.profile import Profile

_FIT_TASKS = 150


@with_settings
def calibrate(
    flags: dict[str, Any],
    data: Data = None,
    problems: Count = FIT_PROBLEMS,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: where Falter will find it.")
    ] = None,
    pool: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL[=PROBLEMS]", help="Fit one generic profile on these models; repeat it."
        ),
    ] = None,
    reading: Annotated[
        bool, typer.Option("--reading", help="Fit the profile of `falter check` instead.")
    ] = False,
    clones: Clones = None,
    rows: Rows = None,
    project: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            help="Fit the profile for projects on this one's tested functions. Runs its tests.",
        ),
    ] = None,
    corpus: Annotated[
        bool, typer.Option("--corpus", help="Fit the profile for projects on Falter's corpus.")
    ] = False,
    tasks: Annotated[
        int, typer.Option(min=1, help="The most functions of a project or the corpus to write.")
    ] = _FIT_TASKS,
    digit_probes: Annotated[
        bool,
        typer.Option(
            "--digit-probes",
            help="Fit the probes of `falter inspect` instead, on as many snippets and values in "
            "MBPP. With --corpus, also on values in its projects.",
        ),
    ] = False,
    ray: Ray = "",
) -> None:
    """Fit the risk profile for a model. Runs solutions to MBPP, in a sandbox."""
    fits = {"--digit-probes": digit_probes, "--project": project}
    fits["--corpus"] = corpus and not digit_probes
    others = {"--pool": pool and not corpus, "--reading": reading}
    named = [flag for flag, value in (fits | others).items() if value]
    if len(named) > 1 and named[0] in fits:
        raise FalterError(f"{named[0]} is a fit of its own. Leave out {' and '.join(named[1:])}.")
    if rows and not reading:
        raise FalterError("Only the fit of --reading keeps rows. Leave out --rows.")
    if digit_probes:
        return _fit_digit_probes(flags, data, problems, tasks if corpus else 0, output, ray)
    if pool and output is None:
        raise FalterError("A pooled profile is for no one model. Name its file with --output.")
    counts = dict(_model_and_count(each, problems) for each in pool or ())
    machines: set[str] = set()
    if project or corpus:
        profile, body = _for_projects(flags, data, problems, counts, ray, project, tasks)
    elif reading:
        profile, body, machines = _for_reading(flags, data, problems, counts, ray, clones, rows)
    else:
        profile, body = _for_generating(flags, data, problems, counts, ray)
    path = output or own_path(profile.subject)
    write_profile(profile, path)
    facts = f"For {profile.subject.model}, on {profile.fitted_on}."
    publish("Calibration", facts, body, machines=machines)
    err.print(Text(f"Wrote {printable(str(path))}."))


def _for_generating(
    flags: dict[str, Any], data: Path | None, count: int, pool: dict[str, int], ray: str
) -> tuple[Profile, str]:
    from falter.calibration import generating
    from falter.calibration.data import load_problems

    if not pool:
        chosen = load_problems("mbppplus", data, count)
        with open_workers(flags, ray) as workers:
            return generating.calibrate(workers, chosen)
    rows = {}
    for name, own in pool.items():
        with open_workers(flags | {"model": name}, ray) as workers:
            rows[name] = generating.fit_rows(workers, load_problems("mbppplus", data, own))[1]
    profile = generating.fit_generic(rows)
    return profile, generating.describe(profile)


def _for_projects(
    flags: dict[str, Any],
    data: Path | None,
    problems: int,
    pool: dict[str, int],
    ray: str,
    folder: Path | None,
    count: int,
) -> tuple[Profile, str]:
    from falter.calibration.data import load_problems
    from falter.calibration.generating import GENERIC_SUBJECT, describe
    from falter.calibration.projects import tasks_in
    from falter.calibration.projects.answers import FirstAnswers, some_tasks
    from falter.calibration.projects.fitting import fit_for_projects, rows_for_projects

    if folder and ray:
        raise FalterError("Your project lies on this machine alone. Leave out --ray.")
    rows, summaries = [], []
    for name, own in pool.items() or [(None, problems)]:
        beside = load_problems("mbppplus", data, own)
        with open_workers(flags | ({"model": name} if name else {}), ray) as workers:
            if folder:
                tasks = tasks_in(folder, workers.settings.interpreter, count, workers.monitor)
            else:
                tasks = some_tasks("fit", count)
            answers = FirstAnswers(workers, state=tasks[0].origin.key if folder else "")
            found, summary = rows_for_projects(answers, tasks, beside)
            subject = GENERIC_SUBJECT if pool else workers.subject
        rows += found
        summaries.append(summary)
    projects = counted(len({each.project for each in tasks}), "project")
    fitted_on = f"{len(tasks)} functions of {projects}"
    fitted_on += f", as written by {', '.join(pool)}" if pool else ""
    profile = fit_for_projects(rows, subject, f"{fitted_on}, with MBPP+ beside them")
    return profile, "\n\n".join([*summaries, describe(profile)])


def _for_reading(
    flags: dict[str, Any],
    data: Path | None,
    count: int,
    pool: dict[str, int],
    ray: str,
    clones: Path | None,
    path: Path | None,
) -> tuple[Profile, str, set[str]]:
    from falter.calibration.generating import GENERIC_SUBJECT
    from falter.calibration.reading.fitting import describe, fit_reading, fit_rows
    from falter.calibration.reading.readings import VERSION
    from falter.calibration.rows import RowFile

    rows, kept = [], RowFile(path, f"reading-{VERSION}", bool(ray))
    for name, own in pool.items() or [(None, count)]:
        with open_workers(flags | ({"model": name} if name else {}), ray) as workers:
            rows += fit_rows(workers, data, clones, own, kept)
            subject = GENERIC_SUBJECT if pool else workers.subject
    functions = counted(len({each.specimen for each in rows}), "function")
    fitted_on = f"planted faults and real bugs, in {functions} of MBPP+ and of public projects"
    fitted_on += f", as read by {', '.join(pool)}" if pool else ""
    profile = fit_reading(rows, replace(subject, activity="reading"), fitted_on)
    return profile, describe(profile, rows), kept.machines


def _fit_digit_probes(
    flags: dict[str, Any], data: Path | None, count: int, tasks: int, output: Path | None, ray: str
) -> None:
    from falter.calibration.digits import real
    from falter.calibration.digits.fitting import fit_probes
    from falter.models.local.inspector import require_local
    from falter.sandbox.box import why_unavailable
    from falter.verbs.inspect import probes

    with open_workers(flags, ray) as workers:
        require_local(workers.settings)
        asked = []
        if reason := why_unavailable():
            err.print(Text(f"Fitting on generated code alone, which gives no yes or no. {reason}"))
        else:
            asked = real.real_snippets(real.exercises("fit", data), count, workers.monitor)
            if tasks:
                asked += real.real_snippets(real.in_projects("fit"), tasks, workers.monitor)
        fitted = fit_probes(workers, count, asked)
    record = fitted.probes.record
    path = output or probes.own_path(record.weights)
    probes.write_probes(fitted.probes, path)
    facts = f"For {record.model}, on {count} snippets. {INTERVALS}"
    publish("Digit probes", facts, fitted.report)
    err.print(Text(f"Wrote {printable(str(path))}."))


def _model_and_count(text: str, usual: int) -> tuple[str, int]:
    name, _, count = text.rpartition("=")
    return (name, int(count)) if name and count.isdecimal() else (text, usual)
