"""Repeats the experiments of arXiv 2602.02863, on questions and on code."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from falter.calibration.corpus.building import Corpus
from falter.calibration.data import load_problems
from falter.calibration.tables import side_by_side
from falter.cli.measuring import INTERVALS, Count, Data, open_workers, publish, study
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.studies.instability.measures import RunMeasures
from falter.studies.instability.runs import Runs, code_runs, question_runs
from falter.studies.shared.questions import load_questions

_SECTIONS = {
    "Strength": RunMeasures.strength,
    "Five buckets": RunMeasures.buckets,
    "Early and late peaks": RunMeasures.timing,
    "At the peak": RunMeasures.at_the_peak,
    "Ablations": RunMeasures.ablations,
    "Classes of wrong answers": RunMeasures.failure_classes,
}


def describe_runs(runs: Runs) -> str:
    measured = {name: RunMeasures(each) for name, each in runs.items() if each}
    if not measured:
        raise FalterError("No answer was complete. Raise --problems, or choose a larger model.")
    decodings = ({"sample": "Sampled"}.get(name, name.capitalize()) for name in measured)
    header = ["Measure", *decodings, "The paper"]
    return "\n\n".join(
        f"## {title}\n\n{side_by_side(header, map(section, measured.values()))}"
        for title, section in _SECTIONS.items()
    )


@study.command()
@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[
        Literal["gsm8k", "humanevalplus", "hotpotqa", "reclor"], typer.Option("--set")
    ] = "gsm8k",
    file: Annotated[Path | None, typer.Option(help="Your own copy of HotpotQA or ReClor.")] = None,
    problems: Count = 300,
    ray: Ray = "",
) -> None:
    """The experiments of arXiv 2602.02863, beside its figures. Code is run in a sandbox."""
    if name == "humanevalplus":
        stubs = load_problems(name, data, problems)
        with open_workers(flags, ray) as workers:
            runs, count = code_runs(Corpus(workers, name, stubs).build(observes=False)), len(stubs)
    else:
        questions = load_questions(name, data, file, problems)
        with open_workers(flags, ray) as workers:
            runs, count = question_runs(workers, questions), len(questions)
    facts = f"{workers.subject.model}, {count} problems of {name}. {INTERVALS}"
    publish("Instability", facts, describe_runs(runs))
