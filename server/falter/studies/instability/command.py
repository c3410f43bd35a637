"""The command of the study of instability."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from falter.calibration.data import load_problems
from falter.cli.measuring import INTERVALS, Count, Data, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.studies.instability.runs import code_runs, question_runs
from falter.studies.instability.sections import describe_runs
from falter.studies.shared.questions import load_questions
from falter.studies.shared.rows import StudyRows


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[
        Literal["gsm8k", "humanevalplus", "hotpotqa", "reclor"], typer.Option("--set")
    ] = "gsm8k",
    file: Annotated[Path | None, typer.Option(help="Your own copy of HotpotQA or ReClor.")] = None,
    problems: Count = 300,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """The experiments of arXiv 2602.02863, beside its figures. Code is run in a sandbox."""
    with open_workers(flags, ray) as workers:
        if name == "humanevalplus":
            stubs = load_problems(name, data, problems)
            runs, count = code_runs(kept := StudyRows(workers, rows), stubs), len(stubs)
        else:
            questions = load_questions(name, data, file, problems)
            runs, count = question_runs(kept := StudyRows(workers, rows), questions), len(questions)
    lacking = count - len({each.problem for each in runs})
    left_out = f", less {lacking} with no answer, or tests that cannot be passed" * bool(lacking)
    facts = f"{kept.model}, {count} problems of {name}{left_out}. {INTERVALS}"
    publish("Instability", facts, describe_runs(runs), machines=kept.file.machines)
