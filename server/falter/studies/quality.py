"""How often the model's first answer parses, and passes its tests."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from pydantic import BaseModel

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem, load_problems
from falter.calibration.statistics import share_of
from falter.calibration.tables import table
from falter.cli.measuring import Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError


class AnswerQuality(BaseModel):
    id: str
    parses: bool
    is_whole: bool
    passes_quick: bool
    passes: bool


class _Heading(BaseModel):
    subject: str


def read_answers(path: Path, subject: str) -> dict[str, AnswerQuality]:
    """Reads the file of `--rows`: JSON Lines, with what was measured and then each answer."""
    try:
        heading, *lines = path.read_text("utf-8").splitlines()
        answers = [AnswerQuality.model_validate_json(line) for line in lines]
    except (OSError, ValueError) as error:
        raise FalterError(f"{path} holds no rows of this study. Name another file.") from error
    if heading != _Heading(subject=subject).model_dump_json():
        raise FalterError(f"{path} holds no rows of {subject}. Name another file.")
    return {each.id: each for each in answers}


def write_answers(path: Path, subject: str, answers: Iterable[AnswerQuality]) -> None:
    rows = [_Heading(subject=subject), *answers]
    path.write_text("".join(f"{each.model_dump_json()}\n" for each in rows), "utf-8")


def answer_of(corpus: Corpus, problem: Problem) -> AnswerQuality:
    """Marks the first answer. Code that was cut off counts as failing."""
    label = corpus.labels(problem).labels.get(GREEDY)
    return AnswerQuality(
        id=problem.id,
        parses=corpus.drafts(problem)[GREEDY].error is None,
        is_whole=label is not None,
        passes_quick=bool(label and label.passes_quick),
        passes=bool(label and label.passes),
    )


def describe(answers: Sequence[AnswerQuality]) -> str:
    rows = [
        ["The file parses", share_of(each.parses for each in answers)],
        ["It parses, and was not cut off", share_of(each.is_whole for each in answers)],
        ["pass@1, by the original tests", share_of(each.passes_quick for each in answers)],
        ["pass@1, by the stricter tests too", share_of(each.passes for each in answers)],
    ]
    return table(["Measure", "Result (95% interval)"], rows)


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["humanevalplus", "mbppplus"], typer.Option("--set")] = "humanevalplus",
    problems: Annotated[int | None, typer.Option(min=1, help="Default: all of them.")] = None,
    rows: Annotated[Path | None, typer.Option(help="Keep each problem's result here.")] = None,
    ray: Ray = "",
) -> None:
    """How often the code parses and passes its tests. Runs that code, in a sandbox."""
    chosen = load_problems(name, data, problems)
    with open_workers(flags, ray) as workers:
        subject = f"{workers.subject.model} {workers.subject.prompt}"
        answers = read_answers(rows, subject) if rows and rows.exists() else {}
        lacking = [each for each in chosen if each.id not in answers]
        corpus = Corpus(workers, name, lacking, first_only=True).build(observes=False)
    answers |= {each.id: answer_of(corpus, each) for each in lacking}
    if rows and lacking:
        write_answers(rows, subject, answers.values())
    facts = f"{workers.subject.model}, {len(chosen)} problems of {name}."
    publish("Quality", facts, describe([answers[each.id] for each in chosen]))
